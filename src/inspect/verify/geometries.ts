import type { GeospatialStatistics } from '../../format/metadata.js'
import { statedBox } from '../../geo/box.js'
import { type Geometry, WkbReader } from '../../geo/wkb.js'
import type { Entries } from '../entries.js'

/** Parses a chunk's geometries, and holds their types and vertices against its statistics. */
export class GeometryCheck {
  /** The first that is false. */
  fault: string | undefined
  readonly #types: readonly number[]
  readonly #box: ReturnType<typeof statedBox>

  constructor({ bbox = {}, geospatialTypes = [] }: GeospatialStatistics = {}) {
    this.#types = geospatialTypes
    this.#box = statedBox([bbox.xmin, bbox.ymin, bbox.xmax, bbox.ymax])
  }

  add(entries: Entries): void {
    if (entries.kind !== 'bytes') return
    const { weights, bytes, offsets } = entries
    const reader = new WkbReader(bytes)
    for (let i = 0; i < weights.length; i++) {
      if (weights[i] === 0) continue
      const geometry = reader.read(offsets[i], offsets[i + 1])
      if (this.#types.length > 0 && !this.#types.includes(geometry.code))
        this.fault ??= `the statistics do not list the geometry type ${geometry.code}`
      this.#checkVertices(geometry)
    }
  }

  #checkVertices({ paths, members }: Geometry): void {
    if (!this.#box) return
    const [xmin, ymin, xmax, ymax] = this.#box
    for (const member of members) this.#checkVertices(member)
    for (const path of paths) {
      for (let i = 0; i < path.count; i++) {
        const x = path.at(i, 0)
        const y = path.at(i, 1)
        const isBeside = xmin <= xmax ? x < xmin || x > xmax : x < xmin && x > xmax
        if (isBeside || y < ymin || y > ymax)
          this.fault ??= `the statistics' bounding box leaves out the point (${x}, ${y})`
      }
    }
  }
}
