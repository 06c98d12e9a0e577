// Predicates and Iceberg's defaults hold values that JSON lacks. Each is written as an object whose one key names its type.

import { fromBase64, toBase64 } from '../../base/bytes.js'
import { isTimestamp, Timestamp } from '../../time/timestamp.js'

const mapMembers = (value: object, change: (member: unknown) => unknown): unknown =>
  Array.isArray(value)
    ? value.map(change)
    : Object.fromEntries(Object.entries(value).map(([key, member]) => [key, change(member)]))

export function toJsonSafe(value: unknown): unknown {
  if (typeof value === 'bigint') return { bigint: String(value) }
  if (Object.is(value, -0)) return { float: '-0' }
  if (typeof value === 'number' && !Number.isFinite(value)) return { float: String(value) }
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof Uint8Array) return { bytes: toBase64(value) }
  if (value instanceof Date) return { date: value.getTime() }
  return isTimestamp(value) ? { timestamp: [value.epochSeconds, value.nanos] } : mapMembers(value, toJsonSafe)
}

export function fromJsonSafe(json: unknown): unknown {
  if (typeof json !== 'object' || json === null) return json
  if ('bigint' in json) return BigInt(json.bigint as string)
  if ('float' in json) return Number(json.float)
  if ('bytes' in json) return fromBase64(json.bytes as string)
  if ('date' in json) return new Date(json.date as number)
  return 'timestamp' in json ? new Timestamp(...(json.timestamp as [number, number])) : mapMembers(json, fromJsonSafe)
}
