import { checkMethods, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { type FractionDigits, formatTimestamp } from './iso.js'

const MAX_DATE_MILLIS = 8.64e15

export function dateFromMillis(millis: number, describe: () => string): Date {
  if (Math.abs(millis) <= MAX_DATE_MILLIS) return new Date(millis)
  throw new InvalidArgumentError(`${describe()} is outside the range of a Date`)
}

/** A TIMESTAMP or INT96 value, to the nanosecond and over its whole range. Immutable. */
export class Timestamp {
  /** Whole seconds since 1970-01-01T00:00:00, rounded down. */
  readonly epochSeconds: number
  /** From 0 to 999,999,999. Past 2^53 seconds, where numbers are even, it also holds the odd second. */
  readonly nanos: number
  /** False for a wall-clock time in no particular zone. */
  readonly isUtc: boolean
  readonly #digits: FractionDigits

  static {
    checkMethods(Timestamp)
  }

  /** @param fractionDigits How many digits of the second `toString()` shows. */
  constructor(epochSeconds: number, nanos = 0, isUtc = true, fractionDigits: FractionDigits = 9) {
    refuseSurplus('Timestamp', arguments, 4)
    const nanosLimit = Math.abs(epochSeconds) <= Number.MAX_SAFE_INTEGER ? 1e9 : 2e9
    if (!Number.isInteger(epochSeconds) || !Number.isInteger(nanos) || nanos < 0 || nanos >= nanosLimit) {
      throw new InvalidArgumentError(
        `a Timestamp takes whole seconds and 0 to 999999999 nanos, not ${epochSeconds} and ${nanos}`,
      )
    }
    this.epochSeconds = epochSeconds
    this.nanos = nanos
    this.isUtc = isUtc
    this.#digits = fractionDigits
    Object.freeze(this)
  }

  /** Rounds down to the millisecond, and takes a wall-clock time as UTC. Throws outside the range of a `Date`. */
  toDate(): Date {
    return dateFromMillis(this.valueOf(), () => this.toString())
  }

  /** Whole milliseconds since 1970, rounded down, so that `<` and `new Date(timestamp)` work. */
  valueOf(): number {
    return this.epochSeconds * 1000 + Math.floor(this.nanos / 1e6)
  }

  /** ISO 8601, with as many fraction digits as the column's unit has. */
  toString(): string {
    return formatTimestamp(this.epochSeconds, this.nanos, this.#digits, this.isUtc)
  }

  /** The same as `toString()`. */
  toJSON(): string {
    return this.toString()
  }
}

/** True also of one that has lost its class, as it does on its way to another thread. */
export function isTimestamp(value: unknown): value is Timestamp {
  const { epochSeconds, nanos } = (value ?? {}) as Partial<Timestamp>
  return Number.isInteger(epochSeconds) && Number.isInteger(nanos)
}

export function asTimestamp(value: { readonly epochSeconds: number; readonly nanos: number }): Timestamp {
  return value instanceof Timestamp ? value : new Timestamp(value.epochSeconds, value.nanos)
}
