// The values that parquetjs takes, as those that Marquet's writer does. Each is checked here, since a bad row must fail
// its own `appendRow` and leave the writer in use; and copied, since the caller may change it once that has returned.

import { InvalidArgumentError, type SchemaNode } from '../../index.js'
import {
  checkedFor,
  decimalOfBytes,
  doubleOfText,
  integerOfText,
  messageOf,
  misfit,
  type TimeUnit,
} from '../../low-level/index.js'
import type { Bson } from './runtime.js'

/** Takes neither null nor undefined. */
export type Accept = (value: unknown) => unknown

const MILLIS_PER_DAY = 86_400_000
const UNITS_PER_SECOND: Record<TimeUnit, number> = { MILLIS: 1e3, MICROS: 1e6, NANOS: 1e9 }

/** parquetjs takes any number as text too. */
function integer(value: unknown): unknown {
  return (typeof value === 'string' ? integerOfText(value) : undefined) ?? value
}

const long = (value: unknown): unknown => millisOf(value) ?? integer(value)

function double(value: unknown): unknown {
  if (value === 'Infinity' || value === '-Infinity') return Number(value)
  return (typeof value === 'string' ? doubleOfText(value) : undefined) ?? value
}

function float(given: unknown): unknown {
  const value = double(given)
  if (typeof value !== 'number' || !Number.isFinite(value)) return value
  if (Number.isFinite(Math.fround(value))) return Math.fround(value)
  throw misfit(given, 'in the range of a FLOAT')
}

function boolean(value: unknown): boolean {
  if (typeof value === 'boolean' || value === 0 || value === 1) return Boolean(value)
  throw misfit(value, 'a boolean')
}

const isBytes = (value: unknown): value is Uint8Array =>
  ArrayBuffer.isView(value) && (value as Uint8Array).BYTES_PER_ELEMENT === 1

function decimal(value: unknown, scale: number): unknown {
  if (isBytes(value) && value.length > 0) return decimalOfBytes(value, scale)
  // parquetjs takes text that is padded with zeros, which Marquet's writer refuses.
  if (typeof value === 'string') return value.replace(/^([+-]?)0+(?=\d)/, '$1')
  return typeof value === 'bigint' ? String(value) : value
}

/** Undefined for what is no `Date`. It avoids `instanceof`, which fails for one from another realm, as under Jest. */
function millisOf(value: unknown): number | undefined {
  const millis = typeof (value as Date).getTime === 'function' ? (value as Date).getTime() : undefined
  if (Number.isNaN(millis)) throw misfit(value, 'a valid Date')
  return millis
}

function date(value: unknown): unknown {
  const millis = millisOf(value)
  if (millis !== undefined) return Math.floor(millis / MILLIS_PER_DAY)
  const days = integer(value)
  return typeof days === 'bigint' ? Number(days) : days
}

function timestamp(value: unknown, unit: TimeUnit): unknown {
  const millis = millisOf(value)
  if (unit === 'MILLIS') return millis ?? integer(value)
  if (millis !== undefined) return BigInt(millis) * 1000n
  return Number.isSafeInteger(value) ? BigInt(value as number) : integer(value)
}

/** A field from `createTimeField` takes `{ value, unit }`. */
function time(given: unknown, unit: TimeUnit): unknown {
  const { value, unit: givenUnit = unit } = given as { value?: unknown; unit?: TimeUnit }
  if (value === undefined) return integer(given)
  const [from, to] = [UNITS_PER_SECOND[givenUnit], UNITS_PER_SECOND[unit]]
  return from > to ? Number(value) / (from / to) : Number(value) * (to / from)
}

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** Many times as fast as a regular expression. Every runtime has it, but not the compiler's library. */
const isWellFormed = (text: string): boolean => (text as string & { isWellFormed(): boolean }).isWellFormed()

function text(value: unknown): string {
  if (typeof value === 'string' && isWellFormed(value)) return value
  try {
    return decoder.decode(value as Uint8Array)
  } catch {
    throw misfit(value, 'Unicode text, or its UTF-8')
  }
}

function binary(value: unknown, length: number | undefined): Uint8Array {
  if (!isBytes(value) && typeof value !== 'string') throw misfit(value, 'a Buffer or text')
  const bytes = isBytes(value) ? new Uint8Array(value) : encoder.encode(text(value))
  if (length === undefined || bytes.length === length) return bytes
  throw new InvalidArgumentError(`the value must have ${length} bytes, not ${bytes.length}`)
}

function serialized(format: string, serialize: (value: object) => unknown): Accept {
  return value => {
    let encoded: unknown
    try {
      encoded = serialize(value as object)
    } catch (cause) {
      throw new InvalidArgumentError(`the value has no ${format}: ${messageOf(cause)}`, { cause })
    }
    if (encoded === undefined) throw misfit(value, `something that ${format} can hold`)
    return encoded
  }
}

function unannotated({ type, typeLength }: SchemaNode['element']): Accept {
  if (type === 'BOOLEAN') return boolean
  if (type === 'INT32') return integer
  if (type === 'INT64') return long
  if (type === 'FLOAT') return float
  if (type === 'DOUBLE') return double
  return value => binary(value, typeLength)
}

function translatorOf({ logicalType: logical, element }: SchemaNode, bson: Bson | undefined): Accept {
  switch (logical?.type) {
    case 'STRING':
      return text
    case 'JSON':
      return serialized('JSON', JSON.stringify)
    case 'BSON':
      return serialized('BSON', document => new Uint8Array((bson as Bson).serialize(document)))
    case 'INTEGER':
      return logical.bitWidth === 64 ? long : integer
    case 'DECIMAL':
      return value => decimal(value, logical.scale)
    case 'DATE':
      return date
    case 'TIME':
      return value => time(value, logical.unit)
    case 'TIMESTAMP':
      return value => timestamp(value, logical.unit)
    case 'INTERVAL':
      return value => value
    default:
      return unannotated(element)
  }
}

export const leafAcceptor = (leaf: SchemaNode, bson: Bson | undefined): Accept =>
  checkedFor(leaf, translatorOf(leaf, bson))
