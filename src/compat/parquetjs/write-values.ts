// The values that parquetjs takes, as those that Marquet's writer does. Each is checked here, since a bad row must fail
// its own `appendRow` and leave the writer in use; and copied, since the caller may change it once that has returned.

import { InvalidArgumentError, messageOf } from '../../base/errors.js'
import { NUMERAL, parseNumeral } from '../../expr/exact-text.js'
import { signedBigEndian } from '../../expr/stored-keys.js'
import { decimalWords, UNITS_PER_SECOND } from '../../schema/field.js'
import type { TimeUnit } from '../../schema/parquet-types.js'
import type { SchemaNode } from '../../schema/schema-tree.js'
import { SECONDS_PER_DAY } from '../../time/calendar.js'
import { formatDecimal } from '../../vector/numbers.js'
import { isRecord, misfit } from '../../write/values/misfit.js'
import { decimalStore, floatStore, integerStore } from '../../write/values/numbers.js'
import { type Store, scaled } from '../../write/values/store.js'
import { dateStore, storeInterval, timeStore, timestampStore } from '../../write/values/times.js'
import type { Bson } from './peers.js'

/** Takes neither null nor undefined. */
export type Accept = (value: unknown) => unknown

/** Tries the translated value on the writer's own store, into memory that nothing reads. */
function checkedBy(store: Store, translate: Accept, words = 2): Accept {
  const scratch = new DataView(new ArrayBuffer(8 * words))
  return given => {
    const value = translate(given)
    store(scratch, 0, value)
    return value
  }
}

/** parquetjs takes any number as text too. */
function integer(value: unknown): unknown {
  const exact = typeof value === 'string' && parseNumeral(value)
  return (exact ? scaled(exact, 0) : undefined) ?? value
}

const long = (value: unknown): unknown => millisOf(value) ?? integer(value)

function double(value: unknown): unknown {
  if (value === 'Infinity' || value === '-Infinity') return Number(value)
  return typeof value === 'string' && NUMERAL.test(value) && Number.isFinite(Number(value)) ? Number(value) : value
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
  if (isBytes(value) && value.length > 0) return formatDecimal(signedBigEndian(new Uint8Array(value)), scale)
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
  if (millis !== undefined) return Math.floor(millis / (1000 * SECONDS_PER_DAY))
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

const interval: Accept = value => (isRecord(value) ? { ...value } : value)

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
  if (type === 'INT32') return checkedBy(integerStore(32, true), integer)
  if (type === 'INT64') return checkedBy(integerStore(64, true), long)
  if (type === 'FLOAT') return checkedBy(floatStore(32), float)
  if (type === 'DOUBLE') return checkedBy(floatStore(64), double)
  return value => binary(value, typeLength)
}

export function leafAcceptor({ logicalType: logical, element }: SchemaNode, bson: Bson | undefined): Accept {
  switch (logical?.type) {
    case 'STRING':
      return text
    case 'JSON':
      return serialized('JSON', JSON.stringify)
    case 'BSON':
      return serialized('BSON', document => new Uint8Array((bson as Bson).serialize(document)))
    case 'INTEGER':
      return checkedBy(integerStore(logical.bitWidth, logical.isSigned), logical.bitWidth === 64 ? long : integer)
    case 'DECIMAL': {
      const { precision, scale } = logical
      return checkedBy(decimalStore(precision, scale), value => decimal(value, scale), decimalWords(precision))
    }
    case 'DATE':
      return checkedBy(dateStore(), date)
    case 'TIME':
      return checkedBy(timeStore(logical.unit), value => time(value, logical.unit))
    case 'TIMESTAMP':
      return checkedBy(timestampStore(logical.unit, true), value => timestamp(value, logical.unit))
    case 'INTERVAL':
      return checkedBy(storeInterval, interval)
    default:
      return unannotated(element)
  }
}
