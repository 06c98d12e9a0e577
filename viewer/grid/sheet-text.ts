// Rows in the two forms that spreadsheets paste. HTML says which cells are text, so it can hold each value exactly.
// Tab-separated text cannot say that, so there a ' goes before what would run as a formula.

import type { Field } from '../../src/schema/field.js'
import { csvField, FormulaEscaper } from '../../src/text/csv.js'
import type { Flavours } from '../ui/clipboard.js'
import { wholeText } from '../ui/value-text.js'

export const SHEET_TYPES = ['text/plain', 'text/html']

const NUMBER = /^-?\d+(\.\d+)?(e[-+]\d+)?$/
/** A spreadsheet keeps only this many digits of a number. */
const MOST_DIGITS = 15

/** Google Sheets heeds its own attributes only after this element. Excel otherwise starts a row at each line break. */
const HTML_START =
  '<meta charset="utf-8"><google-sheets-html-origin>' +
  '<style>.t{white-space:pre-wrap;mso-number-format:"\\@"}br{mso-data-placement:same-cell}</style><table>'
/** The format "Text", for LibreOffice and for Excel. */
const AS_TEXT = 'sdnum="1033;0;@" class=t'

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', "'": '&#39;' }
const escaped = (text: string): string => text.replace(/[&<>']/g, character => ENTITIES[character])

/** Excel keeps a run of spaces that is marked, and LibreOffice one that is spelled out. */
const keptSpaces = ({ length }: string): string => `<span style="mso-spacerun:yes">${'&#32;'.repeat(length)}</span>`

function textCell(text: string): string {
  const forSheets = escaped(JSON.stringify({ 1: 2, 2: text }))
  const content = escaped(text)
    .replace(/^ +| {2,}/gm, keptSpaces)
    .replace(/\r\n?|\n/g, '<br>')
  return `<td ${AS_TEXT} data-sheets-value='${forSheets}'>${content}</td>`
}

/** A fraction has its value beside it, for a spreadsheet that expects a decimal comma. */
const numberCell = (text: string): string =>
  text.includes('.')
    ? `<td sdval=${text} sdnum=1033; x:num=${text} data-sheets-value='{"1":3,"3":${text}}'>${text}</td>`
    : `<td>${text}</td>`

/** A decimal is a string, and so is any figure in a list of the page's own. */
const isNumber = (value: unknown, text: string, field: Field | undefined): boolean =>
  (typeof value !== 'string' || ['integer', 'float', 'decimal'].includes(field?.type.kind ?? '')) && NUMBER.test(text)

const fitsSheet = (value: unknown, text: string): boolean =>
  typeof value === 'number' || text.replace(/^[-0.]+|\./g, '').length <= MOST_DIGITS

/** Pasted as it is, each part between tabs and line breaks would be a cell, and would lose its quotes. */
function holdsFormula(text: string): boolean {
  const formulas = new FormulaEscaper(true)
  for (const part of text.replaceAll('"', '').split(/[\t\r\n]/)) formulas.escape(part)
  return formulas.count > 0
}

export class SheetText {
  /** Of the plain text so far. */
  length = 0
  readonly #formulas = new FormulaEscaper(true)
  readonly #lines: string[] = []
  readonly #rows: string[] = []
  /** The text of the only cell, while there is but one and it is no number. */
  #only: string | undefined

  add(values: readonly unknown[], fields: readonly (Field | undefined)[] = []): void {
    const [plain, html]: string[][] = [[], []]
    for (const [i, value] of values.entries()) {
      const text = value === null ? '' : wholeText(value, fields[i])
      const isNumeric = isNumber(value, text, fields[i])
      plain.push(text === '' || isNumeric ? text : csvField(text, { delimiter: '\t', formulas: this.#formulas }))
      html.push(text === '' ? '<td></td>' : isNumeric && fitsSheet(value, text) ? numberCell(text) : textCell(text))
      this.#only = values.length === 1 && this.#lines.length === 0 && !isNumeric ? text : undefined
    }
    const line = plain.join('\t')
    this.length += line.length + 1
    this.#lines.push(line)
    this.#rows.push(`<tr>${html.join('')}</tr>`)
  }

  /** A single value goes without quotes, unless it could run as a formula. With `isExact` it does even then. */
  finish(isExact: boolean): { flavours: Flavours; escapedCount: number } {
    const only = this.#only
    const isBare = only !== undefined && (isExact || !holdsFormula(only))
    return {
      flavours: {
        'text/plain': isBare ? only : this.#lines.join('\n'),
        'text/html': `${HTML_START}${this.#rows.join('')}</table>`,
      },
      escapedCount: isBare ? 0 : this.#formulas.count,
    }
  }
}
