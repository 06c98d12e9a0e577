import { expect, it } from 'vitest'
import { startDuckDb } from './duckdb.js'
import { fileOf } from './one-column.js'
import { range } from './reading.js'
import { tempFolder } from './temp-folder.js'
import * as w from './writer/index.js'

const folder = tempFolder()
const sql = await startDuckDb()

it("writes Bloom filters in which DuckDB finds each value, and no other's", async () => {
  // The lengths take the hash through each of its loops.
  const texts = range(70).map(length => 'abcdefghij'.repeat(7).slice(0, length))
  const path = folder.write('bloom.parquet', fileOf(w.required('s', w.STRING), texts, { bloomBlocks: 64 }))
  const excludes = async (text: string): Promise<unknown> =>
    (await sql(`from parquet_bloom_probe('${path}', 's', '${text}')`))[0].bloom_filter_excludes
  for (const text of texts) expect([await excludes(text), await excludes(`${text}!`)], text).toEqual([false, true])
})
