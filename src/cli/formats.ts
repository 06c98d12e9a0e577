import { type Batch, stringify } from '../index.js'
import { type CsvDialect, csvField } from '../text/cells.js'
import { csvRows, type Framing, jsonRows, textOf } from '../text/lines.js'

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

export const isDelimited = (format: string): format is 'csv' | 'tsv' => format === 'csv' || format === 'tsv'

const dialectOf = (format: LineFormat, escapesFormulas?: boolean): CsvDialect | undefined =>
  isDelimited(format) ? { delimiter: format === 'csv' ? ',' : '\t', escapesFormulas } : undefined

const csvLine = (values: readonly unknown[], dialect: CsvDialect): string =>
  values.map(value => csvField(value, dialect)).join(dialect.delimiter)

function framingOf(format: LineFormat, names: readonly string[], dialect: CsvDialect | undefined): Framing {
  if (format === 'json') return { start: '[\n', between: ',\n', after: '', end: '\n]\n', empty: '[]\n' }
  const header = dialect ? `${csvLine(names, dialect)}\n` : ''
  return { start: header, between: '', after: '\n', end: '', empty: header }
}

export function batchesAsLines(
  format: LineFormat,
  names: readonly string[],
  batches: AsyncIterable<Batch>,
  escapesFormulas?: boolean,
): AsyncIterable<Uint8Array> {
  const dialect = dialectOf(format, escapesFormulas)
  return textOf(batches, dialect ? csvRows(dialect) : jsonRows, framingOf(format, names, dialect))
}

/** For rows that were never vectors. */
export function valuesAsLines(format: LineFormat, names: readonly string[]): Format {
  const dialect = dialectOf(format)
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
    end: () => (isEmpty ? empty : end),
  }
}
