// Prints rows in the format that the flags choose.

import type { Batch, FileSchema } from '../index.js'
import { storedFields } from '../schema/stored-field.js'
import { withShortFloats } from '../text/short-floats.js'
import type { Flags } from './flags.js'
import { batchesAsLines, type Format, type FormatName, valuesAsLines } from './formats.js'
import { print } from './output.js'
import { table } from './table.js'

/** How many rows are turned into JavaScript values at a time. */
const PRINTED_ROWS = 2048
/** Small enough that the first rows come at once. */
const BATCH_ROWS = 16_384

export const formatOf = ({ format }: Flags): FormatName => format ?? (process.stdout.isTTY ? 'table' : 'jsonl')

export const batchSizeFor = (flags: Flags): number => (formatOf(flags) === 'table' ? PRINTED_ROWS : BATCH_ROWS)

export function formatFor(names: readonly string[], flags: Flags): Format {
  const { isTTY, columns } = process.stdout
  const format = formatOf(flags)
  return format === 'table' ? table(names, (isTTY && columns) || undefined) : valuesAsLines(format, names, flags)
}

export const columnNames = (schema: FileSchema): string[] => storedFields(schema).map(field => field.name)

export async function printBatches(
  names: readonly string[],
  batches: AsyncIterable<Batch>,
  flags: Flags,
): Promise<void> {
  const name = formatOf(flags)
  if (name !== 'table') {
    for await (const lines of batchesAsLines(name, names, batches, flags)) await print(lines)
    return
  }
  const format = formatFor(names, flags)
  for await (const batch of batches) {
    const { views } = batch.contents
    const columns = batch.columns.map((column, i) =>
      column.toArray().map(value => withShortFloats(value, views[i].field)),
    )
    await print(format.rows(columns, batch.length))
  }
  await print(format.end())
}
