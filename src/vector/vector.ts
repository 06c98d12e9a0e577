// Columns of values, laid out as Arrow lays them out. A vector is plain data: its field says what the values mean.

import { LimitExceededError } from '../base/errors.js'

export type NumericArray =
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array

export interface Nulls {
  readonly length: number
  readonly nullCount: number
  /** A bit for each entry, least significant first, set where it is not null. Absent where none is null. */
  readonly validity: Uint8Array | undefined
}

/** The same number of elements for each entry, which are zero under a null. `Column.values` lists each type's layout. */
export interface FixedVector extends Nulls {
  readonly kind: 'fixed'
  readonly values: NumericArray
}

export interface BytesVector extends Nulls {
  readonly kind: 'bytes'
  readonly offsets: Int32Array
  readonly values: Uint8Array
}

/** Batches from one chunk share a dictionary, which holds no nulls. */
export interface DictionaryVector extends Nulls {
  readonly kind: 'dictionary'
  readonly indices: Int32Array
  readonly dictionary: BytesVector
}

/** Repeats the one entry of `value`. Without one, either all entries are null, or nothing but the nulls was read. */
export interface ConstantVector extends Nulls {
  readonly kind: 'constant'
  readonly value: FixedVector | BytesVector | undefined
}

/** A list's one child holds its elements; a map's two hold its keys and values. */
export interface ListVector extends Nulls {
  readonly kind: 'list'
  readonly offsets: Int32Array
  readonly children: readonly Vector[]
}

/** A null struct keeps an entry in each child. A variant is a struct of its `metadata` and its unshredded `value`. */
export interface StructVector extends Nulls {
  readonly kind: 'struct'
  readonly children: readonly Vector[]
}

export type Vector = FixedVector | BytesVector | DictionaryVector | ConstantVector | ListVector | StructVector

/** Some rows of some columns. */
export interface VectorBatch {
  readonly length: number
  readonly vectors: readonly Vector[]
}

/** A vector's entries from `start` to `end` as JavaScript values, in a new array. */
export type Converter = (vector: Vector, start: number, end: number) => unknown[]

export function isValid(validity: Uint8Array | undefined, index: number): boolean {
  return validity === undefined || (validity[index >> 3] & (1 << (index & 7))) !== 0
}

/** Entry `i` of a vector of byte arrays is entry `indices[i]` of the others, or `i` where there are none. */
export function entriesOf(vector: Vector): Pick<BytesVector, 'offsets' | 'values'> & { readonly indices?: Int32Array } {
  const { offsets, values } = vector.kind === 'dictionary' ? vector.dictionary : (vector as BytesVector)
  return { offsets, values, indices: vector.kind === 'dictionary' ? vector.indices : undefined }
}

export const bitmapBytes = (length: number): number => Math.ceil(length / 8)

export function noNulls(length: number): Nulls {
  return { length, nullCount: 0, validity: undefined }
}

export function nullVector(length: number): ConstantVector {
  return {
    kind: 'constant',
    length,
    nullCount: length,
    validity: new Uint8Array(bitmapBytes(length)),
    value: undefined,
  }
}

/** The 32-bit halves of 64-bit values, low half first, for arithmetic without `BigInt`. */
export function halvesOf(values: NumericArray): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4)
}

/** Roughly what a vector holds in memory, shared dictionaries aside. */
export function byteSize(vector: Vector): number {
  const own = 'values' in vector ? vector.values.byteLength : 0
  const index = vector.kind === 'dictionary' || 'offsets' in vector ? 4 * vector.length : 0
  return 'children' in vector ? vector.children.reduce((sum, child) => sum + byteSize(child), index) : own + index
}

/** Those that some vectors have to themselves: not their dictionaries', nor their constants'. */
export function buffersOf(vectors: readonly Vector[], buffers: Set<ArrayBufferLike> = new Set()): Set<ArrayBuffer> {
  for (const vector of vectors) {
    if (vector.validity) buffers.add(vector.validity.buffer)
    if ('values' in vector) buffers.add(vector.values.buffer)
    if ('offsets' in vector) buffers.add(vector.offsets.buffer)
    if ('indices' in vector) buffers.add(vector.indices.buffer)
    if ('children' in vector) buffersOf(vector.children, buffers)
  }
  return buffers as Set<ArrayBuffer>
}

/** Offsets are signed 32-bit integers. */
const MAX_VECTOR_BYTES = 2 ** 31 - 1

export function checkVectorBytes(bytes: number): number {
  if (bytes <= MAX_VECTOR_BYTES) return bytes
  throw new LimitExceededError("one batch's values take more than 2 GB; scan with a smaller batchSize")
}

const longestEntries = new WeakMap<BytesVector, number>()

export function longestEntryOf(dictionary: BytesVector): number {
  let longest = longestEntries.get(dictionary)
  if (longest !== undefined) return longest
  const { offsets, length } = dictionary
  longest = 0
  for (let i = 0; i < length; i++) longest = Math.max(longest, offsets[i + 1] - offsets[i])
  longestEntries.set(dictionary, longest)
  return longest
}

/** What some entries of a dictionary vector come to when they are written out. */
export function pickedBytes(
  { dictionary: { offsets }, indices, validity }: DictionaryVector,
  start: number,
  end: number,
): number {
  let bytes = 0
  // A null's index means nothing.
  for (let i = start; i < end; i++) if (isValid(validity, i)) bytes += offsets[indices[i] + 1] - offsets[indices[i]]
  return bytes
}
