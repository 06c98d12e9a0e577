// What a function works with for one batch: its arguments in the forms that kernels take, and room for its result.

import { EvaluationError } from '../base/errors.js'
import type { VectorOf } from '../expr/evaluator.js'
import type { Condition, Value } from '../expr/expression.js'
import type { KeySpace } from '../expr/key-space.js'
import type { DataType } from '../schema/field.js'
import { arrayTypeOf, strideOf } from '../vector/layout.js'
import { wideAt } from '../vector/numbers.js'
import { Resident, ResidentBytes, ResidentValues } from '../vector/resident.js'
import {
  type BytesVector,
  bitmapBytes,
  checkVectorBytes,
  type DictionaryVector,
  type FixedVector,
  isValid,
  type Nulls,
  type Vector,
} from '../vector/vector.js'
import type { Address } from '../wasm/kernels.js'
import type { Bitmap } from './bitmaps.js'
import type { ComputeWorkspace } from './kernels.js'
import { BOOLEAN, isUnsigned64, rangeOf } from './types.js'

/** What evaluates a whole expression. */
export interface Machine {
  readonly workspace: ComputeWorkspace
  /** Two, so that both sides of a comparison can have their keys at once. */
  readonly keySpaces: readonly [KeySpace, KeySpace]
  /** Memory that lasts until the function ends, or for as long as its result if that lies there. */
  take(bytes: number): Address
  /** Frees what `work` takes as soon as that ends. */
  briefly<Result>(work: () => Result): Result
  /** Rows that are null in `wanted` cannot fail, and may get any value. */
  vectorOf(value: Value, columns: VectorOf, wanted: Nulls): Vector
  testValues(condition: Condition, vector: Vector): Address
}

/** Little-endian integers, each of `width` bytes. That is 0 for a constant. */
export interface Integers {
  readonly address: Address
  readonly width: number
}

/** Kernels take integers of up to two words. */
const KERNEL_WIDTH = 16
const MAX_WORD = (1n << 63n) - 1n

export const widthOf = (type: DataType): number => (strideOf(type) as number) * arrayTypeOf(type).BYTES_PER_ELEMENT

export class Frame {
  readonly machine: Machine
  readonly kernels: ComputeWorkspace['kernels']
  readonly length: number
  /** The rows that need no result. For most functions, those in which any argument is null. */
  readonly nulls: Nulls
  readonly #columns: VectorOf
  #validity: Address | undefined

  constructor(machine: Machine, columns: VectorOf, nulls: Nulls) {
    this.machine = machine
    this.kernels = machine.workspace.kernels
    this.length = nulls.length
    this.nulls = nulls
    this.#columns = columns
  }

  /** That of `nulls`, or 0. */
  get validity(): Address {
    this.#validity ??= this.nulls.validity ? this.load(this.nulls.validity) : 0
    return this.#validity
  }

