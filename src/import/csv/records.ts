// Splits delimited text into records.

import { CorruptFileError } from '../../base/errors.js'
import type { TextWindow } from '../text-window.js'

export interface Dialect {
  readonly delimiter: string
  readonly hasQuotes: boolean
  /** Whether spaces after a delimiter are layout. */
  readonly isPadded: boolean
}

/** Null where there is nothing at all, and empty for a pair of quotes. */
export type Cell = string | null

export interface CsvRecord {
  readonly line: number
  readonly cells: readonly Cell[]
}

export type Stretch = Pick<TextWindow, 'file' | 'text' | 'position' | 'line' | 'isLast'>

const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20
const QUOTE = 0x22
const LINE_BREAKS = /\r\n?|\n/g

export const isBlank = (cell: Cell): boolean => cell === null || cell.trim() === ''

function closingQuote(text: string, opening: number): number {
  let at = text.indexOf('"', opening + 1)
  while (at >= 0 && text.charCodeAt(at + 1) === QUOTE) at = text.indexOf('"', at + 2)
  return at
}

function strayQuote(file: string, line: number): CorruptFileError {
  const reason = 'a quote opens a field, and none closes it; if quotes are plain text in this file, give --no-quotes'
  return new CorruptFileError(reason, { file, line })
}

/** Parses a record and moves past it. Undefined at the end, and where more text is needed to tell. */
export function nextRecord(stretch: Stretch, dialect: Dialect): CsvRecord | undefined {
  const { text, isLast, line } = stretch
  const { length } = text
  const delimiter = dialect.delimiter.charCodeAt(0)
  const cells: Cell[] = []
  let at = stretch.position
  let breaks = 0
  if (at >= length) return undefined

  for (; ; at++) {
    if (dialect.isPadded) while (at < length && text.charCodeAt(at) === SPACE) at++
    const start = at
    let cell: Cell = null
    if (at < length && text.charCodeAt(at) === QUOTE && dialect.hasQuotes) {
      const closing = closingQuote(text, at)
      if (closing < 0 && !isLast) return undefined
      if (closing < 0) throw strayQuote(stretch.file, line + breaks)
      const inner = text.slice(at + 1, closing)
      const innerBreaks = inner.match(LINE_BREAKS)?.length ?? 0
      at = closing + 1
      while (delimiter !== SPACE && text.charCodeAt(at) === SPACE) at++
      const next = at < length ? text.charCodeAt(at) : LF
      if (next === delimiter || next === LF || next === CR) cell = inner.replaceAll('""', '"')
      else if (innerBreaks > 0) throw strayQuote(stretch.file, line + breaks)
      // Text that only starts with a quotation is kept as it stands.
      else at = start
      breaks += innerBreaks
    }
    if (cell === null) {
      for (; at < length; at++) {
        const code = text.charCodeAt(at)
        if (code === delimiter || code === LF || code === CR) break
      }
      if (at > start) cell = text.slice(start, at)
    }
    cells.push(cell)
    if (at >= length || text.charCodeAt(at) !== delimiter) break
  }

  // A CR at the very end may be half of a line break.
  if (at + 1 >= length && !isLast) return undefined
  stretch.position = at + (text.startsWith('\r\n', at) ? 2 : 1)
  stretch.line = line + breaks + 1
  return { line, cells }
}
