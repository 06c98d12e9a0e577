// Opens what a `TableBuilder` has made, with the built package, since workers start only from that.

import { join } from 'node:path'
import type { OpenTableOptions, TableScanOptions } from '../../src/iceberg/index.js'
import type { Scan, ScanStats } from '../../src/index.js'
import type { TableBuilder } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'

const built = (name: string) => import(new URL(`../../dist/${name}.js`, import.meta.url).href)
export const marquet: typeof import('../../src/index.js') = await built('index')
export const iceberg: typeof import('../../src/iceberg/index.js') = await built('iceberg')
export const arrow: typeof import('../../src/arrow/index.js') = await built('arrow')

const folder = tempFolder()
let written = 0

export const opened = (table: TableBuilder, options?: OpenTableOptions) =>
  iceberg.openTable(table.writeTo(join(folder.path, String(written++))), options)

/** Gives the figures of whatever `use` runs, beside its result. */
export async function measured<Result>(
  table: TableBuilder,
  use: (scan: Scan) => Promise<Result>,
  options?: TableScanOptions,
): Promise<{ result: Result } & ScanStats> {
  let stats: ScanStats | undefined
  const result = await use((await opened(table)).scan({ ...options, onStats: figures => (stats = figures) }))
  return { result, ...(stats as ScanStats) }
}

export async function rowsOf(table: TableBuilder, where = 'true', options?: OpenTableOptions) {
  return (await opened(table, options)).scan().where(where).toArray()
}

/** The result is the `id` of each row that passes, in ascending order. */
export const idsWhere = (table: TableBuilder, where = 'true', options?: TableScanOptions) =>
  measured(
    table,
    async scan => (await scan.select('id').where(where).toArray()).map(({ id }) => Number(id)).sort((a, b) => a - b),
    options,
  )

export const idsOf = async (...query: Parameters<typeof idsWhere>) => (await idsWhere(...query)).result
