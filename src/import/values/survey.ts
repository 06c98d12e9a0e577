// What a column's values have shown of its type.

import type { ImportOptions } from '../options.js'
import { type ColumnType, keyOf } from './column-type.js'
import { type Clock, clockOf, momentOf } from './moments.js'
import { NumberRange } from './number-range.js'
import { type DecimalMark, isCode, numeralOf, unusualNumeralOf, withoutCurrency } from './numerals.js'
import { type Cursor, type Sighting, sighting } from './sighting.js'

/** A code is digits that must stay text. */
export type Family = 'boolean' | 'number' | 'date' | 'time' | 'code' | 'text'

/** Which of two ways to read a column its values allow. */
export class Readings<Way extends string> {
  /** For each way, the first value that can be read in no other. */
  readonly proofs = new Map<Way, Sighting>()
  /** The first value that means something else each way. */
  ambiguous: Sighting | undefined

  prove(way: Way, text: string, cursor: Cursor): void {
    if (!this.proofs.has(way)) this.proofs.set(way, sighting(text, cursor))
  }
}

const NOT_FINITE = ['NaN', 'Infinity', '-Infinity']
/** Past this, a column that is mostly text is looked at no further. */
const ENOUGH_TEXT = 100
/** Days since 1970 that 64 bits of nanoseconds reach, in any zone. */
const NANOS_DAYS = 106_750

export const booleanOf = (text: string): boolean | undefined =>
  text[0] > '9' && /^(true|false)$/i.test(text) ? text.length === 4 : undefined

export class Survey {
  readonly path: readonly string[]
  readonly given: ColumnType | undefined
  count = 0
  readonly families = new Map<Family, { count: number; readonly first: Sighting }>()
  /** The first number or boolean that JSON has as such. */
  literal: Sighting | undefined

  readonly marks = new Readings<DecimalMark>()
  readonly ranges = { '.': new NumberRange(), ',': new NumberRange() }
  /** The first such as 1.234 in a file where that is taken for a fraction, unless something speaks against it. */
  presumedFraction: Sighting | undefined
  hasPlainNumber = false
  /** Whether a value, or the delimiter, shows the habits of a country with a decimal comma. */
  hasCommaHabit = false

  readonly orders = new Readings<'dmy' | 'mdy'>()
  shortYear: Sighting | undefined
  zoned: Sighting | undefined
  zoneless: Sighting | undefined
  hasClock = false
  /** The first that is finer than microseconds. */
  nanos: Sighting | undefined
  exceedsNanos = false

  readonly #options: ImportOptions
  #isText: boolean

  constructor(path: readonly string[], options: ImportOptions) {
    this.path = path
    this.given = options.types?.get(keyOf(path)) ?? options.types?.get('*')
    this.#options = options
    this.#isText = this.given?.kind === 'string' || this.given?.kind === 'json'
  }

  /** Text that may stand for any type. Spaces around it mean nothing. */
  addCell(cell: string, cursor: Cursor): void {
    const text = cell.trim()
    if (text === '') return
    if (this.#isText) this.count++
    else this.#tally(this.#cellFamily(this.given ? withoutCurrency(text) : text, cursor), text, cursor)
  }

  /** A JSON string. It stands for a number only where JSON has no other way, or where the type is given. */
  addString(text: string, cursor: Cursor): void {
    if (this.given || NOT_FINITE.includes(text)) this.addCell(text, cursor)
    else if (this.#isText) this.count++
    else this.#tally(this.#timeFamily(text, cursor) ?? 'text', text, cursor)
  }

  addLiteral(family: 'number' | 'boolean', text: string, cursor: Cursor): void {
    this.literal ??= sighting(text, cursor)
    this.#tally(family, text, cursor)
    if (family === 'boolean') return
    this.hasPlainNumber = true
    this.ranges[this.#options.decimalMark ?? '.'].add(text, cursor)
  }

  #tally(family: Family, text: string, cursor: Cursor): void {
    this.count++
    const seen = this.families.get(family)
    if (!seen) this.families.set(family, { count: 1, first: sighting(text, cursor) })
    else if (++seen.count > ENOUGH_TEXT && family === 'text' && 2 * seen.count > this.count) this.#isText = true
  }

  #cellFamily(text: string, cursor: Cursor): Family {
    // No text is of two families, so the order is only a matter of speed.
    const time = this.zoned || this.zoneless ? this.#timeFamily(text, cursor) : undefined
    if (time) return time
    if (booleanOf(text) !== undefined) return 'boolean'
    if (this.#addNumber(text, numeralOf, cursor)) {
      this.hasPlainNumber = true
      return isCode(text) ? 'code' : 'number'
    }
    const family = this.#timeFamily(text, cursor)
    if (family || !this.#addNumber(text, unusualNumeralOf, cursor)) return family ?? 'text'
    return isCode(text) ? 'code' : 'number'
  }

  #addNumber(text: string, parse: typeof numeralOf, cursor: Cursor): boolean {
    const { decimalMark } = this.#options
    const point = decimalMark === ',' ? undefined : parse(text, '.')
    const comma = decimalMark === '.' ? undefined : parse(text, ',')
    if (point === undefined && comma === undefined) return false
    if (point !== undefined) this.ranges['.'].add(point, cursor)
    if (comma !== undefined) this.ranges[','].add(comma, cursor)
    if (point === undefined) {
      this.marks.prove(',', text, cursor)
      this.hasCommaHabit ||= cursor.mayGroupWithPoints || text.includes(',')
    } else if (comma === undefined) this.marks.prove('.', text, cursor)
    else if (point !== comma) {
      if (cursor.mayGroupWithPoints || text.includes(',')) this.marks.ambiguous ??= sighting(text, cursor)
      else this.presumedFraction ??= sighting(text, cursor)
    }
    return true
  }

  #timeFamily(text: string, cursor: Cursor): Family | undefined {
    const moment = momentOf(text, this.#options.dateOrder)
    const clock = moment ? moment.clock : clockOf(text)
    if (clock) this.#addClock(clock, text, cursor)
    // 12:30 may as well be minutes and seconds, or a score.
    if (!moment) return clock?.offset === undefined && clock?.hasSeconds ? 'time' : undefined
    const { dmy, mdy, hasShortYear } = moment.day
    if (dmy === undefined || mdy === undefined) this.orders.prove(dmy === undefined ? 'mdy' : 'dmy', text, cursor)
    else if (dmy !== mdy) this.orders.ambiguous ??= sighting(text, cursor)
    if (hasShortYear) this.shortYear ??= sighting(text, cursor)
    if (clock?.offset === undefined) this.zoneless ??= sighting(text, cursor)
    else this.zoned ??= sighting(text, cursor)
    this.exceedsNanos ||= Math.abs(dmy ?? mdy ?? 0) >= NANOS_DAYS
    return 'date'
  }

  #addClock({ nanos }: Clock, text: string, cursor: Cursor): void {
    this.hasClock = true
    if (nanos % 1000 !== 0) this.nanos ??= sighting(text, cursor)
  }
}
