import type { ArrowOptions } from '../arrow/index.js'
import { isDelimited } from '../import/formats.js'
import type { Scan } from '../index.js'
import { type Batch, stringify } from '../index.js'
import { type CsvDialect, csvField, FormulaEscaper } from '../text/csv.js'
import { framingOf, textOf } from '../text/lines.js'
import { counted } from './report/cells.js'
import { Reporter } from './reporter.js'

export const FORMATS = ['table', 'jsonl', 'json', 'csv', 'tsv'] as const
/** Rows that were vectors can also be Arrow. */
export const ROW_FORMATS = [...FORMATS, 'arrow'] as const
export type FormatName = (typeof FORMATS)[number]

type LineFormat = Exclude<FormatName, 'table'>

/** Turns rows into text, a few at a time. Values come by column, so that columns keep their order whatever their names. */
export interface Format {
  rows(columns: readonly (readonly unknown[])[], count: number): string
  end(): string
}

interface EscapingFlags {
  /** When this is undefined, only text that looks like a formula is escaped. */
  readonly escapeFormulas?: boolean
  readonly quiet?: boolean
}

function dialectOf(format: LineFormat, { escapeFormulas }: EscapingFlags): CsvDialect | undefined {
  if (!isDelimited(format)) return undefined
  const formulas = escapeFormulas === false ? undefined : new FormulaEscaper(escapeFormulas === true)
  return { delimiter: format === 'csv' ? ',' : '\t', formulas }
}

/** Tells of the cells that were changed without being asked for. */
function noteEscapes(dialect: CsvDialect | undefined, { escapeFormulas, quiet = false }: EscapingFlags): void {
  const count = dialect?.formulas?.count
  if (!count || escapeFormulas) return
  const reason = `put ' before ${counted(count, 'cell')} that a spreadsheet would run as a formula`
  new Reporter(quiet, false).note(`${reason}; --no-escape-formulas keeps the text exact`, {})
}

/** A negative number is no formula, and a decimal's value is a string. */
const isText = (value: unknown): boolean =>
  typeof value === 'string' ? !/^-\d+(\.\d+)?$/.test(value) : value instanceof Uint8Array

const csvLine = (values: readonly unknown[], dialect: CsvDialect): string =>
  values
    .map(value => csvField(value, isText(value) ? dialect : { delimiter: dialect.delimiter }))
    .join(dialect.delimiter)

export async function* batchesAsLines(
  format: LineFormat,
  names: readonly string[],
  batches: AsyncIterable<Batch>,
  flags: EscapingFlags,
): AsyncGenerator<Uint8Array, void, void> {
  const dialect = dialectOf(format, flags)
  yield* textOf(batches, framingOf(format, names, dialect), dialect)
  noteEscapes(dialect, flags)
}

/** Formats rows of JavaScript values, such as a table's snapshots. */
export function valuesAsLines(format: LineFormat, names: readonly string[], flags: EscapingFlags): Format {
  const dialect = dialectOf(format, flags)
  const { start, between, after, end, empty } = framingOf(format, names, dialect)
  const keys = names.map(name => JSON.stringify(name))
  const lineOf = (values: readonly unknown[]): string =>
    dialect ? csvLine(values, dialect) : `{${values.map((value, i) => `${keys[i]}:${stringify(value)}`)}}`
  let isEmpty = true
  return {
    rows(columns, count) {
      let text = ''
      for (let row = 0; row < count; row++, isEmpty = false) {
        text += (isEmpty ? start : between) + lineOf(columns.map(column => column[row])) + after
      }
      return text
    },
    end() {
      noteEscapes(dialect, flags)
      return isEmpty ? empty : end
    },
  }
}

export interface ArrowFlags {
  readonly arrowDictionaries?: boolean
  readonly int96Unit?: ArrowOptions['int96Unit']
}

/** `arrow` is the IPC file format, and `arrows` the stream. Only they load flechette, which other output does not need. */
export async function* scanAsArrow(
  format: 'arrow' | 'arrows',
  scan: Scan,
  flags: ArrowFlags,
): AsyncGenerator<Uint8Array> {
  const { arrowFileOf, toArrowStream } = await import('../arrow/ipc.js')
  const options: ArrowOptions = { dictionaries: flags.arrowDictionaries ? 'auto' : false, int96Unit: flags.int96Unit }
  yield* format === 'arrow' ? arrowFileOf(scan, options) : toArrowStream(scan, options)
}
