// Keeps a spreadsheet from running a cell of CSV as a formula, by putting ' before it.

const OPEN = 0x28
const PLUS = 0x2b
const MINUS = 0x2d
const EQUALS = 0x3d
const AT = 0x40
const BAR = 0x7c

/** After a sign, only a call or DDE's `|` does harm. Looking back from each bracket keeps the search linear. */
const FORMULA = /^=|^[-+@\t\r].*?(?:\||\((?<=[\p{L}_][\p{M}\d.]*\())/su
/** Some spreadsheets trim a cell first, and some take the full-width signs too. */
const FORMULA_START = /^([\t\r\n]|\s*[-=+@－＝＋＠])/

export class FormulaEscaper {
  /** Whether all that starts as a formula can is escaped, even `-5` and `@ada`. */
  readonly isStrict: boolean
  /** The cells escaped so far. */
  count = 0

  constructor(isStrict: boolean) {
    this.isStrict = isStrict
  }

  isFormula(text: string): boolean {
    return (this.isStrict ? FORMULA_START : FORMULA).test(text)
  }

  escape(text: string): string {
    if (!this.isFormula(text)) return text
    this.count++
    return `'${text}`
  }
}

/** False for printable ASCII that only a strict escaper would change, which spares making a string of it. */
export function mayBeFormula(bytes: Uint8Array, start: number, end: number): boolean {
  const first = bytes[start]
  if (first !== PLUS && first !== MINUS && first !== AT) return first === EQUALS
  for (let i = start + 1; i < end; i++) if (bytes[i] === OPEN || bytes[i] === BAR) return true
  return false
}
