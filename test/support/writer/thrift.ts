// An encoder for Thrift's compact protocol.

import { type Bytes, concat, utf8, varint, zigzag } from './bytes.js'

export const WIRE = {
  TRUE: 1,
  FALSE: 2,
  I8: 3,
  I16: 4,
  I32: 5,
  I64: 6,
  DOUBLE: 7,
  BINARY: 8,
  LIST: 9,
  SET: 10,
  MAP: 11,
  STRUCT: 12,
  UUID: 13,
} as const

export interface Thrift<T> {
  readonly wire: number
  encode(value: T): Bytes
}

export type ValueOf<Type> = Type extends Thrift<infer T> ? T : never

/** A struct's field, as it goes on the wire. */
export type RawField = readonly [id: number, wire: number, bytes: Bytes]

export const bool: Thrift<boolean> = { wire: WIRE.TRUE, encode: value => [value ? WIRE.TRUE : WIRE.FALSE] }
export const i8: Thrift<number> = { wire: WIRE.I8, encode: value => [value] }
export const i16: Thrift<number> = { wire: WIRE.I16, encode: zigzag }
export const i32: Thrift<number> = { wire: WIRE.I32, encode: zigzag }
export const i64: Thrift<number> = { wire: WIRE.I64, encode: zigzag }
export const double: Thrift<number> = {
  wire: WIRE.DOUBLE,
  encode: value => new Uint8Array(Float64Array.of(value).buffer),
}
export const binary: Thrift<Bytes> = { wire: WIRE.BINARY, encode: bytes => concat([varint(bytes.length), bytes]) }
export const text: Thrift<string> = { wire: WIRE.BINARY, encode: value => binary.encode(utf8(value)) }

/** A number stands for a member that the format does not have. */
export function enumeration<const Name extends string>(names: readonly Name[]): Thrift<Name | number> {
  return { wire: WIRE.I32, encode: value => zigzag(typeof value === 'number' ? value : names.indexOf(value)) }
}

export function list<T>({ wire, encode }: Thrift<T>): Thrift<T[]> {
  const header = (length: number): Bytes => (length < 15 ? [(length << 4) | wire] : [0xf0 | wire, ...varint(length)])
  return { wire: WIRE.LIST, encode: items => concat([header(items.length), ...items.map(item => encode(item))]) }
}

export function field<T>(id: number, type: Thrift<T>, value: T): RawField {
  // A boolean field has no body: its header carries the value.
  if (typeof value === 'boolean') return [id, value ? WIRE.TRUE : WIRE.FALSE, []]
  return [id, type.wire, type.encode(value)]
}

export function encodeFields(fields: readonly RawField[]): Uint8Array {
  const parts = fields.flatMap(([id, wire, bytes], index) => {
    const step = id - (index > 0 ? fields[index - 1][0] : 0)
    return [step > 0 && step < 16 ? [(step << 4) | wire] : [wire, ...zigzag(id)], bytes]
  })
  return concat([...parts, [0]])
}

type Fields = Record<string, readonly [id: number, type: Thrift<unknown>]>
type Values<Declared extends Fields> = { -readonly [Name in keyof Declared]: ValueOf<Declared[Name][1]> }

/** Any struct can be given `rawFields`, which need not be in its declaration. */
export function struct<Required extends Fields, Optional extends Fields>(
  required: Required,
  optional: Optional,
): Thrift<Values<Required> & Partial<Values<Optional>> & { rawFields?: RawField[] }> {
  const declared = Object.entries<Fields[string]>({ ...required, ...optional })
  return {
    wire: WIRE.STRUCT,
    encode(value) {
      const present = declared.filter(([name]) => value[name] !== undefined)
      const fields = present.map(([name, [id, type]]) => field(id, type, value[name]))
      return encodeFields([...fields, ...(value.rawFields ?? [])].sort(([a], [b]) => a - b))
    },
  }
}

export const union = <Members extends Fields>(members: Members) => struct({}, members)

export const empty = struct({}, {})
