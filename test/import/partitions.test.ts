// Folders of text that DuckDB has partitioned, and text of the wrong kind.

import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readCsv, readJson } from '../../src/import/index.js'
import { count, type Dataset, open } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'

const folder = tempFolder()
const at = (name: string): string => join(folder.path, name)
const sql = await startDuckDb()
const ROWS = `select i, 'row ' || i as s, 2020 + i % 2 as year, ['a/b', 'é =', 'c'][i % 3 + 1] as city,
  date '2024-01-01' + nullif(i % 5 // 3, 1)::int as day from range(600) t(i)`
await sql(`copy (${ROWS}) to '${at('all.parquet')}'`)
const all = await open(at('all.parquet'))
const namesOf = async (dataset: Dataset): Promise<string[]> => Object.keys((await dataset.scan().limit(1).toArray())[0])

function save(name: string, text: string): void {
  mkdirSync(dirname(at(name)), { recursive: true })
  writeFileSync(at(name), text)
}

await sql(`copy (${ROWS}) to '${at('csv')}' (format csv, partition_by (year, city, day))`)
await sql(`copy (${ROWS}) to '${at('both')}' (format csv, partition_by (year, city, day), write_partition_columns)`)
for (const part of [2020, 2021]) {
  mkdirSync(at(`json/year=${part}`), { recursive: true })
  await sql(`copy (select * exclude year from (${ROWS}) where year = ${part}) to '${at(`json/year=${part}/a.jsonl`)}'`)
}

describe.each([
  ['csv', readCsv],
  ['both', readCsv],
  ['json', readJson],
] as const)('the folder %s', (name, read) => {
  test('has the rows that were exported, also in a copy', async () => {
    const text = await read(at(name))
    const expected = await all.scan().toArray()
    expect(await text.scan().orderBy('i').toArray()).toEqual(expected)
    expect(await (await open(await writeBytes(text.scan()))).scan().orderBy('i').toArray()).toEqual(expected)
  })

  test('is filtered and grouped by its keys alone', async () => {
    const counts = async (dataset: Dataset) =>
      (
        await dataset
          .scan()
          .where('year = 2021')
          .groups({ n: count() }, { groupBy: ['city', 'day'] })
      )
        .orderBy('city', 'day')
        .toArray()
    expect(await counts(await read(at(name)))).toEqual(await counts(all))
  })

  test('gives rows by position their own keys', async () => {
    const scan = (await read(at(name))).scan().select('year', 'i')
    const rows = await scan.toArray()
    expect(await scan.take([599, 0, 300]).toArray()).toEqual([rows[599], rows[0], rows[300]])
  })
})

test('keys can be declared or ignored, and those above the source do not count', async () => {
  const declared = await readCsv(at('csv'), { partitions: { year: 'string' } })
  expect(await declared.scan().select('year').where('year = 2021').limit(1).toArray()).toEqual([{ year: '2021' }])
  expect(await namesOf(await readCsv(at('csv'), { partitions: false }))).toEqual(['i', 's'])
  expect(await namesOf(await readCsv(at('csv/year=2020')))).toEqual(['i', 's', 'city', 'day'])
})

test('a declared key does not blank the column of a file outside its folders', async () => {
  save('mixed/k=1/a.csv', 'v\nx\n')
  save('mixed/b.csv', 'v,k\ny,2\n')
  await expect(readCsv(at('mixed'), { partitions: { k: 'int32' } })).rejects.toThrow('the file stores it')
})

test('a file of another kind is refused, with the function that reads it', async () => {
  const bytes = (text: string): Uint8Array => new TextEncoder().encode(text)
  const [csv, lines, array] = [
    '"a",b\n1,2\n3,4\n5,6\n',
    '{"a":1,"b":2}\n{"a":3,"b":4}\n',
    '[\n {\n  "a": 1\n }\n]',
  ].map(bytes)
  await expect(open(csv)).rejects.toThrow('readCsv from marquet/import')
  await expect(open(lines)).rejects.toThrow('readJson from marquet/import')
  for (const json of [lines, array]) await expect(readCsv(json)).rejects.toThrow('read it with readJson')
  await expect(readJson(csv)).rejects.toThrow('read it with readCsv')
  for (const read of [readCsv, readJson]) await expect(read(at('all.parquet'))).rejects.toThrow('read it with open')
  const cells = await readCsv(bytes('{"a":1}\tx\n'), { delimiter: '\t', headerLine: 'none' })
  expect(await cells.scan().toArray()).toEqual([{ column_1: '{"a":1}', column_2: 'x' }])
})
