import { buffer } from 'node:stream/consumers'
import { type Table, tableFromIPC } from 'apache-arrow'
import { type ArrowOptions, toArrowStream } from '../../src/arrow/index.js'
import { type OpenOptions, open, type Scan, type Source } from '../../src/index.js'

export async function ipcOf(scan: Scan, options?: ArrowOptions): Promise<Uint8Array> {
  return new Uint8Array(await buffer(toArrowStream(scan, options)))
}

/** As Apache's own library reads the stream. */
export async function apacheTable(source: Source, options?: ArrowOptions, openOptions?: OpenOptions): Promise<Table> {
  return tableFromIPC(await ipcOf((await open(source, openOptions)).scan(), options))
}

export const typesOf = (table: Table): Record<string, string> =>
  Object.fromEntries(table.schema.fields.map(field => [field.name, String(field.type)]))

export const firstColumn = (table: Table): unknown[] => [...(table.getChildAt(0) ?? [])]

/** The first column's buffer, for values that the library would round. */
export const storedValues = (table: Table): unknown[] => [...(table.getChildAt(0)?.data[0].values ?? [])]
