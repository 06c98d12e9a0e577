// One delimited file, as names and pieces of rows.

import { CorruptFileError, InvalidArgumentError } from '../../base/errors.js'
import { type ImportOptions, readingAs, setting, type TextInput } from '../options.js'
import type { Split, Splitter } from '../splitter.js'
import { TextWindow } from '../text-window.js'
import { showText } from '../values/located-value.js'
import { layoutOf, looksLikeData, SAMPLE_RECORDS } from './layout.js'
import { checkSplit, type Field, isBlank, type RowRules, splitRows } from './records.js'

export interface CsvFile {
  /** It starts at the first row. */
  readonly window: TextWindow
  readonly headerLine: number
  /** Distinct, and never empty. */
  readonly names: readonly string[]
  readonly rules: RowRules
  /** In a file that may have one column, how many of each piece's rows are only spaces. */
  readonly spaceRows: number[]
}

const MAX_SAMPLE_BYTES = 4 << 20
/** An object and its first key, perhaps in an array. */
const JSON_ROWS = /^\s*(\[\s*)?\{\s*"([^"\\\r\n]|\\.)*"\s*:/
const TOTAL = /^\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*$/i

function namesOf(header: readonly Field[], onRename: (from: string, to: string) => void): string[] {
  const given = header.map(field => field?.trim() ?? '')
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

function tooManyFields({ window, headerLine, rules }: CsvFile, { longLine, longCount }: Split): CorruptFileError {
  const counts = `the row has ${longCount} fields, but line ${headerLine} has ${rules.width}`
  const settings = `${setting(window.options, 'delimiter')} or ${setting(window.options, 'headerLine')}`
  const advice = `put quotes around a value that holds ${showText(rules.dialect.delimiter)}, or give ${settings}`
  return new CorruptFileError(`${counts}; ${advice}`, { file: window.file, line: window.lineOf(longLine) })
}

/** Splits the file, a piece at a time. A row may have fewer fields than there are names, or more that are blank. */
export async function* splitsOf(csv: CsvFile, options: ImportOptions): AsyncGenerator<Split> {
  const { skipLast = 0, onNote } = options
  const { window, rules } = csv
  const { splitter, file } = window
  let blankLine: number | undefined
  let short: { readonly line: number; readonly count: number } | undefined
  let totalLine: number | undefined

  for (;;) {
    const all = splitRows(splitter, window, rules)
    // Rows that may be the last are left for the next piece.
    const split = skipLast > 0 ? splitRows(splitter, window, rules, Math.max(all.rows - skipLast, 0)) : all
    if (split.longLine) throw tooManyFields(csv, split)
    checkSplit(all, window, window.line)
    if (all.blankLine) blankLine ??= window.lineOf(all.blankLine)
    if (split.shortLine) short ??= { line: window.lineOf(split.shortLine), count: split.shortCount }
    if (split.rows > 0) {
      totalLine = TOTAL.test(splitter.textOf(split.lastRow)) ? window.lineOf(splitter.lineOf(split.lastRow)) : undefined
      yield split
      csv.spaceRows.push(split.spaceRows)
    }
    window.take(split)
    if (window.isLast) break
    await window.extend(rules.width, all.position - split.position)
  }

  if (blankLine)
    onNote?.(`blank rows are left out; ${setting(options, 'keepBlankRows', true)} makes them nulls`, {
      file,
      line: blankLine,
    })
  if (short) {
    const reason = `the row has ${short.count} of ${rules.namedCount} fields; what such rows lack is null`
    onNote?.(reason, { file, line: short.line })
  }
  if (totalLine)
    onNote?.(`the last row looks like a total; ${setting(options, 'skipLast', skipLast + 1)} leaves it out`, {
      file,
      line: totalLine,
    })
}

function hasSample({ splitter, start, end }: TextWindow, lines: number): boolean {
  return end - start > MAX_SAMPLE_BYTES || splitter.textIn(start, end).split(/\r\n?|\n/, lines).length === lines
}

export async function openCsv(splitter: Splitter, input: TextInput, options: ImportOptions): Promise<CsvFile> {
  const { headerLine, keepBlankRows = false, onNote } = options
  const window = await TextWindow.open(splitter, input, options)
  if (options.delimiter === undefined && JSON_ROWS.test(window.head)) {
    const reason = `it looks like JSON: ${readingAs(options, 'json')}, or give ${setting(options, 'delimiter')} if it is CSV`
    throw new InvalidArgumentError(reason, { file: input.name })
  }
  const sampleLines = SAMPLE_RECORDS + (typeof headerLine === 'number' ? headerLine : 0)
  while (!window.isLast && !hasSample(window, sampleLines)) await window.double()

  const layout = layoutOf({ window, position: 0, line: 1 }, input.format, options)
  const { first, titles, dialect } = layout
  const place = { file: input.name, line: first.line }
  if (titles.length > 0)
    onNote?.(
      `this is taken for the header, and what is above it left out; ${setting(options, 'headerLine')} names another`,
      place,
    )
  else if (headerLine === undefined && looksLikeData(first))
    onNote?.(
      `this is taken for the header, though it looks like data; if it is, give ${setting(options, 'headerLine', 'none')}`,
      place,
    )

  const header = headerLine === 'none' ? first.fields.map(() => null) : first.fields
  const names = namesOf(header, (from, to) => onNote?.(`the repeated name ${from} becomes ${to}`, place))
  const { position, line } = headerLine === 'none' ? first : first.next
  window.skip(position, line)
  const rules = {
    dialect,
    width: names.length,
    namedCount: first.fields.findLastIndex(field => !isBlank(field)) + 1,
    keepsBlankRows: keepBlankRows,
    isFenced: titles.some(({ fields }) => fields[0]?.startsWith('```')),
  }
  return { window, headerLine: first.line, names, rules, spaceRows: [] }
}
