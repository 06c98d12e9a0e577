// Variants as JavaScript values.

import { type PlainObject, setOwn } from '../vector/objects.js'
import { mapEntries } from '../vector/scalars.js'
import type { Reading } from '../vector/value-options.js'
import { type Converter, entriesOf, type StructVector } from '../vector/vector.js'
import { BASIC, endOf } from './encoding.js'
import { Metadata, MetadataCache } from './metadata.js'
import { Scalars } from './scalars.js'
import { Walk } from './walk.js'

class ValueReader {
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

/** One variant, from its two parts. */
export function parseVariant(metadata: Uint8Array, value: Uint8Array, reading: Reading = {}): unknown {
  const reader = new ValueReader(reading)
  return reader.read(new Metadata(metadata, reader.scalars.invalid), value, 0, value.length)
}

export function variantConverter(reading: Reading): Converter {
  const reader = new ValueReader(reading)
  const cache = new MetadataCache(reader.scalars.invalid)
  return (vector, start, end) => {
    const [metadata, value] = (vector as StructVector).children
    const metadataAt = cache.readerOf(metadata)
    const { offsets, values, indices } = entriesOf(value)
    return mapEntries(vector, start, end, index => {
      const entry = indices ? indices[index] : index
      return reader.read(metadataAt(index), values, offsets[entry], offsets[entry + 1])
    })
  }
}
