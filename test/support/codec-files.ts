// Files that DuckDB writes in each codec, and what they hold.

import { join } from 'node:path'
import { startDuckDb } from './duckdb.js'

export const CODEC_NAMES = ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw']
export const SMALL_ROWS = 3000
/** Enough that a scan starts workers. */
export const LARGE_ROWS = 3_000_000

export const smallRows = Array.from({ length: SMALL_ROWS }, (_, i) => ({ id: i, name: `é${i % 7}`, tags: [i, 1] }))

/** Writes `CODEC.parquet`, whose rows are `smallRows`, and `large.CODEC.parquet`, whose `a` and `b` count from 0. */
export async function writeCodecFiles(folder: string, largeCodecs: readonly string[]): Promise<void> {
  const sql = await startDuckDb()
  const copy = (query: string, name: string, codec: string) =>
    sql(`copy (${query}) to '${join(folder, `${name}.parquet`)}' (compression ${codec}, row_group_size ${LARGE_ROWS})`)
  for (const codec of CODEC_NAMES) {
    await copy(`select i::int id, 'é' || i % 7 as name, [i::int, 1] tags from range(${SMALL_ROWS}) t(i)`, codec, codec)
  }
  for (const codec of largeCodecs) await copy(`select i a, i b from range(${LARGE_ROWS}) t(i)`, `large.${codec}`, codec)
}
