import type { DataType } from '../schema/field.js'
import { Resident, ResidentBytes } from '../vector/resident.js'
import type { BytesVector, DictionaryVector, FixedVector, Nulls } from '../vector/vector.js'
import type { Region } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'
import { keyKindOf, wideWords } from './keys.js'

/** A vector's keys, in a workspace. */
export interface Keys {
  readonly count: number
  readonly address: Address
  readonly byteLength: number
  /** 0 for word keys. */
  readonly offsets: Address
}

/** Brings vectors into a workspace for the kernels. What one call returns lasts until the next of its kind. */
export class KeySpace {
  readonly workspace: Workspace
  readonly #values: Region
  readonly #keys: Region
  readonly #offsets: Region
  readonly #validity: Region
  readonly #indices: Region

  constructor(workspace: Workspace) {
    this.workspace = workspace
    this.#values = workspace.region()
    this.#keys = workspace.region()
    this.#offsets = workspace.region()
    this.#validity = workspace.region()
    this.#indices = workspace.region()
  }

  values(vector: FixedVector | BytesVector): Address {
    return vector instanceof Resident ? vector.address : this.#values.loadArray(vector.values)
  }

  validity({ validity }: Nulls): Address {
    return validity ? this.#validity.loadArray(validity) : 0
  }

  indices(vector: DictionaryVector): Address {
    return vector instanceof Resident ? vector.address : this.#indices.loadArray(vector.indices)
  }

  keys(vector: FixedVector | BytesVector, type: DataType): Keys {
    const { kernels } = this.workspace
    const { length: count } = vector
    const { byteLength, BYTES_PER_ELEMENT: width } = vector.values
    const source = this.values(vector)
    if (vector.kind === 'bytes') {
      const offsets = vector instanceof ResidentBytes ? vector.offsetsAddress : this.#offsets.loadArray(vector.offsets)
      return { count, address: source, byteLength, offsets }
    }
    const isWord = keyKindOf(type) === 'word'
    const keyBytes = isWord ? 8 * count : byteLength
    const words = wideWords(type)
    const signed = type.kind !== 'integer' || type.signed
    const isOwnKey = isWord ? width === 8 && signed && type.kind !== 'float' : !words
    const address = isOwnKey ? source : this.#keys.reserve(keyBytes)
    if (words) kernels.wideKeys(source, words, address, count)
    else if (type.kind === 'float') kernels.floatKeys(source, width, address, count)
    else if (!isOwnKey) kernels.integerKeys(source, width, signed, address, count)
    return { count, address, byteLength: keyBytes, offsets: isWord ? 0 : this.#evenOffsets(byteLength / count, count) }
  }

  #evenOffsets(width: number, count: number): Address {
    const offsets = this.#offsets.reserve(4 * count + 4)
    this.workspace.kernels.evenOffsets(width, offsets, count)
    return offsets
  }
}
