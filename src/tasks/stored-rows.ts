// Rows in a partial. They stay vectors, so that every type comes back exactly, whatever the options make of its values.

import { bytesOf, fromBase64, toBase64 } from '../base/bytes.js'
import { InvalidArgumentError, messageOf } from '../base/errors.js'
import type { Scan } from '../scan/scan.js'
import type { StoredVector } from '../scan/stored/format.js'
import { type Field, isNested, vectorChildren } from '../schema/field.js'
import type { StoredField } from '../schema/stored-field.js'
import { arrayTypeOf, strideOf } from '../vector/layout.js'
import { flatten } from '../vector/take.js'
import { bitmapBytes, isValid, type Nulls, type Vector, type VectorBatch } from '../vector/vector.js'
import { aVector } from './check.js'

function storeVector(given: Vector, field: Field): StoredVector {
  const vector = flatten(given, field)
  const { length, validity } = vector
  const fields = vectorChildren(field)
  return {
    length,
    ...(validity && { validity: toBase64(validity.subarray(0, bitmapBytes(length))) }),
    ...('offsets' in vector && { offsets: toBase64(bytesOf(vector.offsets)) }),
    ...('values' in vector && { values: toBase64(bytesOf(vector.values)) }),
    ...('children' in vector && { children: vector.children.map((child, i) => storeVector(child, fields[i])) }),
  }
}

export async function storeRows(scan: Scan): Promise<StoredVector[][]> {
  const { fields } = scan.output
  const batches: StoredVector[][] = []
  for await (const { contents } of scan.batches())
    batches.push(contents.vectors.map((vector, i) => storeVector(vector, fields[i])))
  return batches
}

function verify(isSound: unknown, fault: string): asserts isSound {
  if (!isSound) throw new InvalidArgumentError(fault)
}

/** `size` is how many bytes it must have, if that is known. */
function parseBuffer(text: string | undefined, size?: number): ArrayBuffer {
  verify(text !== undefined, 'a buffer is missing')
  const { buffer } = fromBase64(text)
  verify(buffer.byteLength === (size ?? buffer.byteLength), 'a buffer has the wrong size')
  return buffer
}

function parseNulls({ length, validity: text }: StoredVector): Nulls {
  if (text === undefined) return { length, nullCount: 0, validity: undefined }
  const validity = new Uint8Array(parseBuffer(text, bitmapBytes(length)))
  let nullCount = 0
  for (let i = 0; i < length; i++) nullCount += Number(!isValid(validity, i))
  return { length, nullCount, validity: nullCount > 0 ? validity : undefined }
}

/** `end` is the length of what they point into. */
function parseOffsets({ length, offsets: text }: StoredVector, end: number): Int32Array {
  const offsets = new Int32Array(parseBuffer(text, 4 * (length + 1)))
  verify(
    offsets.every((offset, i) => offset >= (offsets[i - 1] ?? 0) && offset <= end),
    'offsets are out of order or range',
  )
  return offsets
}

/** One for each field, and all of one length. */
function parseVectors(stored: readonly StoredVector[] = [], fields: readonly Field[]): Vector[] {
  verify(stored.length === fields.length, 'a column is missing or surplus')
  const vectors = stored.map((vector, i) => parseVector(vector, fields[i]))
  verify(
    vectors.every(({ length }) => length === vectors[0].length),
    'columns differ in length',
  )
  return vectors
}

function parseVector(stored: StoredVector, field: Field): Vector {
  aVector('a vector', stored)
  const { type } = field
  const nulls = parseNulls(stored)
  if (isNested(type)) {
    const children = parseVectors(stored.children, vectorChildren(field))
    const entries = children[0]?.length
    if (type.kind === 'list' || type.kind === 'map')
      return { kind: 'list', ...nulls, offsets: parseOffsets(stored, entries), children }
    verify(entries === nulls.length, 'a struct and its fields differ in length')
    return { kind: 'struct', ...nulls, children }
  }
  const hasWidth = type.kind === 'binary' && stored.offsets === undefined
  const stride = (hasWidth && (field as StoredField).column?.width) || strideOf(type)
  if (stride === undefined) {
    const values = new Uint8Array(parseBuffer(stored.values))
    return { kind: 'bytes', ...nulls, offsets: parseOffsets(stored, values.length), values }
  }
  const Values = arrayTypeOf(type)
  const elements = nulls.length * stride
  const values = new Values(parseBuffer(stored.values, elements * Values.BYTES_PER_ELEMENT), 0, elements)
  return { kind: 'fixed', ...nulls, values }
}

/** Checks every length and offset, since kernels will read them. `name` is for messages. */
export function parseRows(name: string, stored: readonly StoredVector[], fields: readonly Field[]): VectorBatch {
  try {
    const vectors = parseVectors(stored, fields)
    return { length: vectors[0].length, vectors }
  } catch (cause) {
    throw new InvalidArgumentError(`${name} has damaged rows: ${messageOf(cause)}`, { cause })
  }
}
