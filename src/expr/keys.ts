// Keys stand in for values wherever those are compared, ordered or grouped, so that one evaluator serves every type.
// `kernels/keys.ts` makes the same keys a vector at a time.

import { bytesOf } from '../base/bytes.js'
import { type DataType, decimalWords, isNested } from '../schema/field.js'
import { rescaler } from '../schema/promotion.js'
import { NANOS_PER_SECOND } from '../time/calendar.js'
import { arrayTypeOf, strideOf } from '../vector/layout.js'
import {
  type BytesVector,
  bitmapBytes,
  type FixedVector,
  halvesOf,
  isValid,
  type Nulls,
  type NumericArray,
  noNulls,
} from '../vector/vector.js'

/** A signed 64-bit word, or bytes as a string of one character each. Either way, `<` gives the type's order. */
export type Key = bigint | string

export type KeyKind = 'word' | 'bytes'

const SIGN = 1n << 63n

export const floorDivide = (a: bigint, b: bigint): bigint => (a >= 0n ? a : a - b + 1n) / b

/** The words in a type's integers, for those that take more than one. */
export function wideWords(type: DataType): number | undefined {
  const words = type.kind === 'int96' ? 2 : type.kind === 'decimal' ? decimalWords(type.precision) : 1
  return words > 1 ? words : undefined
}

/** Undefined for a type that has no order. */
export function keyKindOf(type: DataType): KeyKind | undefined {
  if (isNested(type) || type.kind === 'interval') return undefined
  return strideOf(type) === 1 ? 'word' : 'bytes'
}

/** Keys travel in tasks as text. */
export const parseKey = (text: string, kind: KeyKind | undefined): Key => (kind === 'word' ? BigInt(text) : text)

export function keyOfBytes(bytes: Uint8Array): string {
  let key = ''
  for (let i = 0; i < bytes.length; i += 4096)
    key += String.fromCharCode.apply(null, bytes.subarray(i, i + 4096) as unknown as number[])
  return key
}

export function bytesOfKey(key: string): Uint8Array {
  const bytes = new Uint8Array(key.length)
  for (let i = 0; i < key.length; i++) bytes[i] = key.charCodeAt(i)
  return bytes
}

const isUnsigned64 = (type: DataType): boolean => type.kind === 'integer' && type.bits === 64 && !type.signed

/** The key of a count of the type's units (nanoseconds, for INT96), or an infinity if that lies beyond every key. */
export function keyOfInteger(value: bigint, type: DataType): Key | number {
  const words = wideWords(type)
  if (type.kind === 'int96') {
    const seconds = floorDivide(value, NANOS_PER_SECOND)
    value = (seconds << 64n) + (value - seconds * NANOS_PER_SECOND)
  } else if (isUnsigned64(type)) value -= SIGN
  const bits = 64 * (words ?? 1)
  if (BigInt.asIntN(bits, value) !== value) return value < 0n ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY
  if (!words) return value
  const bytes = new DataView(new ArrayBuffer(bits / 8))
  for (let word = words - 1; word >= 0; word--, value >>= 64n)
    bytes.setBigInt64(8 * word, word === 0 ? value ^ SIGN : value)
  return keyOfBytes(new Uint8Array(bytes.buffer))
}

/** The integer that a vector holds for a key. */
export function integerOfKey(key: Key, type: DataType): bigint {
  if (typeof key === 'bigint') return isUnsigned64(type) ? key + SIGN : key
  let value = BigInt(key.charCodeAt(0) - 0x80)
  for (let i = 1; i < key.length; i++) value = (value << 8n) + BigInt(key.charCodeAt(i))
  return value
}

const float = new Float64Array(1)
const floatBits = new BigInt64Array(float.buffer)
const floatHalves = new Int32Array(float.buffer)
const flipIfNegative = (bits: bigint): bigint => (bits < 0n ? bits ^ (SIGN - 1n) : bits)

export const NAN_KEY = 0x7ff8000000000000n

export function keyOfFloat(value: number): bigint {
  float[0] = value === 0 ? 0 : value
  return Number.isNaN(value) ? NAN_KEY : flipIfNegative(floatBits[0])
}

export function floatOfKey(key: bigint): number {
  floatBits[0] = flipIfNegative(key)
  return float[0]
}

/** The key of a value as another type, or undefined if that has no such value. A coarser unit or scale rounds down. */
export function convertKey(key: Key, from: DataType, to: DataType): Key | undefined {
  if (from.kind === 'float' && to.kind === 'float') return key
  if (strideOf(to) === undefined || to.kind === 'uuid' || from.kind === 'uuid') return key
  const double = from.kind === 'float' ? floatOfKey(key as bigint) : undefined
  if (double !== undefined && !Number.isInteger(double)) return undefined
  const integer = double !== undefined ? BigInt(double) : countOfKey(key, from)
  if (to.kind === 'float') return BigInt(Number(integer)) === integer ? keyOfFloat(Number(integer)) : undefined
  const converted = keyOfInteger(rescaler(from, to)?.(integer) ?? integer, to)
  return typeof converted === 'number' ? undefined : converted
}

