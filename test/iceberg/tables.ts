// Opens what a `TableBuilder` has made, with the built package, since workers start only from that.

import { join } from 'node:path'
import { expect } from 'vitest'
import type { OpenTableOptions, TableScanOptions } from '../../src/iceberg/index.js'
import type { Scan, ScanStats } from '../../src/index.js'
import type { TableBuilder } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'
import { throughTasks } from '../support/through-tasks.js'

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

/** Tasks must give the same rows, so that each test of a table is also one of its plan. */
async function rowsBothWays(scan: Scan, forTasks: Scan) {
  const rows = await scan.toArray()
  expect(await throughTasks(marquet).rows(forTasks)).toEqual(rows)
  return rows
}

export async function rowsOf(table: TableBuilder, where = 'true', options?: OpenTableOptions) {
  const scan = (await opened(table, options)).scan().where(where)
  return rowsBothWays(scan, scan)
}

/** The result is the `id` of each row that passes, in ascending order. */
export async function idsWhere(table: TableBuilder, where = 'true', options?: TableScanOptions) {
  const narrow = (scan: Scan) => scan.select('id').where(where)
  const unmeasured = narrow((await opened(table)).scan(options))
  const idsIn = async (scan: Scan) => (await rowsBothWays(narrow(scan), unmeasured)).map(({ id }) => Number(id))
  return measured(table, async scan => (await idsIn(scan)).sort((a, b) => a - b), options)
}

export const idsOf = async (...query: Parameters<typeof idsWhere>) => (await idsWhere(...query)).result
