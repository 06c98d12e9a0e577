// Vectors that stay in a workspace, where kernels can reach them. Each lasts until its column's next.

import type { ArrayType } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'
import type { BytesVector, DictionaryVector, FixedVector, Nulls, NumericArray, Vector } from './vector.js'

export abstract class Resident<Elements extends NumericArray = NumericArray> implements Nulls {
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

  /** The same vector, in memory of its own. */
  abstract movedOut(): Vector

  /** The entries at some ascending positions, one for each of `nulls`. They take this vector's place. */
  abstract keep(positions: Address, nulls: Nulls): Vector

  protected get workspace(): Workspace {
    return this.#workspace
  }

  protected get Type(): ArrayType<Elements> {
    return this.#Type
  }

  /** A view, which lasts until the workspace's memory grows. */
  protected get elements(): Elements {
    return new this.#Type(this.#workspace.bytes.buffer, this.#address, this.#count)
  }

  protected copyOfElements(): Elements {
    return this.#workspace.copyOut(this.#Type, this.#address, this.#count)
  }

  /** For entries of one width. Returns how many elements are left. */
  protected keepElements(positions: Address, length: number): number {
    const stride = this.#count / this.length
    this.#workspace.kernels.gather(
      this.#address,
      stride * this.#Type.BYTES_PER_ELEMENT,
      positions,
      this.#address,
      length,
    )
    return stride * length
  }
}

export class ResidentValues extends Resident implements FixedVector {
  readonly kind = 'fixed'

  get values(): NumericArray {
    return this.elements
  }

  movedOut(): FixedVector {
    const { kind, length, nullCount, validity } = this
    return { kind, length, nullCount, validity, values: this.copyOfElements() }
  }

  keep(positions: Address, nulls: Nulls): FixedVector {
    return new ResidentValues(
      nulls,
      this.workspace,
      this.Type,
      this.address,
      this.keepElements(positions, nulls.length),
    )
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

  movedOut(): DictionaryVector {
    const { kind, length, nullCount, validity, dictionary } = this
    return { kind, length, nullCount, validity, indices: this.copyOfElements(), dictionary }
  }

  keep(positions: Address, nulls: Nulls): DictionaryVector {
    this.keepElements(positions, nulls.length)
    return new ResidentIndices(nulls, this.workspace, this.address, this.dictionary)
  }
}

export class ResidentBytes extends Resident<Uint8Array> implements BytesVector {
  readonly kind = 'bytes'
  readonly #offsets: Address

  constructor(nulls: Nulls, workspace: Workspace, address: Address, byteLength: number, offsets: Address) {
    super(nulls, workspace, Uint8Array, address, byteLength)
    this.#offsets = offsets
  }

  get values(): Uint8Array {
    return this.elements
  }

  get offsetsAddress(): Address {
    return this.#offsets
  }

  get offsets(): Int32Array {
    return new Int32Array(this.workspace.bytes.buffer, this.#offsets, this.length + 1)
  }

  movedOut(): BytesVector {
    const { kind, length, nullCount, validity } = this
    const offsets = this.workspace.copyOut(Int32Array, this.#offsets, length + 1)
    return { kind, length, nullCount, validity, offsets, values: this.copyOfElements() }
  }

  keep(positions: Address, nulls: Nulls): BytesVector {
    const { workspace, address } = this
    const byteLength = workspace.kernels.keepByteArrays(address, this.#offsets, positions, nulls.length)
    return new ResidentBytes(nulls, workspace, address, byteLength, this.#offsets)
  }
}

/** The vector, with copies of whatever of it lies in a workspace. */
export function movedOut(vector: Vector): Vector {
  if (vector instanceof Resident) return vector.movedOut()
  return 'children' in vector ? { ...vector, children: vector.children.map(movedOut) } : vector
}
