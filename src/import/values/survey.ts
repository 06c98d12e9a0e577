// What a column's values have shown of its type.

import type { ImportOptions } from '../options.js'
import { type ColumnType, keyOf } from './column-type.js'
import { type Clock, clockOf, hasIsoForm, momentOf } from './moments.js'
import { NumberRange } from './number-range.js'
import { type DecimalMark, isCode, numeralOf, unusualNumeralOf, withoutCurrency } from './numerals.js'
import { type Cursor, type Sighting, sighting } from './sighting.js'
import { formOf, momentForm, NO_FORM } from './usual.js'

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

interface Tally {
  count: number
  readonly first: Sighting
}

const NOT_FINITE = ['NaN', 'Infinity', '-Infinity']
const TWO_INTEGERS = /^-?\d+,\d+$/
/** Past this, a column that is mostly text is looked at no further. */
const ENOUGH_TEXT = 100
/** Dates recur, so those of unusual spellings are remembered. A longer text would keep its whole window in memory. */
export const MAX_KNOWN_DAYS = 4096
export const MAX_KNOWN_LENGTH = 12
/** Days since 1970 that 64 bits of nanoseconds reach, in any zone. */
const NANOS_DAYS = 106_750

export const booleanOf = (text: string): boolean | undefined =>
  text[0] > '9' && /^(true|false)$/i.test(text) ? text.length === 4 : undefined

export class Survey {
  readonly path: readonly string[]
  readonly given: ColumnType | undefined
  /** Of the values that have been looked at. */
  count = 0
  readonly families = new Map<Family, Tally>()
  /** The first number or boolean that JSON has as such. */
  literal: Sighting | undefined

  readonly marks = new Readings<DecimalMark>()
  readonly ranges = { '.': new NumberRange(), ',': new NumberRange() }
  /** The first such as 1.234 in JSON or between commas, where it is a fraction unless something speaks against that. */
  presumedFraction: Sighting | undefined
  /** The first such as "1,2" between commas, where it may as well be a list. */
  possibleList: Sighting | undefined
  hasPlainNumber = false
  /** The first such as `(5)` or `5-`, which may as well be a footnote or the start of a range. */
  accountants: Sighting | undefined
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
  /** The forms and dates that have been looked at in this file. More of them need only be counted. */
  readonly #forms = new Map<number | string, Tally>()
  #formsCursor: Cursor | undefined

  constructor(path: readonly string[], options: ImportOptions) {
    this.path = path
    this.given = options.types?.get(keyOf(path)) ?? options.types?.get('*')
    this.#options = options
    this.#isText = this.given?.kind === 'string' || this.given?.kind === 'json'
  }

  /** Text that may stand for any type. Spaces around it mean nothing. */
  addCell(cell: string, cursor: Cursor): void {
    if (this.#isText) {
      if (this.count === 0 && cell.trim() !== '') this.count++
      return
    }
    const form = formOf(cell) || this.#asKnownDay(cell)
    if (this.#countKnown(form, cursor)) return
    const text = cell.trim()
    if (text === '') return
    this.#tally(this.#cellFamily(this.given ? withoutCurrency(text) : text, cursor), text, cursor, form)
  }

  /** A JSON string. Unless the type is given, it is a number only where JSON has no other way, and a date only in ISO form. */
  addString(text: string, cursor: Cursor): void {
    if (this.#isText) this.count++
    else if (this.given || NOT_FINITE.includes(text)) this.addCell(text, cursor)
    else {
      const form = momentForm(text)
      if (this.#countKnown(form, cursor)) return
      const family = hasIsoForm(text) ? this.#timeFamily(text, cursor) : undefined
      this.#tally(family ?? 'text', text, cursor, form)
    }
  }

  addLiteral(family: 'number' | 'boolean', text: string, cursor: Cursor): void {
    // A literal shows less than a string with the same text.
    const form = -formOf(text) | 0
    if (this.#countKnown(form, cursor)) return
    this.literal ??= sighting(text, cursor)
    this.#tally(family, text, cursor, form)
    if (family === 'boolean') return
    this.hasPlainNumber = true
    this.ranges[this.#options.decimalMark ?? '.'].add(text, cursor)
  }

  #asKnownDay(text: string): number | string {
    return this.zoneless && text.length <= MAX_KNOWN_LENGTH ? text : NO_FORM
  }

  #countKnown(form: number | string, cursor: Cursor): boolean {
    if (cursor !== this.#formsCursor) {
      this.#formsCursor = cursor
      this.#forms.clear()
    }
    const tally = this.#forms.get(form)
    if (!tally) return false
    tally.count++
    this.count++
    return true
  }

  #tally(family: Family, text: string, cursor: Cursor, form: number | string): void {
    this.count++
    const tally = this.families.get(family) ?? { count: 0, first: sighting(text, cursor) }
    if (tally.count++ === 0) this.families.set(family, tally)
    if (family === 'text') this.#isText ||= tally.count > ENOUGH_TEXT && 2 * tally.count > this.count
    else if (form !== NO_FORM && this.#forms.size < MAX_KNOWN_DAYS) this.#forms.set(form, tally)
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
    if (/\d/.test(text)) this.accountants ??= sighting(text, cursor)
    return isCode(text) ? 'code' : 'number'
  }

  #addNumber(text: string, parse: typeof numeralOf, cursor: Cursor): boolean {
    const { decimalMark } = this.#options
    const point = decimalMark === ',' ? undefined : parse(text, '.')
    const comma = decimalMark === '.' ? undefined : parse(text, ',')
    if (point === undefined && comma === undefined) return false
    if (point !== undefined) this.ranges['.'].add(point, cursor)
    if (comma !== undefined) this.ranges[','].add(comma, cursor)
    const { delimiter } = cursor
    if (point === undefined && delimiter === ',' && !this.given && TWO_INTEGERS.test(text))
      this.possibleList ??= sighting(text, cursor)
    else if (point === undefined) {
      this.marks.prove(',', text, cursor)
      // Semicolons are the delimiter of the countries that write a thousand as 1.000.
      this.hasCommaHabit ||= delimiter === ';' || text.includes(',')
    } else if (comma === undefined) this.marks.prove('.', text, cursor)
    else if (point !== comma) {
      if ((delimiter ?? ',') !== ',' || text.includes(',')) this.marks.ambiguous ??= sighting(text, cursor)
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
