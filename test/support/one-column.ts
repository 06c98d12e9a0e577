import { type Field, type WriteOptions, writeParquet } from './writer/index.js'
import type { PageHeader } from './writer/parquet-thrift.js'

/** A file of one field, with a row for each value. */
export function fileOf(field: Field, values: readonly unknown[], options?: WriteOptions): Uint8Array {
  const rows = values.map(value => ({ [field.name]: value }))
  return writeParquet([field], rows, options)
}

/** Options that change every page's header. */
export const withHeaders = (changes: (header: PageHeader) => Partial<PageHeader>): WriteOptions => ({
  editPages: pages => pages.map(page => ({ ...page, header: { ...page.header, ...changes(page.header) } })),
})
