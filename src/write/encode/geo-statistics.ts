// The bounding box and the types of a chunk's geometries.

import { MarquetError } from '../../base/errors.js'
import type { GeospatialStatistics } from '../../format/metadata.js'
import { type Geometry, TYPE, WkbReader } from '../../geo/wkb.js'
import type { Edges } from '../../schema/field.js'
import type { EncodeArena } from './kernels.js'
import type { Values } from './values.js'

const AXES = ['x', 'y', 'z', 'm']

export class GeoStatistics {
  readonly #isPlanar: boolean
  readonly #codes = new Set<number>()
  readonly #least = new Float64Array(AXES.length).fill(Number.POSITIVE_INFINITY)
  readonly #greatest = new Float64Array(AXES.length).fill(Number.NEGATIVE_INFINITY)
  #hasEdges = false
  #hasUnreadable = false

  constructor(edges: Edges) {
    this.#isPlanar = edges === 'PLANAR'
  }

  add({ bytes, offsets, byteLength, count }: Values, arena: EncodeArena): void {
    if (this.#hasUnreadable || count === 0) return
    const reader = new WkbReader(arena.slice(bytes, byteLength))
    const ends = arena.copyOut(Int32Array, offsets, count + 1)
    try {
      for (let i = 0; i < count; i++) {
        const geometry = reader.read(ends[i], ends[i + 1])
        this.#codes.add(geometry.code)
        this.#cover(geometry)
      }
    } catch (error) {
      if (!(error instanceof MarquetError)) throw error
      this.#hasUnreadable = true
    }
  }

  /** A geography's edges bulge past their vertices, so it has a box only where it has no edge. */
  get statistics(): GeospatialStatistics | undefined {
    if (this.#hasUnreadable || this.#codes.size === 0) return undefined
    const bounds = AXES.flatMap((name, axis) => {
      const [least, greatest] = [this.#least[axis], this.#greatest[axis]]
      return least <= greatest ? Object.entries({ [`${name}min`]: least, [`${name}max`]: greatest }) : []
    })
    const bbox = Object.fromEntries(bounds)
    const isSound = 'xmin' in bbox && 'ymin' in bbox && (this.#isPlanar || !this.#hasEdges)
    return { bbox: isSound ? bbox : undefined, geospatialTypes: [...this.#codes].sort((a, b) => a - b) }
  }

  #cover({ type, hasZ, hasM, paths, members }: Geometry): void {
    for (const member of members) this.#cover(member)
    for (const path of paths) {
      this.#hasEdges ||= type !== TYPE.Point
      for (let i = 0; i < path.count; i++) {
        this.#reach(0, path.at(i, 0))
        this.#reach(1, path.at(i, 1))
        if (hasZ) this.#reach(2, path.at(i, 2))
        if (hasM) this.#reach(3, path.at(i, hasZ ? 3 : 2))
      }
    }
  }

  /** NaN fails both comparisons. */
  #reach(axis: number, coordinate: number): void {
    if (coordinate < this.#least[axis]) this.#least[axis] = coordinate
    if (coordinate > this.#greatest[axis]) this.#greatest[axis] = coordinate
  }
}