/** The inverse of `keyOfInteger`. */
function countOfKey(key: Key, type: DataType): bigint {
  const integer = integerOfKey(key, type)
  return type.kind === 'int96' ? (integer >> 64n) * NANOS_PER_SECOND + BigInt.asUintN(64, integer) : integer
}

export function nullsAmong(keys: readonly unknown[]): Nulls {
  const { length } = keys
  const validity = new Uint8Array(bitmapBytes(length))
  let nullCount = 0
  for (let i = 0; i < length; i++) {
    if (keys[i] === null) nullCount++
    else validity[i >> 3] |= 1 << (i & 7)
  }
  return nullCount > 0 ? { length, nullCount, validity } : noNulls(length)
}

const utf8 = new TextEncoder()
/** Keys are joined up to this length, since a call of the encoder costs more than a short key's bytes. */
const RUN_LENGTH = 8192

export function packByteKeys(keys: readonly (Key | null)[]): BytesVector {
  const offsets = new Int32Array(keys.length + 1)
  for (let i = 0; i < keys.length; i++) offsets[i + 1] = offsets[i] + ((keys[i] as string | null)?.length ?? 0)
  const values = new Uint8Array(offsets[keys.length])
  // Most keys are ASCII, which the encoder copies several times as fast as a loop. Other characters would not all fit.
  for (let i = 0, run = ''; i < keys.length; run = '') {
    while (i < keys.length && run.length < RUN_LENGTH) run += keys[i++] ?? ''
    const target = values.subarray(offsets[i] - run.length, offsets[i])
    if (utf8.encodeInto(run, target).read < run.length) target.set(bytesOfKey(run))
  }
  return { kind: 'bytes', ...nullsAmong(keys), offsets, values }
}

/** A vector of keys: words in a `BigInt64Array`, or byte arrays. */
export type KeyVector = FixedVector | BytesVector

/** The type whose values are their own keys, for each kind. */
export const KEY_TYPES: Record<KeyKind, DataType> = {
  word: { kind: 'integer', bits: 64, signed: true },
  bytes: { kind: 'binary' },
}

export function packKeys(keys: readonly (Key | null)[], kind: KeyKind | undefined): KeyVector {
  if (kind !== 'word') return packByteKeys(keys)
  return { kind: 'fixed', ...nullsAmong(keys), values: BigInt64Array.from(keys, key => (key ?? 0n) as bigint) }
}

export function keyAt(keys: KeyVector, index: number): Key | null {
  if (!isValid(keys.validity, index)) return null
  if (keys.kind === 'fixed') return keys.values[index] as bigint
  return keyOfBytes(keys.values.subarray(keys.offsets[index], keys.offsets[index + 1]))
}

/** A UUID's key is its bytes. That of a wide integer is big-endian, with its sign bit flipped. */
function unpackWideKeys({ length, validity, offsets, values }: BytesVector, isInteger: boolean, out: Uint8Array): void {
  const width = out.length / length
  for (let i = 0; i < length; i++) {
    if (!isValid(validity, i)) continue
    const last = (i + 1) * width - 1
    for (let byte = 0; byte < width; byte++) out[isInteger ? last - byte : i * width + byte] = values[offsets[i] + byte]
    if (isInteger) out[last] ^= 0x80
  }
}

function unpackWordKeys({ length, validity, values }: FixedVector, type: DataType, out: NumericArray): void {
  const halves = halvesOf(values)
  const isNarrow = out.BYTES_PER_ELEMENT < 8
  const target = type.kind === 'float' || isNarrow ? floatHalves : halvesOf(out)
  const highFlip = isUnsigned64(type) ? 1 << 31 : 0
  for (let i = 0; i < length; i++) {
    if (!isValid(validity, i)) continue
    const [low, high] = [halves[2 * i], halves[2 * i + 1]]
    if (type.kind === 'float') {
      target[0] = high < 0 ? ~low : low
      target[1] = high < 0 ? high ^ 0x7fffffff : high
      out[i] = float[0]
    } else if (isNarrow) out[i] = low
    else {
      target[2 * i] = low
      target[2 * i + 1] = high ^ highFlip
    }
  }
}

/** The values that keys stand for. */
export function valuesOfKeys(keys: KeyVector, type: DataType): FixedVector | BytesVector {
  const { length, nullCount, validity } = keys
  const stride = strideOf(type)
  if (stride === undefined) return keys
  const values = new (arrayTypeOf(type))(length * stride)
  if (keys.kind === 'bytes') unpackWideKeys(keys, type.kind !== 'uuid', bytesOf(values))
  else unpackWordKeys(keys, type, values)
  return { kind: 'fixed', length, nullCount, validity, values }
}

export const vectorOfKeys = (keys: readonly (Key | null)[], type: DataType): FixedVector | BytesVector =>
  valuesOfKeys(packKeys(keys, keyKindOf(type)), type)
