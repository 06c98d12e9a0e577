// One delimited file, as names and rows.

import { CorruptFileError } from '../../base/errors.js'
import type { ImportOptions, TextInput } from '../options.js'
import { TextWindow } from '../text-window.js'
import { showText } from '../values/located-value.js'
import { type Layout, layoutOf, looksLikeData, SAMPLE_RECORDS } from './layout.js'
import { type Cell, type CsvRecord, isBlank, nextRecord } from './records.js'

export interface CsvFile {
  readonly delimiter: string
  readonly headerLine: number
  /** Distinct, and never empty. */
  readonly names: readonly string[]
  /** How many there are without the nameless ones at the end, which a trailing delimiter makes. */
  readonly namedCount: number
  /** A row may have fewer cells than there are names, or more that are blank. */
  readonly rows: AsyncIterable<readonly CsvRecord[]>
}

const MAX_SAMPLE_LENGTH = 4 << 20
const TOTAL = /^\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*$/i

function namesOf(header: readonly Cell[], onRename: (from: string, to: string) => void): string[] {
  const given = header.map(cell => cell?.trim() ?? '')
  const reserved = new Set(given)
  const taken = new Set<string>()
  return given.map((text, position) => {
    const stem = text || `column_${position + 1}`
    let name = stem
    for (let copy = 2; taken.has(name) || (name !== text && reserved.has(name)); copy++) name = `${stem}_${copy}`
    if (text && name !== text) onRename(text, name)
    taken.add(name)
    return name
  })
}

function tooManyCells(file: string, { line, cells }: CsvRecord, { first, dialect }: Layout): CorruptFileError {
  const counts = `the row has ${cells.length} fields, but line ${first.line} has ${first.cells.length}`
  const advice = `put quotes around a value that holds ${showText(dialect.delimiter)}, or give --delimiter or --header-line`
  return new CorruptFileError(`${counts}; ${advice}`, { file, line })
}

async function* rowsOf(
  window: TextWindow,
  layout: Layout,
  namedCount: number,
  { headerLine, keepBlankRows, skipLast = 0, onNote }: ImportOptions,
): AsyncGenerator<CsvRecord[]> {
  const { file } = window
  const { dialect, first, titles } = layout
  const firstLine = first.line + (headerLine === 'none' ? 0 : 1)
  const width = first.cells.length
  const isFenced = titles.some(({ cells }) => cells[0]?.startsWith('```'))
  let blankLine: number | undefined
  let short: CsvRecord | undefined
  let last: CsvRecord | undefined

  function isRow({ line, cells }: CsvRecord): boolean {
    if (line < firstLine || (isFenced && cells.length === 1 && cells[0] === '```')) return false
    if (!cells.every(isBlank)) return true
    if (cells.length !== width) return false
    // In a file of one column, a blank line with quotes or spaces is a value.
    if (keepBlankRows || (width === 1 && cells[0] !== null)) return true
    blankLine ??= line
    return false
  }

  for (const held: CsvRecord[] = []; ; await window.extend()) {
    for (let record = nextRecord(window, dialect); record; record = nextRecord(window, dialect))
      if (isRow(record)) held.push(record)
    const rows = held.splice(0, held.length - skipLast)
    for (const row of rows) {
      if (row.cells.length < namedCount) short ??= row
      if (row.cells.length > width && !row.cells.slice(width).every(isBlank)) throw tooManyCells(file, row, layout)
    }
    last = rows.at(-1) ?? last
    if (rows.length > 0) yield rows
    if (window.isLast) break
  }

  if (blankLine) onNote?.('blank rows are left out; --keep-blank-rows makes them nulls', { file, line: blankLine })
  if (short) {
    const reason = `the row has ${short.cells.length} of ${namedCount} fields; what such rows lack is null`
    onNote?.(reason, { file, line: short.line })
  }
  if (last && TOTAL.test(last.cells[0] ?? ''))
    onNote?.(`the last row looks like a total; --skip-last ${skipLast + 1} leaves it out`, { file, line: last.line })
}

export async function openCsv(input: TextInput, options: ImportOptions): Promise<CsvFile> {
  const { headerLine, onNote } = options
  const window = new TextWindow(input, options)
  const sampleLines = SAMPLE_RECORDS + (typeof headerLine === 'number' ? headerLine : 0)
  const hasSample = (): boolean =>
    window.text.length > MAX_SAMPLE_LENGTH || window.text.split(/\r\n?|\n/, sampleLines).length === sampleLines
  while (!window.isLast && !hasSample()) await window.extend()

  const layout = layoutOf(window, input.format, options)
  const { first, titles, dialect } = layout
  const place = { file: input.name, line: first.line }
  if (titles.length > 0)
    onNote?.('this is taken for the header, and what is above it left out; --header-line names another', place)
  else if (headerLine === undefined && looksLikeData(first))
    onNote?.('this is taken for the header, though it looks like data; if it is, give --header-line none', place)

  const header = headerLine === 'none' ? first.cells.map(() => null) : first.cells
  const names = namesOf(header, (from, to) => onNote?.(`the repeated name ${from} becomes ${to}`, place))
  const namedCount = first.cells.findLastIndex(cell => !isBlank(cell)) + 1
  const rows = rowsOf(window, layout, namedCount, options)
  return { delimiter: dialect.delimiter, headerLine: first.line, names, namedCount, rows }
}
