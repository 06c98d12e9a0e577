// A vector's entries as JSON or CSV. Whatever has no quick way goes through its JavaScript value.

import type { FieldView } from '../vector/column.js'
import { stringify } from '../vector/stringify.js'
import { entriesOf, isValid, type ListVector, type Vector } from '../vector/vector.js'
import { scalarText, type TryWrite } from './scalars.js'
import { Snippet, TextBuffer } from './text-buffer.js'
import { jsonVariants } from './variants.js'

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
function mayBeFormula(bytes: Uint8Array, start: number, end: number): boolean {
  const first = bytes[start]
  if (first !== PLUS && first !== MINUS && first !== AT) return first === EQUALS
  for (let i = start + 1; i < end; i++) if (bytes[i] === OPEN || bytes[i] === BAR) return true
  return false
}

export type WriteCell = (index: number, out: TextBuffer) => void

/** Made once for each field, and then given each of its vectors. */
export type CellWriters = (vector: Vector) => WriteCell

const QUOTE = 0x22
const COMMA = 0x2c
const OPEN_LIST = 0x5b
const BACKSLASH = 0x5c
const CLOSE_LIST = 0x5d
const CLOSE_OBJECT = 0x7d
const NULL = new Snippet('null')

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

const NEEDS_QUOTES = { ',': /[",\r\n]/, '\t': /["\t\r\n]/ }

