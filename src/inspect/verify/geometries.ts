import type { BoundingBox, GeospatialStatistics } from '../../format/metadata.js'
import { statedBox } from '../../geo/box.js'
import { type Geometry, WkbReader } from '../../geo/wkb.js'
import type { Spatial } from '../../schema/field.js'
import type { Entries } from '../entries.js'

/** In degrees: about 0.1 mm. A geography's box is worked out on the sphere, and rounded on the way back. */
const ROUNDING = 1e-9

/** Parses a chunk's geometries, and holds their types and vertices against its statistics. */
export class GeometryCheck {
  /** The first that is false. */
  fault: string | undefined
  readonly #types: readonly number[]
  readonly #box: ReturnType<typeof statedBox>
  readonly #bounds: BoundingBox
  readonly #slack: number

  constructor({ edges }: Spatial, { bbox = {}, geospatialTypes = [] }: GeospatialStatistics = {}) {
    this.#bounds = bbox
    this.#slack = edges === 'PLANAR' ? 0 : ROUNDING
    this.#types = geospatialTypes
    this.#box = statedBox([bbox.xmin, bbox.ymin, bbox.xmax, bbox.ymax])
  }

  add(entries: Entries): void {
    const { space, count } = entries
    const [weights, offsets] = [space.integers(entries.weights, count), space.integers(entries.offsets, count + 1)]
    const reader = new WkbReader(space.slice(entries.keys, entries.byteLength))
    for (let i = 0; i < count; i++) {
      if (weights[i] === 0) continue
      const geometry = reader.read(offsets[i], offsets[i + 1])
      if (this.#types.length > 0 && !this.#types.includes(geometry.code))
        this.fault ??= `the statistics do not list the geometry type ${geometry.code}`
      this.#checkVertices(geometry)
    }
  }

  #checkVertices({ paths, members, hasZ, hasM }: Geometry): void {
    for (const member of members) this.#checkVertices(member)
    const { zmin, zmax, mmin, mmax } = this.#bounds
    for (const path of paths) {
      for (let i = 0; i < path.count; i++) {
        if (this.#leavesOut(path.at(i, 0), path.at(i, 1)))
          this.fault ??= `the statistics' bounding box leaves out the point (${path.at(i, 0)}, ${path.at(i, 1)})`
        if (hasZ) this.#checkAxis('z', path.at(i, 2), zmin, zmax)
        if (hasM) this.#checkAxis('m', path.at(i, hasZ ? 3 : 2), mmin, mmax)
      }
    }
  }

  #leavesOut(x: number, y: number): boolean {
    if (!this.#box) return false
    const [xmin, ymin, xmax, ymax] = this.#box
    const slack = this.#slack
    const isBeside = xmin <= xmax ? x + slack < xmin || x - slack > xmax : x + slack < xmin && x - slack > xmax
    return isBeside || y + slack < ymin || y - slack > ymax
  }

  #checkAxis(axis: string, value: number, min = Number.NaN, max = Number.NaN): void {
    if (value < min || value > max) this.fault ??= `the statistics' bounding box leaves out the ${axis} value ${value}`
  }
}
