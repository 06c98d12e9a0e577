import { join } from 'node:path'
import { expect, it } from 'vitest'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { outputOf } from './marquet.js'

const sql = await startDuckDb()
const path = join(tempFolder().path, 'profiled.parquet')
await sql(`COPY (SELECT if(i % 5 < 3, NULL, range(i % 3)) AS l, if(i % 2 = 0, 'common', i::TEXT) AS token,
  0.1::FLOAT AS "a.b" FROM range(30000) t(i)) TO '${path}'`)

it('gives a list a line of its own, says what each line counts, and marks estimates', async () => {
  const text = await outputOf(['profile', path])
  expect(text).toMatch(/^l +list +rows +12,000 +18,000 .*length 0 to 2 · 4,000 empty · 12,000 elements$/m)
  expect(text).toMatch(/^l\.element +int64 +elements +12,000 +0 +2 .*0 \(66\.7%\)/m)
  expect(text).toMatch(/^token .* ~1[45],\d00 .*common \(~\d\d\.\d%\)$/m)
  expect(text).toMatch(/float32 .* 0\.1 +0\.1 +0\.1 \(100%\)$/m)
  expect(text).toContain('~ marks an estimate.')
})
