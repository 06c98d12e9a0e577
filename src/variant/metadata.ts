// A variant's metadata: the names that its objects refer to by number.

import { showArgument } from '../base/arguments.js'
import { UnsupportedError } from '../base/errors.js'
import { mapEntries } from '../vector/scalars.js'
import type { InvalidText } from '../vector/text.js'
import {
  type BytesVector,
  type Converter,
  type DictionaryVector,
  entriesOf,
  type StructVector,
  type Vector,
} from '../vector/vector.js'
import { type Container, invalidVariant, unsignedAt } from './encoding.js'
import { textAt } from './text.js'

const VERSION = 1
const MAX_SHOWN = 60

export const showName = (name: string): string => showArgument(name.slice(0, MAX_SHOWN))

/** A field name. Several ids may refer to the same one. */
interface Name {
  readonly text: string
  readonly id: number
  /** The number of the last object check that met this name, by which duplicates are found. */
  lastCheck: number
}

export class Metadata {
  readonly bytes: Uint8Array
  readonly #invalid: InvalidText
  readonly #size: number
  readonly #count: number
  /** Where the first name starts. */
  readonly #text: number
  /** The names by id, each decoded on first use. */
  readonly #byId: (Name | undefined)[]
  readonly #byText = new Map<string, Name>()
  /** All the names before this one have been decoded. */
  #listed = 0
  #checks = 0

  constructor(bytes: Uint8Array, invalid: InvalidText) {
    const version = bytes[0] & 0x0f
    const size = (bytes[0] >> 6) + 1
    if (version > VERSION) throw new UnsupportedError(`a variant's metadata has version ${version}, not ${VERSION}`)
    if (bytes.length < 1 + size) throw invalidVariant('its metadata is cut short')
    if (version < VERSION) throw invalidVariant(`its metadata has version ${version}`)
    const count = unsignedAt(bytes, 1, size)
    this.bytes = bytes
    this.#invalid = invalid
    this.#size = size
    this.#count = count
    this.#text = 1 + (count + 2) * size
    // The specification's own examples leave out the one offset of an empty dictionary.
    if (count > 0 && (this.#text > bytes.length || this.startOf(count) > bytes.length))
      throw invalidVariant('its metadata is cut short')
    for (let id = 0; id < count; id++) {
      if (this.startOf(id) > this.startOf(id + 1)) throw invalidVariant('the names in its metadata overlap')
    }
    this.#byId = new Array(count)
  }

  /** Where in `bytes` a name starts, and the one before it ends. */
  startOf(id: number): number {
    return this.#text + unsignedAt(this.bytes, 1 + (id + 1) * this.#size, this.#size)
  }

  nameOf(id: number): string {
    return this.#nameOf(id).text
  }

  idOf(name: string): number | undefined {
    for (; this.#listed < this.#count; this.#listed++) this.#nameOf(this.#listed)
    return this.#byText.get(name)?.id
  }

  /** Throws unless each field has a name of its own. They should be in order too, but need not be. Gives their length. */
  checkNames(object: Container): number {
    const check = ++this.#checks
    let length = 0
    for (let i = 0; i < object.count; i++) {
      const name = this.#nameOf(object.idOf(i))
      if (name.lastCheck === check) throw invalidVariant(`an object has two fields named ${showName(name.text)}`)
      name.lastCheck = check
      length += name.text.length
    }
    return length
  }

  #nameOf(id: number): Name {
    return this.#byId[id] ?? this.#decode(id)
  }

  #decode(id: number): Name {
    if (id >= this.#count) throw invalidVariant(`an object refers to name ${id}, but its metadata has ${this.#count}`)
    const text = textAt(this.bytes, this.startOf(id), this.startOf(id + 1), this.#invalid)
    const name = this.#byText.get(text) ?? { text, id, lastCheck: 0 }
    this.#byText.set(text, name)
    this.#byId[id] = name
    return name
  }
}

function holds(known: Uint8Array, bytes: Uint8Array, start: number, end: number): boolean {
  if (known.length !== end - start) return false
  for (let i = 0; i < known.length; i++) if (known[i] !== bytes[start + i]) return false
  return true
}

const MAX_KEPT_BYTES = 1 << 18

/** Most rows repeat the metadata of others, so each is parsed once. */
export class MetadataCache {
  readonly #invalid: InvalidText
  readonly #byDictionary = new WeakMap<BytesVector, (Metadata | undefined)[]>()
  readonly #byHash = new Map<number, Metadata>()
  #keptBytes = 0

  constructor(invalid: InvalidText) {
    this.#invalid = invalid
  }

  /** Gives the function that reads the vector's entries. */
  readerOf(vector: Vector): (index: number) => Metadata {
    if (vector.kind === 'bytes') return index => this.#entryOf(vector, index)
    const { dictionary, indices } = vector as DictionaryVector
    const entries = this.#byDictionary.get(dictionary) ?? new Array(dictionary.length)
    this.#byDictionary.set(dictionary, entries)
    return index => {
      entries[indices[index]] ??= this.#entryOf(dictionary, indices[index])
      return entries[indices[index]] as Metadata
    }
  }

  #entryOf({ offsets, values }: BytesVector, index: number): Metadata {
    const start = offsets[index]
    const end = offsets[index + 1]
    let hash = 0
    for (let i = start; i < end; i++) hash = (Math.imul(hash, 31) + values[i]) & 0x3fffffff
    const known = this.#byHash.get(hash)
    if (known && holds(known.bytes, values, start, end)) return known
    if (this.#keptBytes > MAX_KEPT_BYTES) {
      this.#byHash.clear()
      this.#keptBytes = 0
    }
    const metadata = new Metadata(values.slice(start, end), this.#invalid)
    this.#keptBytes += end - start
    this.#byHash.set(hash, metadata)
    return metadata
  }
}

type Convert = (metadata: Metadata, bytes: Uint8Array, start: number, end: number) => unknown

/** Calls `convert` for each variant of a vector that is not null. */
export function converterOf(cache: MetadataCache, convert: Convert): Converter {
  return (vector, start, end) => {
    const [metadata, value] = (vector as StructVector).children
    const metadataAt = cache.readerOf(metadata)
    const { offsets, values, indices } = entriesOf(value)
    return mapEntries(vector, start, end, index => {
      const entry = indices ? indices[index] : index
      return convert(metadataAt(index), values, offsets[entry], offsets[entry + 1])
    })
  }
}
