import { type Batch, stringify } from '../index.js'
import { csvField } from '../text/cells.js'
import { csvRows, type Framing, jsonRows, textOf } from '../text/lines.js'

export const FORMATS = ['table', 'jsonl', 'json', 'csv'] as const
/** Rows that were vectors can also be Arrow. */
export const ROW_FORMATS = [...FORMATS, 'arrow'] as const
export type FormatName = (typeof FORMATS)[number]

type LineFormat = Exclude<FormatName, 'table'>

/** Turns rows into text, a few at a time. Values come by column, so that columns keep their order whatever their names. */
export interface Format {
  rows(columns: readonly (readonly unknown[])[], count: number): string
  end(): string
}

function framingOf(format: LineFormat, names: readonly string[]): Framing {
  if (format === 'json') return { start: '[\n', between: ',\n', after: '', end: '\n]\n', empty: '[]\n' }
  const header = format === 'csv' ? `${names.map(csvField).join(',')}\n` : ''
  return { start: header, between: '', after: '\n', end: '', empty: header }
}

export function batchesAsLines(
  format: LineFormat,
  names: readonly string[],
  batches: AsyncIterable<Batch>,
): AsyncIterable<Uint8Array> {
  return textOf(batches, format === 'csv' ? csvRows : jsonRows, framingOf(format, names))
}

/** For rows that were never vectors. */
export function valuesAsLines(format: LineFormat, names: readonly string[]): Format {
  const { start, between, after, end, empty } = framingOf(format, names)
  const keys = names.map(name => JSON.stringify(name))
  const lineOf = (values: readonly unknown[]): string =>
    format === 'csv'
      ? values.map(csvField).join(',')
      : `{${values.map((value, i) => `${keys[i]}:${stringify(value)}`)}}`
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
