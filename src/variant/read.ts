// What a scan loads for a variant column: variants as JavaScript values, and the reassembly of shredded ones.

import { type PlainObject, setOwn } from '../vector/objects.js'
import type { Reading } from '../vector/value-options.js'
import type { Converter } from '../vector/vector.js'
import { BASIC, endOf } from './encoding.js'
import { converterOf, type Metadata, MetadataCache } from './metadata.js'
import { Scalars } from './scalars.js'
import { Walk } from './walk.js'

export { unshredder } from './unshred.js'

export class ValueReader {
  readonly scalars: Scalars
  readonly #walk: Walk

  constructor(reading: Reading) {
    this.scalars = new Scalars(reading)
    this.#walk = new Walk(reading)
  }

  read(metadata: Metadata, bytes: Uint8Array, start: number, end: number): unknown {
    endOf(bytes, start, end)
    return this.#valueAt(metadata, bytes, start, 0)
  }

  #valueAt(metadata: Metadata, bytes: Uint8Array, at: number, depth: number): unknown {
    const basic = bytes[at] & 3
    if (basic < BASIC.object) return this.scalars.read(bytes, at)
    const container = this.#walk.enter(metadata, bytes, at, depth)
    const { count } = container
    if (basic === BASIC.array) {
      const items = new Array<unknown>(count)
      for (let i = 0; i < count; i++) items[i] = this.#valueAt(metadata, bytes, container.claim(i), depth + 1)
      return items
    }
    const object: PlainObject = {}
    for (let i = 0; i < count; i++)
      setOwn(object, metadata.nameOf(container.idOf(i)), this.#valueAt(metadata, bytes, container.claim(i), depth + 1))
    return object
  }
}

export function variantConverter(reading: Reading): Converter {
  const reader = new ValueReader(reading)
  return converterOf(new MetadataCache(reader.scalars.invalid), (metadata, bytes, start, end) =>
    reader.read(metadata, bytes, start, end),
  )
}
