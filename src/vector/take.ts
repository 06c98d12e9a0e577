// New vectors from some entries of others.

import { bytesOf } from '../base/bytes.js'
import { type Field, vectorChildren } from '../schema/field.js'
import { arrayTypeOf, strideOf } from './layout.js'
import {
  type BytesVector,
  bitmapBytes,
  checkVectorBytes,
  isValid,
  type Nulls,
  type NumericArray,
  noNulls,
  nullVector,
  type Vector,
} from './vector.js'

function takeNulls({ validity: source }: Nulls, indices: Int32Array): Nulls {
  const { length } = indices
  if (!source) return noNulls(length)
  const validity = new Uint8Array(bitmapBytes(length))
  let nullCount = length
  for (let i = 0; i < length; i++) {
    const bit = (source[indices[i] >> 3] >> (indices[i] & 7)) & 1
    validity[i >> 3] |= bit << (i & 7)
    nullCount -= bit
  }
  return nullCount === 0 ? noNulls(length) : { length, nullCount, validity }
}

// Two loops, by element size, so that each sees one kind of array.

function takeWords(source: Int32Array, stride: number, indices: Int32Array, target: Int32Array): void {
  for (let i = 0, to = 0; i < indices.length; i++) {
    for (let from = indices[i] * stride, end = from + stride; from < end; ) target[to++] = source[from++]
  }
}

function takeBytes(source: Uint8Array, stride: number, indices: Int32Array, target: Uint8Array): void {
  for (let i = 0, to = 0; i < indices.length; i++) {
    for (let from = indices[i] * stride, end = from + stride; from < end; ) target[to++] = source[from++]
  }
}

function takeFixed<Values extends NumericArray>(values: Values, length: number, indices: Int32Array): Values {
  const width = length === 0 ? 0 : values.byteLength / length
  const buffer = new ArrayBuffer(checkVectorBytes(width * indices.length))
  if (width % 4 === 0) {
    takeWords(
      new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4),
      width / 4,
      indices,
      new Int32Array(buffer),
    )
  } else takeBytes(bytesOf(values), width, indices, new Uint8Array(buffer))
  return new (values.constructor as new (buffer: ArrayBuffer) => Values)(buffer)
}

function takeOffsets(source: Int32Array, indices: Int32Array, { validity }: Nulls): Int32Array {
  const offsets = new Int32Array(indices.length + 1)
  let total = 0
  for (let i = 0; i < indices.length; i++) {
    if (isValid(validity, i)) total += source[indices[i] + 1] - source[indices[i]]
    offsets[i + 1] = total
  }
  checkVectorBytes(total)
  return offsets
}

/** Above this, making a view to copy from costs less than a loop. */
const SHORT_BYTES = 64

/** The entries at `indices`, except under the nulls given. */
export function takeByteArrays(
  source: BytesVector,
  indices: Int32Array,
  { length, nullCount, validity }: Nulls,
): BytesVector {
  const offsets = takeOffsets(source.offsets, indices, { length, nullCount, validity })
  const values = new Uint8Array(offsets[length])
  const bytes = source.values
  for (let i = 0; i < length; i++) {
    let from = source.offsets[indices[i]]
    let to = offsets[i]
    const end = offsets[i + 1]
    if (end - to > SHORT_BYTES) values.set(bytes.subarray(from, from + end - to), to)
    else while (to < end) values[to++] = bytes[from++]
  }
  return { kind: 'bytes', length, nullCount, validity, offsets, values }
}

/** The positions from `start` up to `end`. */
export function positionsIn(start: number, end: number): Int32Array {
  const positions = new Int32Array(end - start)
  for (let i = 0; i < positions.length; i++) positions[i] = start + i
  return positions
}

export function take(vector: Vector, indices: Int32Array): Vector {
  const nulls = takeNulls(vector, indices)
  switch (vector.kind) {
    case 'fixed':
      return { kind: 'fixed', ...nulls, values: takeFixed(vector.values, vector.length, indices) }
    case 'bytes':
      return takeByteArrays(vector, indices, nulls)
    case 'dictionary':
      return { ...vector, ...nulls, indices: takeFixed(vector.indices, vector.length, indices) }
    case 'constant':
      return { ...vector, ...nulls }
    case 'struct':
      return { kind: 'struct', ...nulls, children: vector.children.map(child => take(child, indices)) }
    case 'list': {
      const offsets = takeOffsets(vector.offsets, indices, nulls)
      const elements = new Int32Array(offsets[indices.length])
      for (let i = 0; i < indices.length; i++) {
        for (let to = offsets[i], from = vector.offsets[indices[i]]; to < offsets[i + 1]; ) elements[to++] = from++
      }
      return { kind: 'list', ...nulls, offsets, children: vector.children.map(child => take(child, elements)) }
    }
  }
}

type Shape = Pick<Field, 'type'> & Partial<Pick<Field, 'children'>>

function allNull({ length, nullCount, validity }: Nulls, field: Shape): Vector {
  const { type } = field
  const children = vectorChildren(field)
  const nulls = { length, nullCount, validity }
  if (type.kind === 'struct' || type.kind === 'variant')
    return { kind: 'struct', ...nulls, children: children.map(() => nullVector(length)) }
  const offsets = new Int32Array(length + 1)
  if (type.kind === 'list' || type.kind === 'map') {
    return { kind: 'list', ...nulls, offsets, children: children.map(() => nullVector(0)) }
  }
  const stride = strideOf(type)
  if (stride === undefined) return { kind: 'bytes', ...nulls, offsets, values: new Uint8Array(0) }
  return { kind: 'fixed', ...nulls, values: new (arrayTypeOf(type))(length * stride) }
}

/** Writes out each entry of a dictionary or constant vector. Any other is returned as it is. */
export function flatten(vector: Vector, field: Shape): Vector {
  if (vector.kind === 'dictionary') return takeByteArrays(vector.dictionary, vector.indices, vector)
  if (vector.kind !== 'constant') return vector
  return vector.value ? take(vector.value, new Int32Array(vector.length)) : allNull(vector, field)
}
