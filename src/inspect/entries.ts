// A vector as keys with weights, so that a dictionary's entry or a constant is looked at once.

import type { KeySpace } from '../expr/key-space.js'
import { type Key, keyKindOf, keyOfBytes, NAN_KEY } from '../expr/keys.js'
import type { Field } from '../schema/field.js'
import { flatten } from '../vector/take.js'
import type { BytesVector, FixedVector, Vector } from '../vector/vector.js'
import { Arena, type Region } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import { type InspectKernels, instantiateKernels } from './kernels.js'

/** A vector's keys and their weights, in the kernels' memory. They are valid until their `EntrySpace` loads the next. */
export interface Entries {
  readonly space: EntrySpace
  readonly count: number
  readonly keys: Address
  readonly byteLength: number
  /** 0 for word keys. */
  readonly offsets: Address
  /** How many values each key stands for: none, for a null. */
  readonly weights: Address
  /** The sum of the weights. */
  readonly values: number
  /** The key of NaN, or 0 for a type that has none. */
  readonly nan: bigint
  keyAt(index: number, mostBytes?: number): Key
}

/** An instance of the kernels that inspect, with room for one vector's entries. */
export class EntrySpace extends Arena<InspectKernels> {
  /** Scratch for a kernel's results, which must be read before the next call. */
  readonly results: Region = this.region()
  readonly hashes: Region = this.region()
  readonly bloomBits: Region = this.region()
  readonly #keys = this.region()
  readonly #offsets = this.region()
  readonly #weights = this.region()
  readonly #validity = this.region()
  readonly #indices = this.region()

  static async create(): Promise<EntrySpace> {
    return new EntrySpace(await instantiateKernels())
  }

  /** Zeroed memory that lasts as long as the space. */
  allocate(bytes: number): Address {
    const address = this.region().reserve(bytes)
    this.slice(address, bytes).fill(0)
    return address
  }

  /** A view, which lasts as `bytes` does. */
  integers(address: Address, count: number): Int32Array {
    return new Int32Array(this.bytes.buffer, address, count)
  }

  /** Undefined if all are null, or if the type has no order. */
  load(vector: Vector, field: Field, keySpace: KeySpace): Entries | undefined {
    if (vector.nullCount === vector.length || !keyKindOf(field.type)) return undefined
    const made = keySpace.keys(this.#weigh(vector, field), field.type)
    const { count, byteLength } = made
    const keys = this.#keys.loadArray(keySpace.workspace.slice(made.address, byteLength))
    const offsets = made.offsets && this.#offsets.loadArray(keySpace.workspace.slice(made.offsets, 4 * count + 4))
    const keyAt = (index: number, mostBytes = Number.POSITIVE_INFINITY): Key => {
      const { view } = this
      if (offsets === 0) return view.getBigInt64(keys + 8 * index, true)
      const start = view.getUint32(offsets + 4 * index, true)
      const length = view.getUint32(offsets + 4 * index + 4, true) - start
      return keyOfBytes(this.slice(keys + start, Math.min(length, mostBytes)))
    }
    const values = vector.length - vector.nullCount
    const nan = field.type.kind === 'float' ? NAN_KEY : 0n
    return { space: this, count, keys, byteLength, offsets, weights: this.#weights.address, values, nan, keyAt }
  }

  /** Gives the values that the weights are for. */
  #weigh(vector: Vector, field: Field): FixedVector | BytesVector {
    const { length } = vector
    if (vector.kind === 'constant' && vector.value) {
      this.#weights.loadArray(Uint32Array.of(length))
      return vector.value
    }
    const validity = vector.validity ? this.#validity.loadArray(vector.validity) : 0
    if (vector.kind === 'dictionary' && vector.dictionary.length <= length) {
      const count = vector.dictionary.length
      const indices = this.#indices.loadArray(vector.indices)
      this.kernels.weighIndices(indices, validity, length, count, this.#weights.reserve(4 * count))
      return vector.dictionary
    }
    this.kernels.weighRows(validity, length, this.#weights.reserve(4 * length))
    return flatten(vector, field) as FixedVector | BytesVector
  }
}
