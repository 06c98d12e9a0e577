// Finds a file's delimiter and header from its first records.

import { CorruptFileError, InvalidArgumentError } from '../../base/errors.js'
import type { TextFormat } from '../formats.js'
import { type ImportOptions, setting } from '../options.js'
import { ENCODER } from '../splitter.js'
import { momentOf } from '../values/moments.js'
import { numeralOf } from '../values/numerals.js'
import { type CsvRecord, type Dialect, type Field, isBlank, nextRecord, type ParseState } from './records.js'

export interface Layout {
  readonly dialect: Dialect
  /** The header, or the first row of a file that has none. */
  readonly first: CsvRecord
  /** The records above it that are not blank. */
  readonly titles: readonly CsvRecord[]
}

export const SAMPLE_RECORDS = 200
/** The delimiters to try. In a tie the earlier wins, since it is less likely to be part of the values. */
const DELIMITERS = ['\t', ';', ',', '|']

const filledFields = ({ fields }: CsvRecord): number => fields.filter(field => !isBlank(field)).length

function sampleOf(state: ParseState, dialect: Dialect, fromLine: number): CsvRecord[] {
  const rest = { ...state }
  const records: CsvRecord[] = []
  try {
    for (let record = nextRecord(rest, dialect); record; record = nextRecord(rest, dialect)) {
      if (record.line >= fromLine && filledFields(record) > 0) records.push(record)
      if (records.length === SAMPLE_RECORDS) break
    }
  } catch (error) {
    // This may be the wrong dialect. If it is the right one, reading the rows meets the fault again.
    if (!(error instanceof CorruptFileError)) throw error
  }
  return records
}

/** The most common number of fields in the later half, which is clear of any titles. */
function usualWidth(records: readonly CsvRecord[]): number {
  const counts = new Map<number, number>()
  for (const { fields } of records.slice(records.length >> 1))
    counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1)
  return [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best), [1, 0])[0]
}

function isValue(field: Field, position: number): boolean {
  const text = field?.trim() ?? ''
  if (position > 0 && /^(19|20)\d\d$/.test(text)) return false
  return /\d/.test(text) && (numeralOf(text, '.') ?? numeralOf(text, ',') ?? momentOf(text, undefined)) !== undefined
}

/** Years may name columns; other numbers and dates hardly do. */
export const looksLikeData = ({ fields }: CsvRecord): boolean => fields.some(isValue)

