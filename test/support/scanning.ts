// Short ways to run a query and see what it read.

import { type Dataset, open, type Predicate, type Scan, type ScanOptions, type ScanStats } from '../../src/index.js'
import type { Row } from './writer/index.js'

export type Pushdown = ScanOptions['pushdown']

/** Gives the figures of whatever `use` runs, beside its result. */
export async function measure<Result>(
  data: Dataset | Uint8Array,
  use: (scan: Scan) => Promise<Result>,
  options: ScanOptions = {},
): Promise<{ result: Result } & ScanStats> {
  const dataset = data instanceof Uint8Array ? await open(data) : data
  let stats: ScanStats | undefined
  const result = await use(dataset.scan({ ...options, onStats: figures => (stats = figures) }))
  return { result, ...(stats as ScanStats) }
}

export const firstColumn = async (scan: Scan): Promise<unknown[]> =>
  (await scan.toArray()).map((row: Row) => Object.values(row)[0])

/** The result is the first column of the rows that pass. */
export const filtered = (data: Dataset | Uint8Array, filter: Predicate | string, pushdown?: Pushdown) =>
  measure(data, scan => firstColumn(scan.where(filter)), { pushdown })
