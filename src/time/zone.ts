import { SECONDS_PER_DAY } from './calendar.js'

/** Rules are constant long before the year 1000, and `Date` ends long after the year 200,000. */
const EARLIEST_SECONDS = -3e10
const LATEST_SECONDS = 8e12
const MAX_CACHED_DAYS = 100_000

/** `Z`, `+02:00`, `-0800` or `GMT+5`: the forms that Java gives to fixed offsets, and that `Intl` prints. */
const FIXED_OFFSET = /^(?:Z|(?:GMT|UTC?)?(?:([+\-−])([01]?\d):?([0-5]\d)?:?([0-5]\d)?)?)$/

function parseOffset(text: string): number | undefined {
  const match = text === '' ? null : FIXED_OFFSET.exec(text)
  if (!match) return undefined
  const [, sign = '+', hours = 0, minutes = 0, seconds = 0] = match
  return (sign === '+' ? 1 : -1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
}

/** A time zone. Times are seconds since 1970; offsets are seconds ahead of UTC. */
export class Zone {
  readonly #lookUp: (seconds: number) => number
  /** Asking `Intl` takes microseconds. */
  readonly #offsetsAtMidnight = new Map<number, number>()

  private constructor(lookUp: (seconds: number) => number) {
    this.#lookUp = lookUp
  }

  /** Undefined for a name that the runtime does not know. */
  static named(name: string): Zone | undefined {
    const fixed = parseOffset(name)
    if (fixed !== undefined) return new Zone(() => fixed)
    let format: Intl.DateTimeFormat
    try {
      format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' })
    } catch {
      return undefined
    }
    return new Zone(seconds => {
      const text = format.format(Math.min(Math.max(seconds, EARLIEST_SECONDS), LATEST_SECONDS) * 1000)
      return parseOffset(text.slice(text.indexOf('GMT'))) as number
    })
  }

  offsetAt(instant: number): number {
    const day = Math.floor(instant / SECONDS_PER_DAY)
    const offset = this.#offsetAtMidnight(day)
    return offset === this.#offsetAtMidnight(day + 1) ? offset : this.#lookUp(instant)
  }

  /** As `java.time` does, this takes the first of a repeated hour, and moves a skipped one forward. */
  instantOf(wallClock: number): number {
    const before = this.offsetAt(wallClock - SECONDS_PER_DAY)
    const after = this.offsetAt(wallClock + SECONDS_PER_DAY)
    const hasChanged = before !== after && this.offsetAt(wallClock - before) !== before
    return wallClock - (hasChanged && this.offsetAt(wallClock - after) === after ? after : before)
  }

  /** `instantOf` for the values of an INT96 vector, in which each has a word of nanoseconds and then one of seconds. */
  int96Instants(words: BigInt64Array): BigInt64Array {
    return words.map((word, i) => (i % 2 === 1 ? BigInt(this.instantOf(Number(word))) : word))
  }

  #offsetAtMidnight(day: number): number {
    let offset = this.#offsetsAtMidnight.get(day)
    if (offset === undefined) {
      if (this.#offsetsAtMidnight.size >= MAX_CACHED_DAYS) this.#offsetsAtMidnight.clear()
      offset = this.#lookUp(day * SECONDS_PER_DAY)
      this.#offsetsAtMidnight.set(day, offset)
    }
    return offset
  }
}
