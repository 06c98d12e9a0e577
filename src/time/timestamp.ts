import { checkMethods, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { type FractionDigits, formatTimestamp } from './iso.js'

const MAX_DATE_MILLIS = 8.64e15

export function dateFromMillis(millis: number, describe: () => string): Date {
  if (Math.abs(millis) <= MAX_DATE_MILLIS) return new Date(millis)
  throw new InvalidArgumentError(`${describe()} is outside the range of a Date`)
}

declare global {
  interface DateConstructor {
    /** A `Date` can be made from a Marquet `Timestamp` too, and is then the same as its `toDate()`. */
    new (value: number | string | Date | Timestamp): Date
  }
}

/**
 * The value of a TIMESTAMP or INT96 column. Unlike a `Date`, it is immutable, keeps nanoseconds, and holds any year.
 *
 * `new Date(timestamp)` is the same as {@link Timestamp.toDate}, and `<`, `>` and `-` work on whole milliseconds.
 * `String(timestamp)` and a template give {@link Timestamp.toString}. JavaScript gives `'' + timestamp` the very text that it
 * gives `new Date`, so that text always ends in `Z`, and asking for it throws outside the range of a `Date`.
 */
export class Timestamp {
  /** Whole seconds since 1970-01-01T00:00:00, rounded down. */
  readonly epochSeconds: number
  /** The fraction of the second, from 0 to 999,999,999. Past 2^53 seconds, where every number is even, it also holds the odd second. */
  readonly nanos: number
  /** True for an instant, and false for a wall-clock time in no particular zone. */
  readonly isUtc: boolean
  readonly #digits: FractionDigits

  static {
    checkMethods(Timestamp)
  }

  /** Makes a timestamp to write or to filter by. `fractionDigits` is how many digits of the second `toString()` shows. */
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

  /**
   * The time as a `Date`, rounded down to the millisecond. A wall-clock time is taken as UTC. Throws outside the range of a
   * `Date`, which is about 273,000 years either side of 1970.
   */
  toDate(): Date {
    return dateFromMillis(this.valueOf(), () => this.toString())
  }

  /** Whole milliseconds since 1970, rounded down, so that `<` and `-` work. */
  valueOf(): number {
    return this.epochSeconds * 1000 + Math.floor(this.nanos / 1e6)
  }

  /** The time in ISO 8601, with as many fraction digits as the column's unit has. A wall-clock time has no `Z`. */
  toString(): string {
    return formatTimestamp(this.epochSeconds, this.nanos, this.#digits, this.isUtc)
  }

  /** The same as `toString()`. */
  toJSON(): string {
    return this.toString()
  }

  /** @internal `+` and `new Date` both give the default hint, so its text must parse to this instant in every time zone. */
  [Symbol.toPrimitive](hint: string): string | number {
    if (hint === 'number') return this.valueOf()
    if (hint === 'string') return this.toString()
    const text = formatTimestamp(this.epochSeconds, this.nanos, this.#digits, true)
    // An engine may round the digits past the millisecond as it likes.
    return Date.parse(text) === this.valueOf() ? text : this.toDate().toISOString()
  }

  /** @internal A browser's console takes no hook, but lists getters. */
  get iso(): string {
    return this.toString()
  }

  /** @internal What `console.log` shows in Node, Bun and Deno. */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `Timestamp ${this.iso}`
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
