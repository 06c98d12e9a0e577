// Vectors that stay in a workspace, for columns that only kernels will look at. Each lasts until its column's next.

import type { ArrayType } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'
import type { BytesVector, DictionaryVector, FixedVector, Nulls, NumericArray, Vector } from './vector.js'

export abstract class Resident<Elements extends NumericArray> implements Nulls {
  readonly length: number
  readonly nullCount: number
  readonly validity: Uint8Array | undefined
  // Private, so that a vector made by spreading this one does not claim its address.
  readonly #workspace: Workspace
  readonly #Type: ArrayType<Elements>
  readonly #address: Address
  readonly #count: number

  constructor(nulls: Nulls, workspace: Workspace, Type: ArrayType<Elements>, address: Address, count: number) {
    this.length = nulls.length
    this.nullCount = nulls.nullCount
    this.validity = nulls.validity
    this.#workspace = workspace
    this.#Type = Type
    this.#address = address
    this.#count = count
  }

  get address(): Address {
    return this.#address
  }

  /** A view, which lasts until the workspace's memory grows. */
  protected get elements(): Elements {
    return new this.#Type(this.#workspace.bytes.buffer, this.#address, this.#count)
  }
}

export class ResidentValues extends Resident<NumericArray> implements FixedVector {
  readonly kind = 'fixed'

  get values(): NumericArray {
    return this.elements
  }
}

export class ResidentIndices extends Resident<Int32Array> implements DictionaryVector {
  readonly kind = 'dictionary'
  readonly dictionary: BytesVector

  constructor(nulls: Nulls, workspace: Workspace, address: Address, dictionary: BytesVector) {
    super(nulls, workspace, Int32Array, address, nulls.length)
    this.dictionary = dictionary
  }

  get indices(): Int32Array {
    return this.elements
  }
}

/** The vector, with copies of whatever of it lies in a workspace. */
export function movedOut(vector: Vector): Vector {
  if (vector instanceof ResidentValues) return { ...vector, values: vector.values.slice() }
  if (vector instanceof ResidentIndices) return { ...vector, indices: vector.indices.slice() }
  return 'children' in vector ? { ...vector, children: vector.children.map(movedOut) } : vector
}
