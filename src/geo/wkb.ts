// Well-known binary, in ISO's form and in PostGIS's extended one. Coordinates stay where they are.

import { viewOf } from '../base/bytes.js'
import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import { DEFAULT_LIMITS, type Limits, limitExceeded } from '../base/limits.js'

// biome-ignore format: a table
export const TYPE = {
  Point: 1, LineString: 2, Polygon: 3, MultiPoint: 4, MultiLineString: 5, MultiPolygon: 6, GeometryCollection: 7,
} as const

/** The basic types whose layouts a polyhedral surface, a TIN and a triangle share. */
const LAID_OUT_AS = new Map([
  [15, TYPE.MultiPolygon],
  [16, TYPE.MultiPolygon],
  [17, TYPE.Polygon],
])
const LAST_CURVE = 14

const EXTENDED = { z: 0x80000000, m: 0x40000000, srid: 0x20000000 }

/** A point, a line or a ring. */
export class Vertices {
  readonly count: number
  readonly #view: DataView
  readonly #start: number
  readonly #stride: number
  readonly #isLittleEndian: boolean

  constructor(view: DataView, start: number, count: number, stride: number, isLittleEndian: boolean) {
    this.count = count
    this.#view = view
    this.#start = start
    this.#stride = stride
    this.#isLittleEndian = isLittleEndian
  }

  /** The axes are x, y, and then whichever of z and m there are. */
  at(vertex: number, axis: number): number {
    return this.#view.getFloat64(this.#start + vertex * this.#stride + 8 * axis, this.#isLittleEndian)
  }
}

export interface Geometry {
  /** One of `TYPE`. */
  readonly type: number
  /** ISO's type code, which also says whether there are z and m. */
  readonly code: number
  readonly hasZ: boolean
  readonly hasM: boolean
  /** One path for a point or a line, and one for each ring of a polygon. */
  readonly paths: readonly Vertices[]
  readonly members: readonly Geometry[]
}

export type WkbLimits = Pick<Limits, 'schemaDepth' | 'rowValues'>

const NONE: readonly never[] = []

const invalid = (reason: string): CorruptFileError => new CorruptFileError(`a geometry is not valid WKB: ${reason}`)

/** Reads geometries from anywhere in some bytes. */
export class WkbReader {
  readonly #view: DataView
  readonly #limits: WkbLimits
  #at = 0
  #end = 0
  #parts = 0

  constructor(bytes: Uint8Array, limits: WkbLimits = DEFAULT_LIMITS) {
    this.#view = viewOf(bytes)
    this.#limits = limits
  }

  read(start: number, end: number): Geometry {
    this.#at = start
    this.#end = end
    this.#parts = 0
    return this.#geometry(1)
  }

  /** Gives where the bytes start. */
  #take(length: number): number {
    if (length > this.#end - this.#at) throw invalid('it is cut short')
    this.#at += length
    return this.#at - length
  }

  #word(isLittleEndian: boolean): number {
    return this.#view.getUint32(this.#take(4), isLittleEndian)
  }

  /** How many vertices, rings or members follow. None takes fewer than four bytes. */
  #partCount(isLittleEndian: boolean): number {
    const count = this.#word(isLittleEndian)
    if (4 * count > this.#end - this.#at) throw invalid('it is cut short')
    this.#parts += count
    if (this.#parts <= this.#limits.rowValues) return count
    throw limitExceeded(`a geometry has at least ${this.#parts} vertices, rings and members`, this.#limits, 'rowValues')
  }

  #vertices(count: number, stride: number, isLittleEndian: boolean): Vertices {
    return new Vertices(this.#view, this.#take(count * stride), count, stride, isLittleEndian)
  }

  #geometry(depth: number): Geometry {
    const order = this.#view.getUint8(this.#take(1))
    if (order > 1) throw invalid(`its byte order is ${order}`)
    const isLittleEndian = order === 1
    const word = this.#word(isLittleEndian)
    if (word & EXTENDED.srid) this.#take(4)
    const iso = word & (EXTENDED.srid - 1)
    const axes = Math.floor(iso / 1000)
    const stored = iso % 1000
    const type = stored <= TYPE.GeometryCollection ? stored : LAID_OUT_AS.get(stored)
    if (axes > 3 || !type) {
      if (axes > 3 || stored === 0 || stored > LAST_CURVE) throw invalid(`it has the type ${word}`)
      throw new UnsupportedError(`a geometry is a curve, of WKB type ${iso}`)
    }
    const hasZ = (axes & 1) !== 0 || (word & EXTENDED.z) !== 0
    const hasM = (axes & 2) !== 0 || (word & EXTENDED.m) !== 0
    const code = stored + (hasZ ? 1000 : 0) + (hasM ? 2000 : 0)
    const stride = 16 + (hasZ ? 8 : 0) + (hasM ? 8 : 0)
    const count = type === TYPE.Point ? 1 : this.#partCount(isLittleEndian)
    if (type > TYPE.Polygon) return { type, code, hasZ, hasM, paths: NONE, members: this.#members(type, count, depth) }

    const paths = type === TYPE.Polygon ? [] : [this.#vertices(count, stride, isLittleEndian)]
    while (type === TYPE.Polygon && paths.length < count)
      paths.push(this.#vertices(this.#partCount(isLittleEndian), stride, isLittleEndian))
    return { type, code, hasZ, hasM, paths, members: NONE }
  }

  #members(type: number, count: number, depth: number): Geometry[] {
    if (depth > this.#limits.schemaDepth)
      throw limitExceeded(`a geometry nests ${depth} levels deep`, this.#limits, 'schemaDepth')
    const members: Geometry[] = []
    while (members.length < count) {
      const member = this.#geometry(depth + 1)
      if (type !== TYPE.GeometryCollection && member.type !== type - TYPE.Polygon)
        throw invalid(`one of type ${type} holds one of type ${member.type}`)
      members.push(member)
    }
    return members
  }
}
