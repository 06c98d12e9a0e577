import { type ColumnType, DOUBLE, INT64, MAX_PRECISION } from './column-type.js'
import { digitsOf, isFiniteNumeral, pointOf, SAFE_LENGTH, spellsDouble, survivesAsDouble } from './numerals.js'
import { type Cursor, type Sighting, sighting } from './sighting.js'

const INT64_DIGITS = 19

/** What it takes to hold some numbers exactly. */
export class NumberRange {
  /** The first that rules out the usual types. */
  longest: Sighting | undefined
  #wholeDigits = 0
  #scale = 0
  #isIntegral = true
  #fitsInt64 = true
  #fitsDouble = true
  #spellsDoubles = true

  add(numeral: string, cursor: Cursor): void {
    const point = pointOf(numeral)
    if (point < 0) this.#addUnusual(numeral)
    else {
      const wholeDigits = numeral[0] === '-' ? point - 1 : point
      this.#wholeDigits = Math.max(this.#wholeDigits, wholeDigits)
      this.#scale = Math.max(this.#scale, numeral.length - point - 1)
      if (point < numeral.length || numeral === '-0') this.#isIntegral = false
      else if (wholeDigits >= INT64_DIGITS && this.#fitsInt64)
        this.#fitsInt64 = wholeDigits === INT64_DIGITS && BigInt.asIntN(64, BigInt(numeral)) === BigInt(numeral)
      if (numeral.length <= SAFE_LENGTH) return
    }
    this.#fitsDouble &&= survivesAsDouble(numeral)
    if (!this.#fitsDouble) this.#spellsDoubles &&= spellsDouble(numeral)
    if (!this.#fitsDouble || !this.#fitsInt64) this.longest ??= sighting(numeral, cursor)
  }

  /** Undefined if no type holds them all. */
  get type(): ColumnType | undefined {
    if (this.#isIntegral ? this.#fitsInt64 : this.#fitsDouble) return this.#isIntegral ? INT64 : DOUBLE
    if (this.#wholeDigits + this.#scale > MAX_PRECISION)
      return this.#spellsDoubles && !this.#isIntegral ? DOUBLE : undefined
    return { kind: 'decimal', precision: MAX_PRECISION, scale: this.#scale }
  }

  #addUnusual(numeral: string): void {
    this.#isIntegral = false
    const { digits, exponent } = isFiniteNumeral(numeral) ? digitsOf(numeral) : { digits: '', exponent: Infinity }
    this.#wholeDigits = Math.max(this.#wholeDigits, digits.length + exponent)
    this.#scale = Math.max(this.#scale, -exponent)
  }
}
