// GeoJSON geometries as ISO's well-known binary.

import { viewOf } from '../../base/bytes.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { DEFAULT_LIMITS } from '../../base/limits.js'
import { TYPE } from '../../geo/wkb.js'
import { grown } from './builder.js'
import { isRecord, misfit } from './misfit.js'

const TYPES = new Map<unknown, number>(Object.entries(TYPE))
const WITH_Z = 1000

function itemsOf(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value
  throw misfit(value, 'an array, as GeoJSON has here')
}

function checkDepth(depth: number): void {
  if (depth > DEFAULT_LIMITS.schemaDepth)
    throw new InvalidArgumentError('a geometry is nested too deep, or holds itself')
}

/** The length of the first position in a geometry, or 0 if it is empty. */
function axesOf(value: unknown, depth: number): number {
  checkDepth(depth)
  const inner = isRecord(value) ? (value.coordinates ?? value.geometries) : value
  if (!Array.isArray(inner)) return 0
  if (typeof inner[0] === 'number') return inner.length
  let axes = 0
  for (let i = 0; i < inner.length && axes === 0; i++) axes = axesOf(inner[i], depth + 1)
  return axes
}

export class WkbEncoder {
  #bytes = new Uint8Array(0)
  #view = viewOf(this.#bytes)
  #length = 0
  #axes = 2

  /** The result is valid until the next call. */
  encode(geometry: unknown): Uint8Array {
    this.#length = 0
    this.#geometry(geometry, 0)
    return this.#bytes.subarray(0, this.#length)
  }

  /** Gives where the bytes go. */
  #extend(count: number): number {
    if (this.#length + count > this.#bytes.length) {
      this.#bytes = grown(this.#bytes, this.#length + count)
      this.#view = viewOf(this.#bytes)
    }
    this.#length += count
    return this.#length - count
  }

  #header(type: number): void {
    const at = this.#extend(5)
    this.#view.setUint8(at, 1)
    this.#view.setUint32(at + 1, type + (this.#axes === 3 ? WITH_Z : 0), true)
  }

  #each(value: unknown, put: (item: unknown) => void): void {
    const items = itemsOf(value)
    const at = this.#extend(4)
    this.#view.setUint32(at, items.length, true)
    for (const item of items) put(item)
  }

  #geometry(value: unknown, depth: number): void {
    checkDepth(depth)
    const type = isRecord(value) && TYPES.get(value.type)
    if (!type) throw misfit(value, 'a GeoJSON geometry, or a Uint8Array of WKB')
    this.#axes = axesOf(value, depth) === 3 ? 3 : 2
    if (type !== TYPE.GeometryCollection) this.#shape(type, value.coordinates)
    else {
      this.#header(type)
      this.#each(value.geometries, member => this.#geometry(member, depth + 1))
    }
  }

  #shape(type: number, coordinates: unknown): void {
    this.#header(type)
    if (type > TYPE.Polygon) this.#each(coordinates, member => this.#shape(type - TYPE.Polygon, member))
    else if (type === TYPE.Polygon) this.#each(coordinates, this.#path)
    else if (type === TYPE.LineString) this.#path(coordinates)
    else this.#position(itemsOf(coordinates).length > 0 ? coordinates : new Array(this.#axes).fill(Number.NaN))
  }

  readonly #path = (positions: unknown): void => this.#each(positions, this.#position)

  readonly #position = (value: unknown): void => {
    const numbers = itemsOf(value)
    if (numbers.length !== this.#axes) throw misfit(value, `a position of ${this.#axes} numbers`)
    for (const number of numbers) {
      if (typeof number !== 'number') throw misfit(number, 'a coordinate')
      const at = this.#extend(8)
      this.#view.setFloat64(at, number, true)
    }
  }
}