  withNulls(nulls: Nulls): Frame {
    return new Frame(this.machine, this.#columns, nulls)
  }

  /** For a function that chooses in which rows each of its arguments is evaluated. */
  evaluate(value: Value, wanted: Nulls = this.nulls): Vector {
    return this.machine.vectorOf(value, this.#columns, wanted)
  }

  /** Room for `width` bytes in each row. */
  room(width: number): Address {
    return this.machine.take(width * this.length)
  }

  zeros(width: number): Address {
    const address = this.room(width)
    this.machine.workspace.slice(address, width * this.length).fill(0)
    return address
  }

  /** The array must lie outside the workspace. */
  load({ buffer, byteOffset, byteLength }: ArrayBufferView): Address {
    const address = this.machine.take(byteLength)
    this.machine.workspace.bytes.set(new Uint8Array(buffer, byteOffset, byteLength), address)
    return address
  }

  /** The `width` bytes at an address, once for each row. */
  repeat(source: Address, width: number): Address {
    const { workspace } = this.machine
    const [target, total] = [this.room(width), width * this.length]
    workspace.copy(target, source, width)
    for (let done = width; done < total; done *= 2) workspace.copy(target + done, target, Math.min(done, total - done))
    return target
  }

  /** Where a vector of a fixed width has a value for each row. They must not be changed. */
  values(vector: Vector): Address {
    if (vector instanceof Resident) return vector.address
    if (vector.kind !== 'constant') return this.load((vector as FixedVector).values)
    const { values } = vector.value as FixedVector
    return this.repeat(this.load(values), values.byteLength)
  }

  indices(vector: DictionaryVector): Address {
    return vector instanceof Resident ? vector.address : this.load(vector.indices)
  }

  /** Of any type whose vectors hold integers, in whole words. */
  integers(vector: Vector, type: DataType): Integers {
    const source = this.values(vector)
    const given = widthOf(type)
    if (given >= 8 && !isUnsigned64(type)) return { address: source, width: given }
    const width = given === 8 ? 16 : 8
    const address = this.room(width)
    if (given === 8) this.kernels.widenUnsigned(source, address, this.length)
    else this.kernels.integerKeys(source, given, type.kind !== 'integer' || type.signed, address, this.length)
    return { address, width }
  }

  /** For a kernel that takes two, to which a constant need not be repeated. */
  operand(vector: Vector, type: DataType): Integers {
    if (vector.kind !== 'constant' || widthOf(type) > KERNEL_WIDTH) return this.integers(vector, type)
    const { values } = vector.value as FixedVector
    return this.constant(values instanceof BigInt64Array ? wideAt(values, values.length, 0) : BigInt(values[0]))
  }

  /** It must fit two words. */
  constant(value: bigint): Integers {
    return { address: this.load(BigInt64Array.of(value, value >> 64n, value, value)), width: 0 }
  }

  /** Of floats of any width. */
  doubles(vector: Vector, type: DataType): Address {
    const source = this.values(vector)
    if (widthOf(type) === 8) return source
    const address = this.room(8)
    this.kernels.widenFloats(source, address, this.length)
    return address
  }

  /** The bytes of a vector that has an entry of its own for each row, and their offsets. */
  flat(vector: FixedVector | BytesVector): { bytes: Address; offsets: Address } {
    const bytes = vector instanceof Resident ? vector.address : this.load(vector.values)
    if (vector instanceof ResidentBytes) return { bytes, offsets: vector.offsetsAddress }
    if (vector.kind === 'bytes') return { bytes, offsets: this.load(vector.offsets) }
    const offsets = this.machine.take(4 * vector.length + 4)
    this.kernels.evenOffsets(vector.values.byteLength / vector.length, offsets, vector.length)
    return { bytes, offsets }
  }

  /** The spans of `kernels/compute/spans.ts`, which are the function's own to change. */
  spans(vector: Vector): Address {
    const entries =
      vector.kind === 'dictionary' ? vector.dictionary : vector.kind === 'constant' ? vector.value : vector
    const { bytes, offsets } = this.flat(entries as BytesVector)
    const indices = vector.kind === 'dictionary' ? this.indices(vector) : vector.kind === 'constant' ? this.zeros(4) : 0
    return this.spansAt(bytes, offsets, indices)
  }

  spansAt(bytes: Address, offsets: Address, indices: Address = 0): Address {
    const spans = this.room(8)
    this.kernels.listSpans(bytes, offsets, indices, this.validity, spans, this.length)
    return spans
  }

  /** A view, which lasts until the workspace's memory grows. */
  spanAt(spans: Address, row: number): Uint8Array {
    const { workspace } = this.machine
    return workspace.slice(
      workspace.view.getUint32(spans + 8 * row, true),
      workspace.view.getUint32(spans + 8 * row + 4, true),
    )
  }

  /** The rows in which a boolean vector is true. */
  trueRows(vector: Vector): Bitmap {
    const bytes = bitmapBytes(this.length)
    if (vector.nullCount === this.length) return new Uint8Array(bytes)
    const bitmap = this.machine.take(bytes)
    this.kernels.packFlags(this.values(vector), bitmap, this.length)
    return this.machine.workspace.slice(bitmap, bytes).slice()
  }

  /** A result, from memory that the function has taken. */
  fixed(address: Address, type: DataType): FixedVector {
    if (this.validity) this.kernels.clearNulls(address, widthOf(type), this.validity, this.length)
    const count = this.length * (strideOf(type) as number)
    return new ResidentValues(this.nulls, this.machine.workspace, arrayTypeOf(type), address, count)
  }

  /** A result that is true where a bit is set. */
  booleans(bitmap: Address): FixedVector {
    const flags = this.room(1)
    this.kernels.unpackBooleans(bitmap, 0, flags, this.length)
    return this.fixed(flags, BOOLEAN)
  }

  /** A result in a float's width, from doubles that the function has made. */
  floats(doubles: Address, type: DataType): FixedVector {
    if (widthOf(type) === 4) this.kernels.narrowFloats(doubles, doubles, this.length)
    return this.fixed(doubles, type)
  }

  /** A result, each row of which is its spans one after another. */
  joined(...parts: Address[]): ResidentBytes {
    const list = this.load(Uint32Array.from(parts))
    const offsets = this.machine.take(4 * this.length + 4)
    const total = checkVectorBytes(this.kernels.measureSpans(list, parts.length, offsets, this.length))
    const bytes = this.machine.take(total)
    this.kernels.copySpans(list, parts.length, bytes, this.length)
    return new ResidentBytes(this.nulls, this.machine.workspace, bytes, total, offsets)
  }

  integerAt({ address, width }: Integers, row: number): bigint {
    const words = (width || KERNEL_WIDTH) / 8
    return wideAt(new BigInt64Array(this.machine.workspace.bytes.buffer, address + row * width, words), words, 0)
  }

  /**
   * A result of exact numbers or times. `kernel` does the usual rows, and `rule` those that it leaves: all of them, if
   * it is undefined or a number is too wide for it. `misfit` says why a row's result is beyond the type.
   */
  exactly(
    type: DataType,
    operands: readonly Integers[],
    kernel: ((target: Address, from: number) => number) | undefined,
    rule: (row: number) => bigint | number,
    misfit: (row: number) => string,
  ): FixedVector {
    const { length, nulls } = this
    const { workspace } = this.machine
    const width = Math.max(widthOf(type), 8)
    const [least, most] = rangeOf(type)
    const values = this.room(width)
    const limits = BigInt64Array.of(most < MAX_WORD ? most : MAX_WORD, most >> 64n, 0n, 0n)
    new Uint32Array(limits.buffer).set([values, width, this.validity, length], 4)
    const target = this.load(limits)
    const takesKernel = kernel && width <= KERNEL_WIDTH && operands.every(({ width }) => width <= KERNEL_WIDTH)
    for (let row = 0; ; row++) {
      if (takesKernel) row = kernel(target, row)
      if (row >= length) break
      if (!isValid(nulls.validity, row)) continue
      const result = rule(row)
      if (typeof result === 'number') workspace.view.setFloat64(values + 8 * row, result, true)
      else if (result < least || result > most) throw new EvaluationError(misfit(row))
      else
        for (let at = 0; at < width; at += 8)
          workspace.view.setBigInt64(values + row * width + at, result >> BigInt(8 * at), true)
    }
    if (widthOf(type) === 4) this.kernels.lowHalves(values, length)
    return this.fixed(values, type)
  }

  /** The keys of a vector: words, or else spans. `side` is 0 or 1. */
  keys(vector: Vector, type: DataType, side: number): Address {
    if (strideOf(type) === undefined) return this.spans(vector)
    const flat = vector.kind === 'constant' ? (vector.value as FixedVector) : (vector as FixedVector)
    const { address, offsets } = this.machine.keySpaces[side].keys(flat, type)
    if (offsets) return this.spansAt(address, offsets, flat === vector ? 0 : this.zeros(4))
    return flat === vector ? address : this.repeat(address, 8)
  }
}
