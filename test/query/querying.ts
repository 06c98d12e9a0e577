// Short ways to run SQL on a few values.

import { type Dataset, type OpenOptions, open } from '../../src/index.js'
import { type QueryOptions, query } from '../../src/sql/index.js'
import { firstColumn } from '../support/scanning.js'
import { type Field, optional, type WriteOptions, writeParquet } from '../support/writer/index.js'

type Columns = Record<string, readonly [Field['type'], readonly unknown[]]>

export function fileOf(columns: Columns, layout?: WriteOptions): Uint8Array {
  const entries = Object.entries(columns)
  const rows = entries[0][1][1].map((_, row) => Object.fromEntries(entries.map(([name, [, all]]) => [name, all[row]])))
  return writeParquet(
    entries.map(([name, [type]]) => optional(name, type)),
    rows,
    layout,
  )
}

export const tableOf = (columns: Columns, layout?: WriteOptions, options?: OpenOptions): Promise<Dataset> =>
  open(fileOf(columns, layout), options)

/** The first column of a statement on the table `t`. */
export const answer = async (t: NonNullable<QueryOptions['tables']>[string], text: string, options?: QueryOptions) =>
  firstColumn(await query(text, { tables: { t }, ...options }))

export const valuesOf = (t: Dataset, expression: string): Promise<unknown[]> => answer(t, `SELECT ${expression} FROM t`)