/** Null is an empty field, and the empty string a quoted one. */
export function csvField(value: unknown, { delimiter, formulas }: CsvDialect): string {
  if (value === null) return ''
  const plain = plainText(value)
  const text = formulas ? formulas.escape(plain) : plain
  return text === '' || NEEDS_QUOTES[delimiter].test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

function plainStrings(vector: Vector, special: number, leavesFormulas: boolean): TryWrite | undefined {
  if (vector.kind !== 'bytes' && vector.kind !== 'dictionary') return undefined
  const { offsets, values, indices } = entriesOf(vector)
  return (index, out) => {
    const entry = indices ? indices[index] : index
    const start = offsets[entry]
    const end = offsets[entry + 1]
    if (end === start || (leavesFormulas && mayBeFormula(values, start, end))) return false
    out.reserve(end - start)
    return out.plain(values, start, end, special)
  }
}

interface QuickWay {
  readonly isQuoted: boolean
  writerFor(vector: Vector): TryWrite | undefined
}

function quickScalars({ field: { type } }: FieldView, special: number, leavesFormulas = false): QuickWay {
  if (type.kind === 'string' || type.kind === 'json')
    return { isQuoted: true, writerFor: vector => plainStrings(vector, special, leavesFormulas) }
  const scalar = scalarText(type)
  return {
    isQuoted: scalar?.isQuoted ?? false,
    writerFor: vector => (vector.kind === 'fixed' ? scalar?.writerFor(vector.values) : undefined),
  }
}

/** Values are converted this many at a time, which costs less than one by one. */
const ROWS_PER_CONVERSION = 256

function throughValues(
  view: FieldView,
  vector: Vector,
  format: (value: unknown) => string,
  isRare: boolean,
): WriteCell {
  if (vector.kind === 'constant') {
    let snippet: Snippet | undefined
    return (_, out) => {
      snippet ??= new Snippet(format(view.convert(vector, 0, 1)[0]))
      out.snippet(snippet)
    }
  }
  let start = 0
  let values: unknown[] = []
  return (index, out) => {
    if (index < start || index >= start + values.length) {
      start = index
      values = view.convert(vector, index, Math.min(index + (isRare ? 1 : ROWS_PER_CONVERSION), vector.length))
    }
    out.text(format(values[index - start]))
  }
}

/** Writes a JSON object with an entry of each vector. */
export function jsonObjects(views: readonly FieldView[]): (vectors: readonly Vector[]) => WriteCell {
  const keys = views.map(({ field }, i) => new Snippet(`${i > 0 ? ',' : '{'}${JSON.stringify(field.name)}:`))
  const members = views.map(jsonCells)
  return vectors => {
    const writers = members.map((writerFor, i) => writerFor(vectors[i]))
    return (index, out) => {
      if (keys.length === 0) out.text('{')
      for (let i = 0; i < keys.length; i++) {
        out.snippet(keys[i])
        writers[i](index, out)
      }
      out.reserve(1)
      out.byte(CLOSE_OBJECT)
    }
  }
}

function jsonLists({ offsets, children }: ListVector, elements: CellWriters): WriteCell {
  const writeElement = elements(children[0])
  return (index, out) => {
    out.reserve(1)
    out.byte(OPEN_LIST)
    for (let i = offsets[index]; i < offsets[index + 1]; i++) {
      if (i > offsets[index]) out.byte(COMMA)
      out.reserve(0)
      writeElement(i, out)
    }
    out.reserve(1)
    out.byte(CLOSE_LIST)
  }
}

function jsonScalars(view: FieldView): CellWriters {
  const { isQuoted, writerFor } = quickScalars(view, BACKSLASH)
  return vector => {
    const tryWrite = writerFor(vector)
    const writeSlowly = throughValues(view, vector, stringify, tryWrite !== undefined)
    if (!tryWrite) return writeSlowly
    return (index, out) => {
      const start = out.length
      if (isQuoted) out.byte(QUOTE)
      if (!tryWrite(index, out)) {
        out.length = start
        writeSlowly(index, out)
      } else if (isQuoted) out.byte(QUOTE)
    }
  }
}

function jsonCells(view: FieldView): CellWriters {
  const { kind } = view.field.type
  const objects = kind === 'struct' ? jsonObjects(view.children) : undefined
  const elements = kind === 'list' ? jsonCells(view.children[0]) : undefined
  const variants = kind === 'variant' ? jsonVariants(view) : undefined
  const others = jsonScalars(view)
  return vector => {
    const write =
      objects && vector.kind === 'struct'
        ? objects(vector.children)
        : elements && vector.kind === 'list'
          ? jsonLists(vector, elements)
          : variants && vector.kind === 'struct'
            ? variants(vector)
            : others(vector)
    const { validity } = vector
    return validity ? (index, out) => (isValid(validity, index) ? write(index, out) : out.snippet(NULL)) : write
  }
}

const utf8 = new TextDecoder()

/** A variant is always JSON, which tells the string "1" from the number, and its own null from the column's. */
function csvVariants(view: FieldView, { delimiter }: CsvDialect): CellWriters {
  const writerFor = jsonCells(view)
  const json = new TextBuffer(view.options.limits)
  return vector => {
    const write = writerFor(vector)
    return (index, out) => {
      if (!isValid(vector.validity, index)) return
      write(index, json)
      out.text(csvField(utf8.decode(json.flush()), { delimiter }))
    }
  }
}

/** The caller makes room for a short value. */
export function csvCells(view: FieldView, { delimiter, formulas }: CsvDialect): CellWriters {
  if (view.field.type.kind === 'variant') return csvVariants(view, { delimiter })
  // A negative number is no formula, and must stay a number.
  const isText = ['string', 'json', 'binary'].includes(view.field.type.kind)
  const dialect = { delimiter, formulas: isText ? formulas : undefined }
  const { writerFor } = quickScalars(view, delimiter.charCodeAt(0), formulas !== undefined)
  const format = (value: unknown): string => csvField(value, dialect)
  return vector => {
    const tryWrite = dialect.formulas?.isStrict ? undefined : writerFor(vector)
    const constant = dialect.formulas && vector.kind === 'constant' ? view.convert(vector, 0, 1)[0] : undefined
    // A constant is formatted once, but each of its cells has to be counted.
    const writeSlowly: WriteCell =
      typeof constant === 'string' && formulas?.isFormula(constant)
        ? (_, out) => out.text(format(constant))
        : throughValues(view, vector, format, tryWrite !== undefined)
    return (index, out) => {
      if (isValid(vector.validity, index) && !tryWrite?.(index, out)) writeSlowly(index, out)
    }
  }
}
