// Numbers as people write them. A numeral is one in JavaScript's own spelling, with all its digits.

export type DecimalMark = '.' | ','

const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const NINE = 0x39

/** A double keeps any 15 digits. */
export const SAFE_LENGTH = 15
/** On long text, a pattern is quicker than a loop. */
const LONG_PLAIN = /^(-?\d+)(?:\.\d+)?$/

/** Where a plain number's whole part ends, or -1. A plain number, as nearly all are, is digits with at most a minus and a point. */
export function pointOf(text: string): number {
  if (text.length > SAFE_LENGTH) return LONG_PLAIN.exec(text)?.[1].length ?? -1
  const start = text.charCodeAt(0) === MINUS ? 1 : 0
  let point = text.length
  for (let i = start; i < text.length; i++) {
    const code = text.charCodeAt(i)
    if (code === POINT && point === text.length && i < text.length - 1) point = i
    else if (code < ZERO || code > NINE) return -1
  }
  return point > start ? point : -1
}

function grammar(mark: string, separator: string): RegExp {
  const thousands = `[1-9]\\d{0,2}(?:[${separator} \u00a0\u202f\u2009'’]\\d{3})+`
  const lakhs = mark === '.' ? '|[1-9]\\d?(?:,\\d\\d)+,\\d{3}' : ''
  return new RegExp(`^([-+−]?)(\\d*|${thousands}${lakhs})(?:[${mark}](\\d+))?([eE][-+]?\\d{1,4})?$`)
}

const GRAMMARS = { '.': grammar('.', ','), ',': grammar(',', '.') }
const NOT_FINITE = /^([-+]?)(?:inf|infinity|(nan))$/i
/** Negative numbers as accountants write them: `(12)` and `12-`. */
const NEGATIVE = /^\((\d.*)\)$|^(\d.*)-$/

export function numeralOf(text: string, mark: DecimalMark): string | undefined {
  const point = pointOf(text)
  if (point === text.length || (point > 0 && mark === '.')) return text
  if (point > 0 && text.length - point - 1 !== 3) return undefined
  const match = GRAMMARS[mark].exec(text)
  if (!match) return undefined
  const [, sign, whole, fraction, exponent = ''] = match
  if (!whole && !fraction) return undefined
  const minus = sign === '' || sign === '+' ? '' : '-'
  return `${minus}${whole.replace(/\D/g, '') || '0'}${fraction ? `.${fraction}` : ''}${exponent}`
}

/** Spellings that are numbers only in the company of plainer ones: `NaN`, `inf`, `(5)` and `5-`. */
export function unusualNumeralOf(text: string, mark: DecimalMark): string | undefined {
  const special = NOT_FINITE.exec(text)
  if (special) return special[2] ? 'NaN' : `${special[1] === '-' ? '-' : ''}Infinity`
  const negative = NEGATIVE.exec(text)
  const magnitude = negative ? numeralOf(negative[1] ?? negative[2], mark) : undefined
  return magnitude && `-${magnitude}`
}

/** Strips a currency sign. That loses the currency, so it is done only where the user has given the column's type. */
export const withoutCurrency = (text: string): string => text.replace(/^([-+−(]?)\p{Sc}\s*|\s?\p{Sc}$/u, '$1')

/** A postcode or a telephone number would lose its zeros or its plus. */
export const isCode = (text: string): boolean => /^[-+−(]?0\d|^\+[\d ]{7,}$/.test(text)

export const isFiniteNumeral = (numeral: string): boolean => numeral !== 'NaN' && !numeral.endsWith('Infinity')

/** A finite numeral's magnitude, as `digits` times ten to the `exponent`. No zero starts or ends the digits. */
export function digitsOf(numeral: string): { digits: string; exponent: number } {
  const [mantissa, power = '0'] = numeral.split(/e/i)
  const [whole, fraction = ''] = mantissa.split('.')
  const padded = (whole + fraction).replace(/^-?0*/, '')
  let end = padded.length
  while (padded[end - 1] === '0') end--
  return { digits: padded.slice(0, end), exponent: end && Number(power) - fraction.length + padded.length - end }
}

function isSameNumber(numeral: string, other: string): boolean {
  if (!isFiniteNumeral(other)) return false
  const [a, b] = [digitsOf(numeral), digitsOf(other)]
  return a.digits === b.digits && a.exponent === b.exponent
}

/** Whether the nearest double is printed as the same number. */
export function survivesAsDouble(numeral: string): boolean {
  if (numeral.length <= SAFE_LENGTH && pointOf(numeral) > 0) return true
  const printed = String(Number(numeral))
  return printed === numeral || isSameNumber(numeral, printed)
}

/** Also true of a double that was printed with more digits than it needs, as 0.1 is by `%.17g`. */
export function spellsDouble(numeral: string): boolean {
  if (survivesAsDouble(numeral)) return true
  return isSameNumber(numeral, Number(numeral).toPrecision(Math.min(digitsOf(numeral).digits.length, 100)))
}

/** The numeral times ten to the `scale`, if that is whole and has at most `precision` digits. */
export function unscaledOf(numeral: string, precision: number, scale: number): bigint | undefined {
  if (!isFiniteNumeral(numeral)) return undefined
  const { digits, exponent } = digitsOf(numeral)
  if (digits === '') return 0n
  const zeros = exponent + scale
  if (zeros < 0 || digits.length + zeros > precision) return undefined
  return BigInt((numeral.startsWith('-') ? '-' : '') + digits + '0'.repeat(zeros))
}
