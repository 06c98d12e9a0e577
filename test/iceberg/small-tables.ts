import { type OpenTableOptions, openTable } from '../../src/iceberg/index.js'
import type { Scan } from '../../src/index.js'
import { exactJson, field, TableBuilder, type TableOptions } from '../support/iceberg/index.js'

/** One column, `id`, and one commit for each of the ids. */
export function idTable(ids: readonly number[], options: Partial<TableOptions> = {}): TableBuilder {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int')], ...options })
  for (const id of ids) table.commit({ add: [table.dataFile([{ id }])] })
  return table
}

export const metadataText = (table: TableBuilder): string => exactJson(table.metadata())

/** For a server or a bucket. */
export function filesUnder(prefix: string, table: TableBuilder): Record<string, Uint8Array> {
  return Object.fromEntries(Array.from(table.files(), ([name, bytes]) => [`${prefix}/${name}`, bytes]))
}

/** The first column's values, in order of size. */
export async function idsOf(scan: Scan): Promise<number[]> {
  return (await scan.toArray()).map(row => Number(Object.values(row)[0])).sort((a, b) => a - b)
}

export async function idsAt(location: string | URL, options?: OpenTableOptions): Promise<number[]> {
  return idsOf((await openTable(location, options)).scan())
}
