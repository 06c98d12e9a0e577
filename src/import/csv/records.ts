// Splits delimited text: into records of strings, to find a file's layout, and into columns of cells.

import { CorruptFileError } from '../../base/errors.js'
import { setting, type Wording } from '../options.js'
import { CELL_BYTES, type Cell, ENCODER, KIND, type Split, type Splitter, STATUS, type TextRange } from '../splitter.js'

export interface Dialect {
  readonly delimiter: string
  readonly hasQuotes: boolean
  /** Whether a backslash escapes a quote or itself, between quotes. */
  readonly hasBackslashes: boolean
  /** Whether spaces after a delimiter are layout. */
  readonly isPadded: boolean
}

/** Null where there is nothing at all, and empty for a pair of quotes. */
export type Field = string | null

/** A place in a window's text, in bytes from its start. */
interface Place {
  position: number
  line: number
}

export interface CsvRecord extends Readonly<Place> {
  readonly fields: readonly Field[]
  /** Where the record after it starts. */
  readonly next: Readonly<Place>
}

interface Origin {
  readonly file: string
  readonly options: Wording
}

/** The text that is being parsed, and the parser's place in it. */
export interface ParseState extends Place {
  readonly window: TextRange & Origin & { readonly splitter: Splitter; readonly head: string }
}

/** Which of a file's records are rows. */
export interface RowRules {
  readonly dialect: Dialect
  /** How many fields the header has, and how many without the nameless ones at the end, which a trailing delimiter makes. */
  readonly width: number
  readonly namedCount: number
  readonly keepsBlankRows: boolean
  /** Whether the table is in a Markdown fence. */
  readonly isFenced: boolean
  /** Whether a line of spaces is no row. */
  readonly skipsSpaces?: boolean
}

const CHAIN_BYTES = 8

export const isBlank = (field: Field): boolean => field === null || field.trim() === ''

/** `line` is the one on which the split starts. */
export function checkSplit({ status, faultLine }: Split, { file, options }: Origin, line: number): void {
  if (status < STATUS.fault) return
  const noQuotes = setting(options, 'quotes', false)
  const reason =
    status === STATUS.fault
      ? `a quote opens a field, and none closes it; if quotes are plain text in this file, give ${noQuotes}`
      : `a quoted field has \\" in it; give ${setting(options, 'backslashEscapes', true)} if that stands for a quote, or else ${noQuotes}`
  throw new CorruptFileError(reason, { file, line: line + faultLine - 1 })
}

function setDialect({ kernels }: Splitter, { delimiter, hasQuotes, hasBackslashes, isPadded }: Dialect): void {
  const bytes = ENCODER.encode(delimiter)
  const word = bytes.reduceRight((higher, byte) => higher * 256 + byte, 0)
  kernels.setDialect(word, bytes.length, hasQuotes, hasBackslashes, isPadded)
}

/** Parses a record and moves past it. Undefined at the end, and where more text is needed to tell. */
export function nextRecord(state: ParseState, dialect: Dialect): CsvRecord | undefined {
  const { window, position, line } = state
  const { splitter, start, end, isLast } = window
  setDialect(splitter, dialect)
  const split = splitter.split({ start: start + position, end, isLast }, splitter.kernels.splitRecord)
  checkSplit(split, window, line)
  if (split.status === STATUS.ended) return undefined
  const fields: Field[] = []
  for (let cell = split.firstCell; cell < split.cells; cell += CELL_BYTES)
    fields.push(splitter.kindOf(cell) === KIND.null ? null : splitter.textOf(cell))
  const next = { position: split.position - start, line: line + split.line - 1 }
  Object.assign(state, next)
  return { position, line, fields, next }
}

export function splitRows(splitter: Splitter, range: TextRange, rules: RowRules, maxRows = 2 ** 32 - 1): Split {
  const { dialect, width, namedCount, keepsBlankRows, isFenced, skipsSpaces = false } = rules
  const chains = splitter.columns.reserve(width * CHAIN_BYTES)
  const flags = Number(keepsBlankRows) | (Number(isFenced) << 1) | (Number(skipsSpaces) << 2)
  setDialect(splitter, dialect)
  return splitter.split(range, () => splitter.kernels.splitRows(chains, width, namedCount, flags, maxRows))
}

/** The first cell that `splitRows` has given a column. Nulls have none. */
export const firstCellAt = (splitter: Splitter, position: number): Cell =>
  splitter.wordAt(splitter.columns.address + position * CHAIN_BYTES)
