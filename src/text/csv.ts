// JavaScript values as the fields of CSV.

import { stringify } from '../vector/stringify.js'

/** After a sign, only a call or DDE's `|` does harm. Looking back from each bracket keeps the search linear. */
const FORMULA = /^=|^[-+@\t\r].*?(?:\||\((?<=[\p{L}_][\p{M}\d.]*\())/su
/** Some spreadsheets trim a cell first, and some take the full-width signs too. */
const FORMULA_START = /^([\t\r\n]|\s*[-=+@－＝＋＠])/

/** Keeps a spreadsheet from running a cell as a formula, by putting ' before it. */
export class FormulaEscaper {
  /** Whether all that starts as a formula can is escaped, even `-5` and `@ada`. */
  readonly isStrict: boolean
  /** The cells escaped so far. */
  count = 0

  constructor(isStrict: boolean) {
    this.isStrict = isStrict
  }

  escape(text: string): string {
    return this.#prefixOf(text) + text
  }

  /** What to put before a text that comes in pieces. They are joined only if the first may start a formula. */
  prefixFor(pieces: Iterable<string>): string {
    let text = ''
    for (const piece of pieces) {
      // These characters would make a formula of any start that can become one.
      if (text === '' && !this.#pattern.test(`${piece}=|`)) return ''
      text += piece
    }
    return this.#prefixOf(text)
  }

  get #pattern(): RegExp {
    return this.isStrict ? FORMULA_START : FORMULA
  }

  #prefixOf(text: string): string {
    if (!this.#pattern.test(text)) return ''
    this.count++
    return "'"
  }
}

/** A value as JSON shows it, without the quotes around a string. */
export function plainText(value: unknown): string {
  if (typeof value === 'string') return value
  const json = stringify(value)
  return json.startsWith('"') ? json.slice(1, -1) : json
}

export interface CsvDialect {
  readonly delimiter: ',' | '\t'
  readonly formulas?: FormulaEscaper
}

export const NEEDS_QUOTES = { ',': /[",\r\n]/, '\t': /["\t\r\n]/ }

/** Null is an empty field, and the empty string a quoted one. */
export function csvField(value: unknown, { delimiter, formulas }: CsvDialect): string {
  if (value === null) return ''
  const plain = plainText(value)
  const text = formulas ? formulas.escape(plain) : plain
  return text === '' || NEEDS_QUOTES[delimiter].test(text) ? `"${text.replaceAll('"', '""')}"` : text
}
