import { describe, expect, test, vi } from 'vitest'
import { createTable, openTable } from '../../src/iceberg/index.js'
import { InvalidArgumentError, open, runTask, stringify } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { fileOf, integer, readBack } from './columns.js'

const values = { list: 'typed' } as const
const listOf = (type: w.Field['type']): w.Field['type'] => w.listOf(w.optional('element', type))
const FLOATS = listOf(w.FLOAT)
const folder = tempFolder()

test.each([
  [w.FLOAT16, Float32Array.of(-1.5, 65_504)],
  [w.FLOAT, Float32Array.of(0.1, Number.NaN, -0)],
  [w.DOUBLE, Float64Array.of(0.1, Number.NEGATIVE_INFINITY)],
  [integer(8, true), Int8Array.of(-128, 127)],
  [integer(8, false), Uint8Array.of(0, 255)],
  [integer(16, true), Int16Array.of(-32_768, 1)],
  [integer(16, false), Uint16Array.of(65_535, 1)],
  [w.INT32, Int32Array.of(-(2 ** 31), 1)],
  [w.UINT32, Uint32Array.of(2 ** 32 - 1, 1)],
  [w.INT64, BigInt64Array.of(-(2n ** 63n), 1n)],
  [w.UINT64, BigUint64Array.of(2n ** 64n - 1n, 1n)],
])('list %# is the typed array of its elements, and is written back', async (type, array) => {
  const lists = [array, null, array.slice(0, 0), array.slice(1)]
  const stored = lists.map(list => list && [...list])
  const dataset = await open(fileOf(listOf(type), stored), { values })
  const rows = await dataset.scan().toArray()
  expect(rows).toStrictEqual(lists.map(v => ({ v })))
  const copy = await open(await writeBytes(rows, { schema: dataset.schema }))
  expect(await copy.scan().toArray()).toStrictEqual(stored.map(v => ({ v })))
  expect(await (await open(await writeBytes(rows), { values })).scan().toArray()).toStrictEqual(rows)
})

test('lists that are all empty or null still have their type', async () => {
  expect(await readBack(FLOATS, [[], null], values)).toStrictEqual([new Float32Array(), null])
})

test('other lists stay arrays', async () => {
  expect(await readBack(listOf(w.BOOLEAN), [[true, null]], values)).toStrictEqual([[true, null]])
  expect(await readBack(listOf(w.DATE), [['2024-01-31']], values)).toStrictEqual([['2024-01-31']])
  expect(await readBack(listOf(w.decimal(9, 2, 'INT32')), [['1.50']], values)).toStrictEqual([['1.50']])
  expect(await readBack(listOf(w.INT64), [[1n]], { ...values, int64: 'number' })).toStrictEqual([[1]])
})

test('applies in lists, structs and maps', async () => {
  const type = w.group(
    w.optional('grid', listOf(FLOATS)),
    w.optional('named', w.mapOf(w.required('key', w.STRING), w.optional('value', FLOATS))),
  )
  expect(await readBack(type, [{ grid: [[1], null, []], named: { a: [2, 3] } }, null], values)).toStrictEqual([
    { grid: [Float32Array.of(1), null, new Float32Array()], named: { a: Float32Array.of(2, 3) } },
    null,
  ])
})

describe('a null element', () => {
  const file = fileOf(FLOATS, [[1], [2, null]])

  test('is an error that names the column', async () => {
    const reading = (await open(file, { values })).scan().toArray()
    await expect(reading).rejects.toThrow(InvalidArgumentError)
    await expect(reading).rejects.toThrow(/column "?v.*cannot hold a null/)
    await expect(readBack(FLOATS, [[null]], values)).rejects.toThrow('cannot hold a null')
  })

  test('does not matter to other rows', async () => {
    for await (const batch of (await open(file, { values })).scan().batches())
      expect(batch.column('v').at(0)).toStrictEqual(Float32Array.of(1))
  })

  test('is no obstacle to text or to a copy', async () => {
    const type = w.mapOf(w.required('key', w.STRING), w.optional('value', listOf(integer(8, false))))
    const scan = (await open(fileOf(type, [{ a: [1, null] }, { b: [2] }]), { values })).scan()
    const text = '{"v":{"a":[1,null]}}\n{"v":{"b":[2]}}\n'
    expect(await new Response(scan.jsonLines()).text()).toBe(text)
    expect(await new Response((await open(await writeBytes(scan))).scan().jsonLines()).text()).toBe(text)
  })
})

test('stringify gives arrays', () => {
  expect(stringify([Float32Array.of(0.5, Number.NaN), BigInt64Array.of(2n ** 60n)])).toBe(
    '[[0.5,"NaN"],[1152921504606846976]]',
  )
})

describe('embeddings', async () => {
  const rows = Array.from({ length: 3000 }, (_, id) => ({ id, v: Float32Array.of(id, id + 0.5, -id) }))
  const path = folder.write('embeddings.parquet', await writeBytes(rows, { rowGroupRows: 500 }))

  test.each([1, 2])('on %i threads, each has a buffer to itself that outlasts the scan', async threads => {
    vi.stubEnv('MARQUET_FORCE_THREADS', '1')
    const kept = await (await open<(typeof rows)[0]>(path, { values })).scan({ threads, batchSize: 100 }).toArray()
    vi.unstubAllEnvs()
    expect(kept.every(({ v }) => v.buffer.byteLength === 12)).toBe(true)
    structuredClone(kept[0].v, { transfer: [kept[0].v.buffer] })
    kept[1].v.fill(7)
    expect(kept.slice(2)).toStrictEqual(rows.slice(2))
  })

  test('come from a filtered and sorted scan', async () => {
    const scan = (await open(path, { values })).scan().where('id in (2999, 4)').orderBy('id')
    expect(await scan.toArray()).toStrictEqual([rows[4], rows[2999]])
  })

  test('come from stored tasks', async () => {
    const read: unknown[] = []
    for await (const task of (await open(path, { values })).scan().plan())
      read.push(...(await runTask(JSON.parse(JSON.stringify(task))).toArray()))
    expect(read).toStrictEqual(rows)
  })

  test('go to a table, and come from it', async () => {
    const table = await createTable(`${folder.path}/table`, { schema: (await open(path)).schema })
    await table.append(rows)
    expect(await (await openTable(`${folder.path}/table`, { values })).scan().toArray()).toStrictEqual(rows)
  })
})
