// Leaf types: their annotations, and how a JavaScript value is stored. Timestamps are `bigint` counts of their unit.

import { asBuffer, bigEndian, concat, littleEndian, signedOf, unsignedOf, utf8 } from './bytes.js'
import type { PhysicalType, SchemaElement } from './parquet-thrift.js'

export interface LeafType<Value = unknown> {
  readonly kind: 'leaf'
  readonly element: SchemaElement & { type: PhysicalType }
  /** As PLAIN stores it, but a byte array without its length, and a boolean in a whole byte. */
  store(value: Value): Uint8Array
  /** A stored value as something that `<` puts in the type's order. Absent where the type has none. */
  readonly sortKey?: (stored: Uint8Array) => number | bigint | string
}

function leaf<Value>(
  element: LeafType['element'],
  store: (value: Value) => Uint8Array,
  sortKey?: LeafType['sortKey'],
): LeafType<Value> {
  return { kind: 'leaf', element, store, sortKey }
}

/** The same values under other schema fields. */
export function annotated<Type extends { element: SchemaElement }>(type: Type, fields: SchemaElement): Type {
  return { ...type, element: { ...type.element, ...fields } }
}

const bytewise = (stored: Uint8Array): string => asBuffer(stored).toString('latin1')
const fixedBytes = (length: number): LeafType['element'] => ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: length })

export const BOOLEAN = leaf({ type: 'BOOLEAN' }, (value: boolean) => Uint8Array.of(Number(value)), unsignedOf)
export const INT32 = leaf({ type: 'INT32' }, (value: number) => littleEndian(value, 4), signedOf)
export const INT64 = leaf({ type: 'INT64' }, (value: bigint) => littleEndian(value, 8), signedOf)
export const BINARY = leaf({ type: 'BYTE_ARRAY' }, (value: Uint8Array) => value, bytewise)
export const STRING = leaf({ type: 'BYTE_ARRAY', converted_type: 'UTF8', logicalType: { STRING: {} } }, utf8, bytewise)

export const fixed = (length: number) => leaf(fixedBytes(length), (value: Uint8Array) => value, bytewise)

export const FLOAT = leaf(
  { type: 'FLOAT' },
  (value: number) => new Uint8Array(Float32Array.of(value).buffer),
  stored => asBuffer(stored).readFloatLE(),
)

export const DOUBLE = leaf(
  { type: 'DOUBLE' },
  (value: number) => new Uint8Array(Float64Array.of(value).buffer),
  stored => asBuffer(stored).readDoubleLE(),
)

function float16Of(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024]
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY
  return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15))
}

/** Takes only values that it holds exactly. */
export const FLOAT16 = leaf(
  { ...fixedBytes(2), logicalType: { FLOAT16: {} } },
  (value: number) => {
    if (Number.isNaN(value)) return littleEndian(0x7e00, 2)
    let bits = 0
    for (let bit = 1 << 14; bit > 0; bit >>= 1) if (float16Of(bits | bit) <= Math.abs(value)) bits |= bit
    return littleEndian(value < 0 || Object.is(value, -0) ? bits | 0x8000 : bits, 2)
  },
  stored => float16Of(asBuffer(stored).readUInt16LE()),
)

export const INT8 = annotated(INT32, {
  converted_type: 'INT_8',
  logicalType: { INTEGER: { bitWidth: 8, isSigned: true } },
})

export const UINT32 = leaf(
  { type: 'INT32', converted_type: 'UINT_32', logicalType: { INTEGER: { bitWidth: 32, isSigned: false } } },
  INT32.store,
  unsignedOf,
)

export const UINT64 = leaf(
  { type: 'INT64', converted_type: 'UINT_64', logicalType: { INTEGER: { bitWidth: 64, isSigned: false } } },
  INT64.store,
  unsignedOf,
)

export const DATE = leaf(
  { type: 'INT32', converted_type: 'DATE', logicalType: { DATE: {} } },
  (iso: string) => littleEndian(Date.parse(iso) / 86_400_000, 4),
  signedOf,
)

export const TIMESTAMP_MICROS = annotated(INT64, {
  converted_type: 'TIMESTAMP_MICROS',
  logicalType: { TIMESTAMP: { isAdjustedToUTC: true, unit: { MICROS: {} } } },
})

export const UUID = leaf(
  { ...fixedBytes(16), logicalType: { UUID: {} } },
  (uuid: string) => bigEndian(BigInt(`0x${uuid.replaceAll('-', '')}`), 16),
  bytewise,
)

const NANOS_PER_DAY = 86_400_000_000_000n
const JULIAN_DAY_OF_EPOCH = 2_440_588n

export const INT96 = leaf({ type: 'INT96' }, (epochNanos: bigint) => {
  const julianNanos = epochNanos + JULIAN_DAY_OF_EPOCH * NANOS_PER_DAY
  return concat([littleEndian(julianNanos % NANOS_PER_DAY, 8), littleEndian(julianNanos / NANOS_PER_DAY, 4)])
})

/** Takes text with exactly `scale` digits after the point. */
export function decimal(
  precision: number,
  scale: number,
  type: 'INT32' | 'INT64' | 'BYTE_ARRAY' | 'FIXED_LEN_BYTE_ARRAY',
): LeafType<string> {
  const annotation: SchemaElement = {
    converted_type: 'DECIMAL',
    precision,
    scale,
    logicalType: { DECIMAL: { precision, scale } },
  }
  const unscaled = (text: string): bigint => BigInt(text.replace('.', ''))
  if (type === 'INT32' || type === 'INT64') {
    return leaf({ ...annotation, type }, text => littleEndian(unscaled(text), type === 'INT32' ? 4 : 8), signedOf)
  }
  const widthOf = (value: bigint): number => (BigInt.asIntN(8, value) === value ? 1 : 1 + widthOf(value >> 8n))
  const length = type === 'FIXED_LEN_BYTE_ARRAY' ? widthOf(10n ** BigInt(precision) - 1n) : undefined
  return leaf(
    { ...annotation, type, type_length: length },
    text => bigEndian(unscaled(text), length ?? widthOf(unscaled(text))),
    stored => signedOf(stored.toReversed()),
  )
}
