// A query's result as the bytes that `marquet convert` would write.

import { copyOf } from '../../src/cli/convert/contents.js'
import type { ScanOptions } from '../../src/scan/options.js'
import { storedFields } from '../../src/schema/stored-field.js'
import { type CsvDialect, FormulaEscaper } from '../../src/text/csv.js'
import { framingOf, textOf } from '../../src/text/lines.js'
import { COPY } from '../../src/write/options.js'
import { write } from '../../src/write/write.js'
import { resultOf, scanOf } from '../data/query.js'
import type { State } from '../ui/view.js'
import { type Bytes, writeAll } from './blobs.js'

/** Each is also its files' extension. */
export type Format = 'parquet' | 'csv' | 'jsonl'

interface About {
  readonly label: string
  readonly hint: string
  readonly mediaType: string
}

export const FORMATS: Readonly<Record<Format, About>> = {
  parquet: { label: 'Parquet', hint: 'Keeps every type', mediaType: 'application/vnd.apache.parquet' },
  csv: { label: 'CSV', hint: 'For spreadsheets', mediaType: 'text/csv' },
  jsonl: { label: 'JSON Lines', hint: 'An object on each line', mediaType: 'application/jsonl' },
}

/** Closes the stream once all is written. Gives the number of cells that got a `'`, lest they run as formulas. */
export async function writeResult(
  { source, version, query }: State,
  format: Format,
  stream: Bytes,
  options: ScanOptions,
): Promise<number> {
  const { signal } = options
  await version.table.ready?.()
  // Of the values that the grid shows, only the choices that flags made are kept.
  const { binary, int96Zone } = version.table.values
  const table = { ...version.table, values: { timestamp: 'string', binary, int96Zone } as const }
  const scan = await resultOf(version, query, { ...options, values: table.values })
  if (format === 'parquet') {
    const isFiles = source.origin.format === 'parquet'
    const input = isFiles ? { scan: () => scanOf({ table }, { signal }), files: await version.files() } : undefined
    // A result that is held in memory no longer tells which of the files' metadata is true of it.
    const described = scan.description.table.text ? undefined : input
    const { source: rows, copy, ...contents } = await copyOf(described, scan, { binaryAsString: binary === 'string' })
    await write(stream, rows, { ...contents, signal, [COPY]: copy })
    return 0
  }
  const formulas = new FormulaEscaper(false)
  const dialect: CsvDialect | undefined = format === 'csv' ? { delimiter: ',', formulas } : undefined
  const names = storedFields(scan.schema).map(({ name }) => name)
  await writeAll(stream, textOf(scan.batches({ reuse: true }), framingOf(format, names, dialect), dialect))
  return formulas.count
}
