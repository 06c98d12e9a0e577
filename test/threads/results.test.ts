// Workers must give what one thread gives, in the same order.

import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { columnsReadBy } from '../../src/expr/expression.js'
import type { Scan, Source } from '../../src/index.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { ROW_VALUES } from '../support/arbitrary-rows.js'
import { startDuckDb } from '../support/duckdb.js'
import { recordingSource } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { marquet, tasksSent, workersUsed } from './built.js'
import { countingFile, PAGE_ROWS } from './files.js'

const { open, count, sum, avg, min, max } = marquet
const folder = tempFolder()
const sql = await startDuckDb()

await sql(`create table t as select i::int id, (i * 7919 % 10007) / 4 x, 'kind ' || i % 5 kind,
  case when i % 9 > 0 then 'text ' || i * 31 end note, range(i % 4) list, {'a': i % 100, 'b': ['tag ' || i % 3]} nest,
  (i % 3)::int part from range(40000) r(i)`)
const wide = `${folder.path}/wide.parquet`
await sql(`copy t to '${wide}' (compression gzip)`)
await sql(`copy t to '${folder.path}/parts' (format parquet, partition_by part, row_group_size 4096)`)

const SOURCES: [string, Source][] = [
  ['a local file', wide],
  ['bytes', readFileSync(wide)],
  ['a ByteSource', recordingSource(readFileSync(wide))],
  ['partitions', `${folder.path}/parts`],
]

const QUERIES: [string, (scan: Scan) => Scan][] = [
  ['all rows', scan => scan],
  ['a filter', scan => scan.where("kind = 'kind 3' and x > 1000 or part = 1 and id < 50")],
  ['a filter on columns left out', scan => scan.where('nest.a < 7').select('note', 'list', 'nest.b', 'part')],
  ['a slice', scan => scan.offset(11_111).limit(5000)],
  ['a filtered slice', scan => scan.where('x < 500').offset(3000).limit(2000)],
  ['a filtered tail', scan => scan.where('note is null').tail(2000)],
]

function expectRows(actual: readonly unknown[], expected: readonly unknown[]): void {
  expect(actual.length).toBe(expected.length)
  // The matcher is slow on long arrays, so it only explains a difference.
  const at = actual.findIndex((row, i) => !isDeepStrictEqual(row, expected[i]))
  expect(actual[at]).toStrictEqual(expected[at])
}

describe.each(SOURCES)('%s', (_, source) => {
  it.each(QUERIES)('gives %s', async (_, query) => {
    const dataset = await open(source)
    const expected = await query(dataset.scan({ threads: 1 })).toArray()
    expect(expected.length).toBeGreaterThan(1000)
    expect(tasksSent()).toEqual([])
    expectRows(await query(dataset.scan({ threads: 3, batchSize: 3000 })).toArray(), expected)
    expect(tasksSent()).not.toEqual([])
  })

  it.each(['id >= 0', 'x > 700 and part <> 1'])(
    "gives DuckDB's aggregates where %s, and counts each row once",
    async filter => {
      const measures = {
        n: count(),
        notes: count('note'),
        x: sum('x'),
        a: avg('nest.a'),
        low: min('note'),
        high: max('id'),
      }
      const figures = 'count(*)::int n, count(note)::int notes, sum(x) x, avg(nest.a) a, min(note) low, max(id) high'
      let rows = 0
      const scan = (await open(source)).scan({ threads: 3, onStats: stats => (rows = stats.rows) }).where(filter)
      const [expected] = await sql(`select ${figures} from t where ${filter}`)
      expect(await scan.aggregate(measures)).toEqual(expected)
      expect(rows).toBe(expected.n)
      const groups = await scan.aggregate(measures, { groupBy: ['kind', 'part'] })
      const inPlainTypes = groups.map(group => ({ ...group, part: Number(group.part) }))
      expect(new Set(inPlainTypes)).toEqual(
        new Set(await sql(`select kind, part, ${figures} from t where ${filter} group by all`)),
      )
      expect(workersUsed().length).toBeGreaterThan(1)
    },
  )
})

it('shares one wide row group by columns', async () => {
  expectRows(await (await open(wide)).scan({ threads: 2 }).toArray(), await sql('from t'))
  const names = tasksSent().map(task => task.outputs.flatMap(columnsReadBy).map(({ names }) => names[0]))
  expect(names).toHaveLength(2)
  expect(names.flat().sort()).toEqual(['id', 'kind', 'list', 'nest', 'note', 'part', 'x'])
})

describe('one long column is shared by rows', () => {
  const PAGES = 40
  const bytes = countingFile(1, PAGES)

  it('in batches that stay valid', async () => {
    const batches = []
    for await (const batch of (await open(bytes)).scan({ threads: 3 }).batches()) batches.push(batch)
    let row = 0
    for (const batch of batches) {
      expect((batch.column('v').values as Float64Array).every(value => value === row++ % PAGE_ROWS)).toBe(true)
    }
    expect(row).toBe(PAGES * PAGE_ROWS)
    expect(tasksSent().length).toBeGreaterThan(1)
  })

  it('under a filter', async () => {
    const rows = await (await open(bytes)).scan({ threads: 3 }).where('v < 3').toArray()
    expect(rows).toEqual(Array.from({ length: 3 * PAGES }, (_, i) => ({ v: i % 3 })))
    expect(tasksSent().length).toBeGreaterThan(1)
  })

  it('in an aggregate', async () => {
    const figures = await (await open(bytes)).scan({ threads: 3 }).aggregate({ n: count(), total: sum('v') })
    expect(figures).toEqual({ n: PAGES * PAGE_ROWS, total: (PAGES * PAGE_ROWS * (PAGE_ROWS - 1)) / 2 })
    expect(tasksSent().length).toBeGreaterThan(1)
  })
})

it('reads back any file', async () => {
  const property = fc.asyncProperty(arbitraryFile(), async ({ bytes, rows }) => {
    expect(await (await open(bytes, { values: ROW_VALUES })).scan({ threads: 2, batchSize: 37 }).toArray()).toEqual(
      rows,
    )
  })
  await fc.assert(property, { seed: 1, numRuns: 40 })
  expect(tasksSent().length).toBeGreaterThan(30)
})
