import fc from 'fast-check'
import { afterEach, expect, it, vi } from 'vitest'
import * as marquet from '../../src/index.js'
import { sortBudget } from '../../src/scan/order/sorter.js'
import { History } from '../iceberg/random-history.js'
import { marquet as built, opened } from '../iceberg/tables.js'
import { Random, times } from '../kernels/random.js'
import { forSeedsAsync } from '../scan/seeds.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { ROW_VALUES } from '../support/arbitrary-rows.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { drawOrder, type ModelKey } from './model.js'

const folder = tempFolder()
const BUDGET = { ...sortBudget }

afterEach(() => {
  Object.assign(sortBudget, BUDGET)
  vi.unstubAllEnvs()
})

/** The small ones spill, and merge in several passes. */
function drawBudget(random: Random): void {
  const small = { runBytes: random.pick([2000, 20_000]), blockBytes: random.pick([30, 700]) }
  Object.assign(sortBudget, random.chance(0.5) ? BUDGET : small)
}

/** The leaves outside lists and maps. */
function keysOf(fields: w.Schema, parents: readonly string[] = []): ModelKey[] {
  return fields.flatMap(({ name, type }): ModelKey | ModelKey[] => {
    const path = [...parents, name]
    if (type.kind !== 'leaf') return type.kind === 'struct' ? keysOf(type.fields, path) : []
    function read(row: w.Row) {
      const value = path.reduce<unknown>((parent, step) => (parent as w.Row | null)?.[step] ?? null, row)
      const { sortKey, store } = type as w.LeafType
      return value === null ? null : sortKey ? sortKey(store(value)) : (value as bigint)
    }
    return { column: path.join('.'), read }
  })
}

it('orders files of any schema and encoding by keys of any type', async () => {
  const { MARQUET_TEST_SEED = 1, MARQUET_TEST_RUNS = 1 } = process.env
  const files = fc.noShrink(arbitraryFile({ depth: 2, maxColumns: 5, maxRows: 400 }))
  const property = fc.asyncProperty(files, fc.noBias(fc.integer()), async ({ bytes, schema, rows }, seed) => {
    const keys = keysOf(schema)
    fc.pre(keys.length > 0)
    const random = new Random(seed)
    const file = await marquet.open(bytes, { values: ROW_VALUES })
    for (let i = 0; i < 4; i++) {
      drawBudget(random)
      const unordered = file.scan({ threads: 1, pushdown: random.chance(0.8), batchSize: random.pick([7, 4096]) })
      const { scan, expected, text } = drawOrder(marquet, random, unordered, rows, keys)
      expect(await scan.toArray(), text).toEqual(expected)
    }
  })
  await fc.assert(property, { seed: Number(MARQUET_TEST_SEED), numRuns: 60 * Number(MARQUET_TEST_RUNS) })
})

const SCHEMA = [
  w.required('id', w.INT32),
  w.optional('drift', w.INT64),
  w.optional('few', w.INT32),
  w.optional('real', w.DOUBLE),
  w.optional('text', w.STRING),
]
const PIECES = ['', 'a', '\0', '\x01', '\x02', 'https://example.org/a/long/path/', 'é', '😀', '\uffee', 'x'.repeat(300)]

const byColumn = (column: string): ModelKey => ({
  column,
  read: row =>
    typeof row[column] === 'string' ? Buffer.from(row[column]).toString('latin1') : (row[column] as number),
})

/** Files with many ties, and a column in rough order for statistics to skip by. */
function drawFolder(random: Random): { path: string; rows: w.Row[] } {
  const name = String(random.uint32())
  const [nulls, nans, slope] = [random.pick([0, 0.001, 0.3]), random.pick([0, 0.002]), random.pick([-1, 1])]
  const orNull = (value: unknown) => (random.chance(nulls) ? null : value)
  let id = 0
  const rows = times(random.between(1, 4), part => {
    const own = times(random.between(0, 1500), () => ({
      id: id++,
      drift: orNull(BigInt((slope * id + random.between(0, 200)) >> 3)),
      few: orNull(random.between(-1, 1)),
      real: orNull(random.chance(nans) ? Number.NaN : slope * id * random.pick([0, -0, 0.5, 0.501])),
      text: orNull(times(random.between(0, 3), () => random.pick(PIECES)).join('')),
    }))
    const options = {
      rowGroupRows: random.pick([100, 2000]),
      pageSlots: 40,
      statistics: random.chance(0.9),
      nanCounts: random.chance(0.5),
      pageIndex: random.chance(0.5),
      columns: random.chance(0.5) ? { text: { dictionary: 'RLE_DICTIONARY' as const } } : {},
    }
    folder.write(`${name}/part=${part}/data.parquet`, w.writeParquet(SCHEMA, own, options))
    return own.map(row => ({ ...row, part }))
  })
  return { path: `${folder.path}/${name}`, rows: rows.flat() }
}

it.each([
  ['on the calling thread', marquet, 1, 12],
  ['on workers', built, 2, 5],
])('orders folders, with filters, projections and computed keys, %s', (_, library, threads, runs) => {
  vi.stubEnv('MARQUET_FORCE_THREADS', '1')
  const keys: ModelKey[] = [
    ...['drift', 'drift', 'few', 'real', 'text', 'part'].map(byColumn),
    { column: library.expr`1 - drift`, read: ({ drift }) => (drift === null ? null : 1n - (drift as bigint)) },
  ]
  return forSeedsAsync(runs, async random => {
    const { path, rows } = drawFolder(random)
    const files = await library.open(path)
    for (let i = 0; i < 10; i++) {
      drawBudget(random)
      sortBudget.runBytes *= 10
      const [all, isFiltered] = [files.scan({ threads, pushdown: random.chance(0.9) }), random.chance(0.3)]
      const passing = isFiltered ? rows.filter(({ few }) => few === 1) : rows
      const { scan, expected, text } = drawOrder(
        library,
        random,
        isFiltered ? all.where('few = 1') : all,
        passing,
        keys,
      )
      const column = random.pick(['id', 'id', 'drift', 'text'])
      expect(await scan.select(column).toArray(), text).toEqual(expected.map(row => ({ [column]: row[column] })))
    }
  })
})

it('orders groups', () =>
  forSeedsAsync(8, async random => {
    const { path, rows } = drawFolder(random)
    const all = (await marquet.open(path)).scan({ threads: 1 })
    const groups = await all.groups({ n: marquet.count(), first: marquet.min('id') }, { groupBy: ['drift', 'text'] })
    const unordered = await groups.toArray()
    expect(unordered.reduce((sum, { n }) => sum + (n as number), 0)).toBe(rows.length)
    for (let i = 0; i < 6; i++) {
      drawBudget(random)
      sortBudget.runBytes *= 10
      const keys = ['n', 'drift', 'text'].map(byColumn)
      const { scan, expected, text } = drawOrder(marquet, random, groups, unordered, keys)
      expect(await scan.toArray(), text).toEqual(expected)
    }
  }))

it('orders Iceberg tables, whose rows have been deleted and whose schemas have changed', () =>
  forSeedsAsync(10, async random => {
    const table = await opened(new History(random).table, { values: ROW_VALUES })
    const rows = await table.scan().toArray()
    const keys: ModelKey[] = [
      ...['id', 'n', 'at', 'name'].map(byColumn),
      { column: 'box.grade', read: ({ box }) => (box as { grade: number } | null)?.grade ?? null },
    ]
    for (let i = 0; i < 8; i++) {
      const { scan, expected, text } = drawOrder(built, random, table.scan(), rows, keys)
      expect(await scan.toArray(), text).toEqual(expected)
    }
  }))
