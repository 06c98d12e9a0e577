import { showArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { Timestamp } from '../../time/timestamp.js'

const MAX_SHOWN = 60

export const REQUIRED_BUT_NULL = 'it is required, and has no value'

/** An object whose own properties are its contents, unlike a Map, a Date or a Promise. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  if (Object.getPrototypeOf(value) === Object.prototype) return true
  return Object.prototype.toString.call(value) === '[object Object]'
}

export function describeValue(value: unknown): string {
  if (typeof value === 'string' && value.length > MAX_SHOWN) return `${JSON.stringify(value.slice(0, MAX_SHOWN))}…`
  if (value instanceof Date) return `the Date ${value.toJSON() ?? 'that is invalid'}`
  if (value instanceof Timestamp) return `the Timestamp ${value}`
  if (value instanceof Uint8Array) return `${value.length} bytes`
  if (typeof value !== 'object' || value === null || isRecord(value) || Array.isArray(value)) return showArgument(value)
  return `a ${Object.prototype.toString.call(value).slice('[object '.length, -1)}`
}

/** `wanted` completes "… is not". */
export function misfit(value: unknown, wanted: string): InvalidArgumentError {
  return new InvalidArgumentError(`${describeValue(value)} is not ${wanted}`)
}

/** The same error, with its row counted another way. */
export function renumbered(error: unknown, renumber: (row: number) => number): unknown {
  if (!(error instanceof InvalidArgumentError) || error.place.row === undefined) return error
  return new InvalidArgumentError(error.reason, { ...error.place, row: renumber(error.place.row) })
}
