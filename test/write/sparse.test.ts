// Columns that few rows have, from objects and from imported JSON.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { FileSchema, open, SchemaElement } from '../../src/index.js'
import { write, writeBytes } from '../../src/write/index.js'
import { outputOf } from '../cli/marquet.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'

type Row = Record<string, unknown>

const folder = tempFolder()
const sql = await startDuckDb()
const KEYS = 80
const noise = fc.sample(fc.nat(), { seed: 7, numRuns: 4099, unbiased: true })

/** Each key has its own type. */
function valueFor(key: number, n: number): unknown {
  if (n % 11 === 0) return null
  return [n % 1000, `s${n % 50}`, [n % 7, null, 1].slice(0, n % 4), { x: n % 5 ? n % 9 : null }][key % 4]
}

function someKeys(i: number, count: number): Row {
  const picks = Array.from({ length: count }, (_, j) => noise[(7 * i + j) % noise.length])
  return Object.fromEntries(picks.map(n => [`k${n % KEYS}`, valueFor(n % KEYS, n >> 8)]))
}

/** The first rows show every type. Later, runs of rows with many keys come between those with few. */
const rows: Row[] = Array.from({ length: 9000 }, (_, i) => {
  const count = i < 10 ? 400 : i > 4000 && i < 4100 ? 30 : i % 3
  return {
    ...someKeys(i, count),
    always: someKeys(i + 1, count),
    sometimes: i % 5 ? someKeys(i + 2, count) : null,
    list: Array.from({ length: i % 3 }, (_, j) => someKeys(i + j, count)),
    ...((i < 10 || i % 40 === 0) && { seldom: someKeys(i + 3, count) }),
  }
})

const withoutNulls = (row: unknown) =>
  JSON.stringify(row, (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(
          Object.entries(value)
            .filter(([, v]) => v !== null)
            .sort(),
        )
      : value,
  )

async function expectRows(file: string): Promise<void> {
  const read = await sql(`select json_merge_patch('{}', to_json(t))::varchar as row from '${file}' t`)
  expect(read.map(({ row }) => withoutNulls(JSON.parse(row as string)))).toEqual(rows.map(withoutNulls))
}

test('objects with few of many keys are read back by DuckDB', async () => {
  const file = join(folder.path, 'objects.parquet')
  await write(file, rows, { pageRows: 3000, rowGroupRows: 7001 })
  await expectRows(file)
})

test('so is JSON with few of many keys, also from workers', async () => {
  const [source, file] = ['in.jsonl', 'json.parquet'].map(name => join(folder.path, name))
  writeFileSync(source, rows.map(row => JSON.stringify(row)).join('\n'))
  await outputOf(['convert', source, file, '--threads', '2'], { env: { MARQUET_FORCE_THREADS: '1' } })
  await expectRows(file)
})

const wide = FileSchema.builder('schema').add(SchemaElement.primitive('id', 'INT32', 'REQUIRED'))
for (let key = 0; key < 500; key++) wide.add(SchemaElement.primitive(`k${key}`, 'INT32', 'OPTIONAL'))
const schema = wide.build()
const few = Array.from({ length: 5000 }, (_, id): Row => ({ id, [`k${id % 500}`]: id }))

test('the rows that lack a column do not fill a row group', async () => {
  const file = await open(await writeBytes(few, { schema, rowGroupBytes: 1 << 20 }))
  expect((await file.metadata()).rowGroups).toHaveLength(1)
})

test.each<[Row, RegExp]>([
  [{ k1: 1 }, /row 4000, column id: it is required/],
  [{ id: 1, k1: 'x' }, /row 4000, column k1: .* is not/],
  [{ id: 1, other: 1 }, /row 4000, column other: the schema has no field/],
])('%j among them is refused', async (row, message) => {
  await expect(writeBytes(few.with(4000, row), { schema })).rejects.toThrow(message)
})
