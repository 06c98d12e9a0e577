// A vector as keys with weights, so that a dictionary's entry or a constant is looked at once.

import type { KeySpace } from '../expr/key-space.js'
import { type Key, keyKindOf, keyOfBytes, NAN_KEY } from '../expr/keys.js'
import type { DataType, Field } from '../schema/field.js'
import { flatten } from '../vector/flatten.js'
import { type BytesVector, type FixedVector, halvesOf, isValid, type Vector } from '../vector/vector.js'

/** Its views last until the workspace is next used. */
export type Entries = {
  /** How many values each key stands for: none, for a null. */
  readonly weights: Uint32Array
  keyAt(index: number, mostBytes?: number): Key
} & (
  | { readonly kind: 'word'; readonly halves: Int32Array }
  | { readonly kind: 'bytes'; readonly bytes: Uint8Array; readonly offsets: Int32Array }
)

function weighed(vector: Vector, field: Field): [FixedVector | BytesVector, Uint32Array] {
  const { length, validity } = vector
  if (vector.kind === 'constant' && vector.value) return [vector.value, Uint32Array.of(length)]
  if (vector.kind === 'dictionary' && vector.dictionary.length <= length) {
    const weights = new Uint32Array(vector.dictionary.length)
    for (let i = 0; i < length; i++) if (isValid(validity, i)) weights[vector.indices[i]]++
    return [vector.dictionary, weights]
  }
  const weights = new Uint32Array(length).fill(1)
  if (validity) for (let i = 0; i < length; i++) weights[i] = (validity[i >> 3] >> (i & 7)) & 1
  return [flatten(vector, field) as FixedVector | BytesVector, weights]
}

/** Undefined if all are null, or if the type has no order. */
export function entriesOf(vector: Vector, field: Field, space: KeySpace): Entries | undefined {
  if (vector.nullCount === vector.length || !keyKindOf(field.type)) return undefined
  const [values, weights] = weighed(vector, field)
  const keys = space.keys(values, field.type)
  const { buffer } = space.workspace.bytes
  if (keys.offsets === 0) {
    const words = new BigInt64Array(buffer, keys.address, keys.count)
    return { kind: 'word', weights, halves: halvesOf(words), keyAt: index => words[index] }
  }
  const bytes = new Uint8Array(buffer, keys.address, keys.byteLength)
  const offsets = new Int32Array(buffer, keys.offsets, keys.count + 1)
  const keyAt = (index: number, most = Number.POSITIVE_INFINITY): Key =>
    keyOfBytes(bytes.subarray(offsets[index], Math.min(offsets[index + 1], offsets[index] + most)))
  return { kind: 'bytes', weights, bytes, offsets, keyAt }
}

const NAN_HIGH_HALF = Number(NAN_KEY >> 32n)

/** The positions of the least and greatest keys, or -1. */
type Found = readonly [least: number, greatest: number, nans: number]

function extremeWords(halves: Int32Array, weights: Uint32Array, areFloats: boolean): Found {
  let least = -1
  let greatest = -1
  let nans = 0
  // A key's nearest double tells it from nearly all others in one comparison.
  let lowest = Number.POSITIVE_INFINITY
  let highest = Number.NEGATIVE_INFINITY
  const isBefore = (a: number, b: number): boolean =>
    (halves[2 * a + 1] - halves[2 * b + 1] || (halves[2 * a] >>> 0) - (halves[2 * b] >>> 0)) < 0
  for (let i = 0; i < weights.length; i++) {
    if (weights[i] === 0) continue
    const high = halves[2 * i + 1]
    const near = high * 2 ** 32 + (halves[2 * i] >>> 0)
    if (areFloats && high === NAN_HIGH_HALF) {
      nans += weights[i]
      continue
    }
    if (near < lowest || (near === lowest && isBefore(i, least))) {
      least = i
      lowest = near
    }
    if (near > highest || (near === highest && isBefore(greatest, i))) {
      greatest = i
      highest = near
    }
  }
  return [least, greatest, nans]
}

function extremeBytes(bytes: Uint8Array, offsets: Int32Array, weights: Uint32Array): Found {
  function isBefore(a: number, b: number): boolean {
    const endA = offsets[a + 1]
    const endB = offsets[b + 1]
    let j = offsets[b]
    for (let i = offsets[a]; i < endA && j < endB; i++, j++) if (bytes[i] !== bytes[j]) return bytes[i] < bytes[j]
    return j < endB
  }
  let least = weights.findIndex(weight => weight > 0)
  let greatest = least
  for (let i = least + 1; i < weights.length; i++) {
    if (weights[i] === 0) continue
    if (isBefore(i, least)) least = i
    else if (isBefore(greatest, i)) greatest = i
  }
  return [least, greatest, 0]
}

/** The least and greatest of some values. NaN is counted apart, as it is in statistics. */
export class Extremes {
  min: Key | undefined
  max: Key | undefined
  nans = 0

  add(entries: Entries, { kind }: DataType): void {
    const [least, greatest, nans] =
      entries.kind === 'word'
        ? extremeWords(entries.halves, entries.weights, kind === 'float')
        : extremeBytes(entries.bytes, entries.offsets, entries.weights)
    this.nans += nans
    if (least >= 0) this.merge({ min: entries.keyAt(least), max: entries.keyAt(greatest), nans: 0 })
  }

  merge({ min, max, nans }: Pick<Extremes, 'min' | 'max' | 'nans'>): void {
    if (min !== undefined && (this.min === undefined || min < this.min)) this.min = min
    if (max !== undefined && (this.max === undefined || max > this.max)) this.max = max
    this.nans += nans
  }
}