const isComment = ({ fields }: CsvRecord): boolean => /^(# |```)/.test(fields[0] ?? '')

/** Titles are comments, or have few fields beside the table's. They count as such only above a plausible header. */
function headerPosition(records: readonly CsvRecord[]): number {
  const full = Math.min(usualWidth(records), Math.max(...records.map(filledFields)))
  const position = records.findIndex((record, i) => {
    const filled = filledFields(record)
    if (isComment(record)) return false
    // An index column has no name.
    if (filled === full - 1 && isBlank(record.fields[0])) return true
    const standsApart = records[i + 1]?.line > record.line + 1
    return filled >= full || (2 * filled > full && !standsApart)
  })
  if (position <= 0) return 0
  if (!looksLikeData(records[position])) return position
  // NumPy writes its header as a comment.
  const above = records[position - 1]
  return isComment(above) && filledFields(above) === full ? position - 1 : 0
}

/** Whether the header could as well be a row, and a title the header. Taking the one for the other would lose a row. */
function isInDoubt(records: readonly CsvRecord[], position: number): boolean {
  if (position === 0) return false
  const [title, header, ...rows] = records.slice(position - 1)
  if (2 * rows.filter(looksLikeData).length > rows.length) return false
  if (records.slice(0, position).some(record => filledFields(record) === header.fields.length)) return true
  return !isComment(title) && header.line === title.line + 1
}

/** In a single column every line is as wide as the header, so only a gap, and then a word above values, hints at a title. */
function mayHaveTitle(records: readonly CsvRecord[]): boolean {
  const [title, header, ...rows] = records
  if (rows.length === 0 || records.some(({ fields }) => fields.length > 1) || isComment(title)) return false
  return header.line > title.line + 1 && !looksLikeData(header) && rows.every(looksLikeData)
}

interface Candidate extends Layout {
  /** How many records are as wide as the header, or 0 for a single column. */
  readonly score: number
  readonly isInDoubt: boolean
}

function candidateOf(state: ParseState, dialect: Dialect, { headerLine }: ImportOptions): Candidate | undefined {
  const records = sampleOf(state, dialect, typeof headerLine === 'number' ? headerLine : 1)
  if (records.length === 0) return undefined
  if (headerLine === undefined && mayHaveTitle(records))
    return { dialect, first: records[1], titles: [records[0]], score: 0, isInDoubt: true }
  const position = headerLine === undefined ? headerPosition(records) : 0
  const first = records[position]
  const [, ...others] = first.fields
  if (!dialect.isPadded && others.length > 0 && others.every(field => field?.startsWith(' ')))
    return candidateOf(state, { ...dialect, isPadded: true }, { headerLine })
  const alike = records.slice(position).filter(({ fields }) => fields.length === first.fields.length)
  const score = others.length > 0 ? alike.length : 0
  return { dialect, first, titles: records.slice(0, position), score, isInDoubt: isInDoubt(records, position) }
}

function doubtfulHeader(
  { file, options }: ParseState['window'],
  { first, titles: [title] }: Layout,
): InvalidArgumentError {
  const choice = `give ${setting(options, 'headerLine', first.line)} or ${setting(options, 'headerLine', title.line)}`
  const advice =
    first.fields.length > title.fields.length
      ? `${choice}, and ${setting(options, 'delimiter', '\t')} for one column`
      : choice
  const reason = `this may be the header below a title, or a row below the header; ${advice}`
  return new InvalidArgumentError(reason, { file, line: first.line })
}

/** Moves past Excel's `sep=` line, if there is one, and gives its delimiter. */
function declaredDelimiter(state: ParseState): string | undefined {
  const match = state.line === 1 ? /^"?sep=(.)"?[,;\t]*(\r\n?|\n)/i.exec(state.window.head) : null
  if (!match) return undefined
  state.position = ENCODER.encode(match[0]).length
  state.line++
  return match[1]
}

export function layoutOf(state: ParseState, format: TextFormat, options: ImportOptions): Layout {
  const declared = declaredDelimiter(state)
  const given = options.delimiter ?? declared
  const { quotes: hasQuotes = true, backslashEscapes: hasBackslashes = false } = options
  const dialectOf = (delimiter: string): Dialect => ({ delimiter, hasQuotes, hasBackslashes, isPadded: false })
  const usual = dialectOf(given ?? (format === 'tsv' ? '\t' : ','))
  const asUsual = candidateOf(state, usual, options)
  let best = asUsual
  // A TSV file whose header has no tab, but another delimiter, may be misnamed or have one column.
  const isSettled = given || (format === 'tsv' && (best?.score || options.headerLine === 'none'))
  for (const delimiter of isSettled ? [] : DELIMITERS.toReversed()) {
    const candidate = delimiter === usual.delimiter ? asUsual : candidateOf(state, dialectOf(delimiter), options)
    if (!candidate || (format === 'tsv' && candidate.titles.length > 0)) continue
    if (candidate.score >= Math.max(1, best?.score ?? 0)) best = candidate
  }
  if (best && !given && format === 'tsv' && best.dialect.delimiter !== '\t') {
    const { delimiter } = best.dialect
    const advice = `give ${setting(options, 'delimiter', delimiter)}, or ${setting(options, 'delimiter', '\t')} for one column`
    const reason = `the header has no tab, but has "${delimiter}"; ${advice}`
    throw new InvalidArgumentError(reason, { file: state.window.file, line: best.first.line })
  }
  if (best?.isInDoubt) throw doubtfulHeader(state.window, best)
  if (best) return best
  // A fault in the first record is the better thing to report.
  nextRecord({ ...state }, usual)
  const reason =
    typeof options.headerLine === 'number'
      ? `it ends before ${setting(options, 'headerLine', options.headerLine)}`
      : 'it is empty'
  throw new InvalidArgumentError(reason, { file: state.window.file })
}
