// Splits delimited text into records.

import { CorruptFileError } from '../../base/errors.js'
import type { TextWindow } from '../text-window.js'

export interface Dialect {
  readonly delimiter: string
  readonly hasQuotes: boolean
  /** Whether a backslash escapes a quote or itself, between quotes. */
  readonly hasBackslashes: boolean
  /** Whether spaces after a delimiter are layout. */
  readonly isPadded: boolean
}

/** Null where there is nothing at all, and empty for a pair of quotes. */
export type Cell = string | null

export interface CsvRecord {
  readonly line: number
  readonly cells: readonly Cell[]
}

/** The text that is being parsed, and the parser's position in it. */
export type ParseState = Pick<TextWindow, 'file' | 'text' | 'codes' | 'position' | 'line' | 'isLast'>

const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20
const QUOTE = 0x22
const BACKSLASH = 0x5c

export const isBlank = (cell: Cell): boolean => cell === null || cell.trim() === ''

/** What lies between a pair of quotes. */
interface Quoted {
  /** The text's length, if there is no closing quote. */
  readonly closing: number
  readonly breaks: number
  readonly hasEscapes: boolean
}

function quotedAt({ text: { length }, codes }: ParseState, opening: number, { hasBackslashes }: Dialect): Quoted {
  let breaks = 0
  let hasEscapes = false
  let at = opening + 1
  for (; at < length; at++) {
    const code = codes[at]
    if (code === QUOTE || (code === BACKSLASH && hasBackslashes)) {
      if (codes[at + 1] === QUOTE || (code === BACKSLASH && codes[at + 1] === BACKSLASH)) {
        hasEscapes = true
        at++
      } else if (code === QUOTE) break
    } else if (code === LF || (code === CR && codes[at + 1] !== LF)) breaks++
  }
  return { closing: at, breaks, hasEscapes }
}

const unescaped = (inner: string, { hasBackslashes }: Dialect): string =>
  hasBackslashes ? inner.replace(/"(")|\\(["\\])/g, '$1$2') : inner.replaceAll('""', '"')

const suggestsBackslashes = (field: string, { hasBackslashes }: Dialect): boolean =>
  !hasBackslashes && field.includes('\\"')

function strayQuote(field: string, dialect: Dialect, file: string, line: number): CorruptFileError {
  const reason = suggestsBackslashes(field, dialect)
    ? 'a quoted field has \\" in it; give --backslash-escapes if that stands for a quote, or else --no-quotes'
    : 'a quote opens a field, and none closes it; if quotes are plain text in this file, give --no-quotes'
  return new CorruptFileError(reason, { file, line })
}

/** Parses a record and moves past it. Undefined at the end, and where more text is needed to tell. */
export function nextRecord(state: ParseState, dialect: Dialect): CsvRecord | undefined {
  const { text, codes, isLast, line } = state
  const { length } = text
  const delimiter = dialect.delimiter.charCodeAt(0)
  const cells: Cell[] = []
  let at = state.position
  let breaks = 0
  if (at >= length) return undefined

  for (; ; at++) {
    if (dialect.isPadded) while (codes[at] === SPACE) at++
    const start = at
    let cell: Cell = null
    if (codes[at] === QUOTE && dialect.hasQuotes) {
      const { closing, breaks: innerBreaks, hasEscapes } = quotedAt(state, at, dialect)
      at = closing + 1
      while (at < length && delimiter !== SPACE && codes[at] === SPACE) at++
      if (at >= length && !isLast) return undefined
      const next = at < length ? codes[at] : LF
      if (closing < length && (next === delimiter || next === LF || next === CR)) {
        cell = text.slice(start + 1, closing)
        if (hasEscapes) cell = unescaped(cell, dialect)
        breaks += innerBreaks
      } else {
        const field = text.slice(start, closing + 1)
        if (closing >= length || innerBreaks > 0 || suggestsBackslashes(field, dialect))
          throw strayQuote(field, dialect, state.file, line + breaks)
        // Text that only starts with a quotation is kept as it stands.
        at = start
      }
    }
    if (cell === null) {
      for (; at < length; at++) {
        const code = codes[at]
        if (code === delimiter || code === LF || code === CR) break
      }
      if (at > start) cell = text.slice(start, at)
    }
    cells.push(cell)
    if (at >= length || codes[at] !== delimiter) break
  }

  // A CR at the very end may be half of a line break.
  if (at + 1 >= length && !isLast) return undefined
  state.position = at + (codes[at] === CR && codes[at + 1] === LF ? 2 : 1)
  state.line = line + breaks + 1
  return { line, cells }
}
