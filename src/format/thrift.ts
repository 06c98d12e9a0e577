// Declares Thrift types as data. Unknown and mistyped fields are skipped, as generated Thrift code skips them.

import { CorruptFileError } from '../base/errors.js'
import type { Limits } from '../base/limits.js'
import { CompactReader, type Precedent, Wire } from './compact-reader.js'

export interface ThriftType<T> {
  /** A bit for each wire type that it can be read from. */
  readonly wires: number
  /** Undefined for a value that is well formed but unknown to us. */
  read(reader: CompactReader, wire: number): T | undefined
}

function type<T>(wires: readonly number[], read: ThriftType<T>['read']): ThriftType<T> {
  return { wires: wires.reduce((bits, wire) => bits | (1 << wire), 0), read }
}

const accepts = ({ wires }: ThriftType<unknown>, wire: number): boolean => (wires & (1 << wire)) !== 0

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true })
const SHORT_TEXT = 32

function decodeText(bytes: Uint8Array): string {
  if (bytes.length > SHORT_TEXT) return utf8.decode(bytes)
  // A wide footer repeats short ASCII names many thousand times, and a decoder call costs more than this loop.
  let text = ''
  for (let i = 0; i < bytes.length; i++) {
    if (bytes[i] >= 0x80) return utf8.decode(bytes)
    text += String.fromCharCode(bytes[i])
  }
  return text
}

export const bool: ThriftType<boolean> = type([Wire.TRUE, Wire.FALSE], (_, wire) => wire === Wire.TRUE)
export const boolItem: ThriftType<boolean> = type([Wire.TRUE, Wire.FALSE], reader => reader.byte() === Wire.TRUE)
export const i8: ThriftType<number> = type([Wire.I8], reader => (reader.byte() << 24) >> 24)
export const i16: ThriftType<number> = type([Wire.I16], reader => reader.integer())
export const i32: ThriftType<number> = type([Wire.I32], reader => reader.integer() | 0)
export const i64: ThriftType<number> = type([Wire.I64], reader => reader.integer())
export const double: ThriftType<number> = type([Wire.DOUBLE], reader => reader.double())
export const binary: ThriftType<Uint8Array> = type([Wire.BINARY], reader => reader.binary())
export const text: ThriftType<string> = type([Wire.BINARY], reader => decodeText(reader.binary()))

export function mapped<T, U>(inner: ThriftType<T>, convert: (value: T) => U | undefined): ThriftType<U> {
  return {
    wires: inner.wires,
    read(reader, wire) {
      const value = inner.read(reader, wire)
      return value === undefined ? undefined : convert(value)
    },
  }
}

export function enumeration<T, U = never>(
  names: readonly T[],
  unknown?: (code: number) => U,
): ThriftType<T | NoInfer<U>> {
  return mapped(i32, code => names[code] ?? unknown?.(code))
}

/** Thrift readers never compare a list's item type with the declared one, so writers get away with any integer. */
const INTEGER_WIRES = type([Wire.I16, Wire.I32, Wire.I64], () => undefined)

export function list<T>(item: ThriftType<T>): ThriftType<T[]> {
  return type([Wire.LIST, Wire.SET], reader => {
    const { itemWire, length } = reader.listHeader()
    const fits =
      accepts(item, itemWire) || (accepts(INTEGER_WIRES, itemWire) && (item.wires & INTEGER_WIRES.wires) !== 0)
    if (length > 0 && !fits) return void reader.skipItems(itemWire, length)
    if (itemWire === Wire.STRUCT || itemWire === Wire.BINARY) reader.expectObjects(length)
    const items: T[] = []
    for (let i = 0; i < length; i++) {
      const value = item.read(reader, itemWire)
      if (value !== undefined) items.push(value)
    }
    return items
  })
}

/** For each property, its field id and type, and whether a struct without it is damaged. */
export type Fields<T> = {
  readonly [Name in keyof T]-?: undefined extends T[Name]
    ? readonly [id: number, type: ThriftType<NonNullable<T[Name]>>]
    : readonly [id: number, type: ThriftType<T[Name]>, presence: 'required']
}

export function struct<T>(structName: string, fields: Fields<T>): ThriftType<T> {
  const byId: { name: string; type: ThriftType<unknown> }[] = []
  const required: string[] = []
  for (const [name, [id, type, presence]] of Object.entries(
    fields as Record<string, readonly [number, ThriftType<unknown>, string?]>,
  )) {
    byId[id] = { name, type }
    if (presence) required.push(name)
  }
  return type([Wire.STRUCT], reader => {
    const result: Record<string, unknown> = {}
    let id = 0
    for (let header = reader.byte(); (header & 15) !== Wire.STOP; header = reader.byte()) {
      id = reader.fieldId(header, id)
      const field = byId[id]
      const wire = header & 15
      if (field && accepts(field.type, wire)) {
        const value = field.type.read(reader, wire)
        if (value !== undefined) result[field.name] = value
      } else reader.skip(wire)
    }
    for (const name of required)
      if (result[name] === undefined) throw new CorruptFileError(`a ${structName} lacks its ${name}`)
    return result as T
  })
}

/** For the one part of a struct that tends to be the same as in the one before. It is then the very same object. */
export function recurring<T>(inner: ThriftType<T>): ThriftType<T> {
  return { wires: inner.wires, read: (reader, wire) => reader.recall(() => inner.read(reader, wire)) }
}

/** A value, and the bytes that it was read from, which are there even if it is unknown to us. */
export function withBytes<T>(inner: ThriftType<T>): ThriftType<{ value?: T; bytes: Uint8Array }> {
  return {
    wires: inner.wires,
    read(reader, wire) {
      const start = reader.position
      return { value: inner.read(reader, wire), bytes: reader.since(start) }
    },
  }
}

/** A union member that carries nothing. */
export function marker<const T>(value: T): ThriftType<T> {
  return mapped(struct<object>('marker', {}), () => value)
}

/** A union, by field id. An unknown member is no error. */
export function union<T>(members: Record<number, ThriftType<T>>, unknown?: T): ThriftType<T> {
  const fields = Object.fromEntries(Object.entries(members).map(([id, type]) => [id, [Number(id), type] as const]))
  const asStruct = struct<Record<string, T | undefined>>('union', fields as Fields<Record<string, T | undefined>>)
  return mapped(asStruct, present => Object.values(present)[0] ?? unknown)
}

/** Reads one struct from the start of `bytes`, and tells how long it was. */
export function readStruct<T>(
  structType: ThriftType<T>,
  bytes: Uint8Array,
  limits?: Limits,
  precedent?: Precedent,
): { value: T; length: number } {
  const reader = new CompactReader(bytes, limits, precedent)
  const value = structType.read(reader, Wire.STRUCT) as T
  return { value, length: reader.position }
}
