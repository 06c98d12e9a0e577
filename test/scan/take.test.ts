import fc from 'fast-check'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { toArrowTable } from '../../src/arrow/index.js'
import { readCsv } from '../../src/import/index.js'
import * as marquet from '../../src/index.js'
import { count, desc, expr, InvalidArgumentError, LimitExceededError, open, type Scan, sum } from '../../src/index.js'
import { deepBudget } from '../../src/scan/order/reader.js'
import { inReadingOrder } from '../../src/scan/take/positions.js'
import { samplePositions } from '../../src/scan/take/sample.js'
import { writeBytes } from '../../src/write/index.js'
import { DeltaBuilder, ID, metadata, protocol } from '../delta/tables.js'
import { History } from '../iceberg/random-history.js'
import { idTable } from '../iceberg/small-tables.js'
import { marquet as built, opened } from '../iceberg/tables.js'
import { Random, times } from '../kernels/random.js'
import { drawOrder } from '../order/model.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { ROW_VALUES } from '../support/arbitrary-rows.js'
import { rangeServer } from '../support/range-server.js'
import { firstColumn, measure } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { forSeedsAsync } from './seeds.js'

const folder = tempFolder()
const BUDGET = { ...deepBudget }

afterEach(() => {
  Object.assign(deepBudget, BUDGET)
  vi.unstubAllEnvs()
})

const SCHEMA = [w.required('id', w.INT32), w.optional('few', w.INT32), w.required('text', w.STRING)]
const rowOf = (id: number): w.Row => ({ id, few: id % 7 === 0 ? null : id % 3, text: `${id}`.padEnd(200, '.') })
const fileOf = (rows: readonly w.Row[], options: w.WriteOptions = {}): Uint8Array =>
  w.writeParquet(SCHEMA, rows, { rowGroupRows: 1000, pageSlots: 100, statistics: true, pageIndex: true, ...options })
const ROWS = times(5000, rowOf)
const FILE = fileOf(ROWS)
const everything = async (): Promise<Scan> => (await open(FILE)).scan()

/** The positions in a sample depend only on the number of rows, so any file of that length shows them. */
async function sampled<Item>(items: readonly Item[], rows: number, seed: number): Promise<Item[]> {
  const scan = (await everything()).limit(items.length).select('id')
  return (await firstColumn(scan.sample(rows, { seed }))).map(id => items[id as number])
}

/** Takes or samples a scan's `rows`, perhaps twice over, and then asks for one position too many. */
async function checkChoices(random: Random, given: Scan, rows: readonly w.Row[], text = ''): Promise<void> {
  let [scan, expected] = [given, rows]
  for (let i = random.pick([1, 1, 2]); i > 0; i--) {
    const size = random.size(expected.length + 2)
    if (random.chance(0.4)) {
      const seed = random.uint32()
      scan = scan.sample(size, { seed })
      expected = await sampled(expected, size, seed)
    } else {
      const first = random.size(Math.max(expected.length - 1, 0))
      const last = Math.min(first + random.size(expected.length), expected.length - 1)
      const positions = times(expected.length && size, () => random.between(first, last))
      if (random.chance(0.3)) positions.sort((a, b) => a - b)
      scan = scan.take(positions)
      expected = positions.map(position => expected[position])
    }
  }
  expect(await scan.toArray(), text).toEqual(expected)
  const column = random.pick(scan.output.fields.map(({ name }) => name))
  expect(await firstColumn(scan.select([column]).offset(1)), text).toEqual(expected.slice(1).map(row => row[column]))
  expect(await scan.aggregate({ n: count() }), text).toEqual({ n: expected.length })
  await expect(given.take([0, rows.length]).toArray(), text).rejects.toThrow(`but the scan has ${rows.length} row`)
}

describe('gives what a model does', () => {
  it('for files of any schema and encoding', async () => {
    const files = fc.noShrink(arbitraryFile({ depth: 2, maxColumns: 4, maxRows: 200 }))
    const property = fc.asyncProperty(files, fc.noBias(fc.integer()), async ({ bytes, rows }, seed) => {
      await checkChoices(new Random(seed), (await open(bytes, { values: ROW_VALUES })).scan({ threads: 1 }), rows)
    })
    await fc.assert(property, { seed: 1, numRuns: 40 })
  })

  it.each([
    ['on the calling thread', marquet, 1, 14],
    ['on workers', built, 2, 3],
  ])('for folders, after filters, orders and slices, %s', (_, library, threads, runs) => {
    vi.stubEnv('MARQUET_FORCE_THREADS', '1')
    return forSeedsAsync(runs, async random => {
      const name = String(random.uint32())
      let id = 0
      const rows = times(random.between(1, 4), part => {
        const own = times(random.size(600), () => ({ ...rowOf(id++), text: random.pick(['', 'a', 'ab', 'b']) }))
        const layout = { rowGroupRows: random.pick([70, 1000]), pageSlots: 30, pageIndex: random.chance(0.5) }
        folder.write(`${name}/${part}.parquet`, fileOf(own, layout))
        return own
      }).flat() as w.Row[]
      const files = await library.open(`${folder.path}/${name}`)
      for (let i = 0; i < 6; i++) {
        // Without a margin, the bounds around deep rows often miss them.
        Object.assign(deepBudget, { leastDepth: random.pick([1, 1, 1e6]), margin: random.pick([0, 1, 4]) })
        const [filter, passes] = random.pick<[string, (row: w.Row) => boolean]>([
          ['true', () => true],
          ['few = 1', ({ few }) => few === 1],
          ['id >= 90', ({ id }) => (id as number) >= 90],
          ['id % 100 < 3', ({ id }) => (id as number) % 100 < 3],
        ])
        const options = { threads, pushdown: random.chance(0.8), batchSize: random.pick([50, 4096]) }
        const [all, passing] = [files.scan(options).where(filter), rows.filter(passes)]
        if (random.chance(0.5)) {
          const keys = ['id', 'few', 'text'].map(column => ({ column, read: (row: w.Row) => row[column] as number }))
          const { scan, expected, text } = drawOrder(library, random, all, passing, keys)
          expect(await scan.toArray(), text).toEqual(expected)
          await checkChoices(random, scan, expected, text)
        } else {
          const size = random.size(passing.length)
          const [scan, expected] = random.pick<[Scan, w.Row[]]>([
            [all, passing],
            [all.offset(size).limit(200), passing.slice(size, size + 200)],
            [all.tail(size), passing.slice(passing.length - size)],
          ])
          await checkChoices(random, scan, expected, filter)
        }
      }
    })
  })

  it('for Iceberg tables with deletes of every kind', () =>
    forSeedsAsync(10, async random => {
      const table = await opened(new History(random).table, { values: ROW_VALUES })
      for (const scan of [table.scan(), table.scan().where('n > 0'), table.scan().orderBy('name')])
        await checkChoices(random, scan, await scan.toArray())
    }))

  it('for a Delta table with a deletion vector', async () => {
    const table = new DeltaBuilder(protocol('deletionVectors'), metadata([ID]))
    const ids = times(900, id => id)
    const deleted = times(150, i => 2 * i)
    const [first, second, third] = times(3, i => table.ids(ids.slice(300 * i, 300 * i + 300)))
    table.commit(first, table.without(second, deleted), third)
    const scan = (await table.open()).scan()
    const live = ids.filter(id => !deleted.includes(id - 300))
    expect(await firstColumn(scan.take([749, 300, 449, 450, 0]))).toEqual([899, 301, 599, 600, 0])
    expect(await firstColumn(scan.sample(40, { seed: 3 }))).toEqual(await sampled(live, 40, 3))
  })

  it('for imported text', async () => {
    const rows = times(700, id => ({ id: BigInt(id), name: `n${id % 5}` }))
    const path = folder.write('rows.csv', `id,name\n${rows.map(({ id, name }) => `${id},${name}\n`).join('')}`)
    const scan = (await readCsv(path)).scan()
    const named = rows.filter(({ name }) => name === 'n1')
    await forSeedsAsync(4, async random => {
      await checkChoices(random, scan.offset(9), rows.slice(9))
      await checkChoices(random, scan.where("name = 'n1'"), named)
      await checkChoices(random, scan.orderBy(desc('id')), rows.toReversed())
    })
  })

  it('for groups and distinct rows', () =>
    forSeedsAsync(4, async random => {
      const scan = (await open(FILE)).scan({ threads: 1 }).select({ key: expr`id % 90` })
      const groups = await scan.groups({ n: count() }, { groupBy: ['key'] })
      for (const ordered of [groups.orderBy(desc('key')), scan.distinct().where('key > 4').orderBy('key')])
        await checkChoices(random, ordered, await ordered.toArray())
      const rows = await groups.toArray()
      expect(await groups.take([89, 3]).toArray()).toEqual([rows[89], rows[3]])
    }))
})

describe('reads only what holds the rows', () => {
  it('of a file', async () => {
    const read = await measure(FILE, scan => firstColumn(scan.take([4321, 7, 8, 4321, 250])))
    expect(read).toMatchObject({ result: [4321, 7, 8, 4321, 250], rows: 5, rowGroupsRead: 2, pagesRead: 3 * 3 })
    expect(await measure(FILE, scan => scan.sample(1, { seed: 1 }).toArray())).toMatchObject({ rows: 1, pagesRead: 3 })
  })

  it('of the columns that later steps use', async () => {
    expect(await measure(FILE, scan => scan.take([4321, 7]).select('id').toArray())).toMatchObject({ pagesRead: 2 })
    const counted = await measure(FILE, scan => scan.sample(500).aggregate({ n: count() }))
    expect(counted).toMatchObject({ result: { n: 500 }, pagesRead: 0 })
  })

  it('of a struct', async () => {
    const bytes = await writeBytes([1, 2].map(id => ({ box: { id, name: `${id}` } })))
    const read = await measure(bytes, scan => scan.take([1, 0]).select('box.name').toArray())
    expect(read).toMatchObject({ result: [{ box: { name: '2' } }, { box: { name: '1' } }], pagesRead: 1 })
  })

  it('under a filter, which is tested no further than the last position', async () => {
    const read = await measure(FILE, scan => firstColumn(scan.where('few = 1').take([1])), { threads: 1 })
    expect(read).toMatchObject({ result: [4], rowGroupsRead: 1 })
  })

  it("of a table, whose metadata counts its files' rows", async () => {
    let filesRead = 0
    const scan = (await opened(idTable([5, 6, 7, 8, 9]))).scan({ onStats: stats => (filesRead = stats.filesRead) })
    const ids = await firstColumn(scan)
    expect([await firstColumn(scan.take([4, 1])), filesRead]).toEqual([[ids[4], ids[1]], 2])
    expect([(await scan.sample(1).toArray()).length, filesRead]).toEqual([1, 1])
  })

  it('over HTTP', async () => {
    const bytes = fileOf(times(20_000, rowOf), { rowGroupRows: 10_000 })
    const server = await rangeServer(bytes)
    const dataset = await open(server.url('a.parquet'))
    server.hits.length = 0
    const read = await measure(dataset, scan => firstColumn(scan.take([19_000, 5000])))
    expect(read).toMatchObject({ result: [19_000, 5000], pagesRead: 6 })
    expect(server.hits.reduce((sent, hit) => sent + hit.sent, 0)).toBeLessThan(bytes.length / 20)
  })

  it('far down an order, but for two passes over the key', async () => {
    deepBudget.leastDepth = 1000
    const read = await measure(FILE, scan => firstColumn(scan.orderBy(desc('id')).offset(2510).limit(2)))
    expect(read).toMatchObject({ result: [2489, 2488], rows: 2, pagesRead: 2 * 50 + 3 })
  })

  it('as explain says', async () => {
    const plan = await (await everything()).take([4321, 7]).select('id').explain()
    expect(plan.read).toMatchObject({ rowGroups: 2, pages: 2 })
    expect(plan.skipped.slices).toMatchObject({ rowGroups: 3 })
    expect(plan.steps).toEqual(['TAKE 2', 'SELECT id'])
    const tested = await (await everything()).where('few = 1').sample(2, { seed: 9 }).explain()
    expect([tested.read.rowGroups, tested.steps]).toEqual([5, ['SAMPLE 2 SEED 9']])
  })
})

describe('take', () => {
  it.each([[[40n, 2n]], [[40, 2n]], [Int32Array.of(40, 2)], [BigUint64Array.of(40n, 2n)], [Float64Array.of(40, 2)]])(
    'accepts %o, and keeps a copy',
    async positions => {
      const scan = (await everything()).take(positions)
      positions.reverse()
      expect(await firstColumn(scan)).toEqual([40, 2])
    },
  )

  it.each([[3], ['12'], [null], [new Set([1])], [[-1]], [[1.5]], [['1']], [[null]], [[2n ** 60n]], [new Array(1)]])(
    'refuses %o',
    async positions => {
      const scan = await everything()
      expect(() => scan.take(positions as number[])).toThrow(InvalidArgumentError)
    },
  )

  it('orders positions of any size', () => {
    const { positions, reordering } = inReadingOrder(Float64Array.of(2 ** 53 - 1, 4096, 2 ** 32, 5, 2 ** 32 + 1, 5))
    expect([...positions]).toEqual([5, 4096, 2 ** 32, 2 ** 32 + 1, 2 ** 53 - 1])
    expect(reordering).toEqual({ ranks: Int32Array.of(3, 5, 1, 2, 4, 0), sources: Int32Array.of(0, 0, 1, 2, 3, 4) })
  })

  it('repeats a row any number of times', async () => {
    const positions = times(2000, i => (i === 1000 ? 3 : 9))
    expect(await firstColumn((await everything()).take(positions))).toEqual(positions)
  })

  it('can be filtered, ordered, aggregated, written and made into Arrow, but not planned', async () => {
    const scan = (await everything()).take([40, 2, 9, 40])
    expect(await firstColumn(scan.where('id > 2').orderBy('id').limit(2))).toEqual([9, 40])
    expect(await scan.aggregate({ total: sum('id') })).toEqual({ total: 91n })
    expect(await (await open(await writeBytes(scan))).scan().toArray()).toEqual([40, 2, 9, 40].map(rowOf))
    expect([...(await toArrowTable(scan)).getChild('id')]).toEqual([40, 2, 9, 40])
    await expect(scan.plan().next()).rejects.toThrow('take and sample cannot be planned as tasks')
  })
})

describe('a sample', () => {
  it('is the same for a seed, however the rows are laid out', async () => {
    const parts = [ROWS.slice(0, 1234), [], ROWS.slice(1234)].map(rows => fileOf(rows, { rowGroupRows: 300 }))
    const [whole, split] = [await everything(), (await open(parts)).scan()]
    const ids = await firstColumn(whole.sample(50, { seed: 7 }))
    expect(ids).toEqual([...new Set(ids as number[])].sort((a, b) => a - b))
    expect(ids).toHaveLength(50)
    expect(await firstColumn(split.sample(50, { seed: 7 }))).toEqual(ids)
    for (const seed of [8, 7 + 2 ** 32]) expect(await firstColumn(whole.sample(50, { seed }))).not.toEqual(ids)
  })

  it('of groups does not depend on the order in which they arise', async () => {
    const expected = await sampled(ROWS.slice(0, 500), 9, 1)
    for (const rows of [ROWS.slice(0, 500), ROWS.slice(0, 500).reverse()]) {
      const scan = (await open(fileOf(rows))).scan()
      for (const groups of [scan.distinct(), await scan.groups({}, { groupBy: ['id', 'few', 'text'] })])
        expect(await groups.sample(9, { seed: 1 }).toArray()).toEqual(expected)
    }
  })

  it('without a seed is drawn once, for all the runs of that scan', async () => {
    const scan = await everything()
    const sample = scan.sample(20)
    expect(await firstColumn(sample)).toEqual(await firstColumn(sample))
    expect(await firstColumn(scan.sample(20))).not.toEqual(await firstColumn(sample))
  })

  // The limits are the 99.9th percentiles of chi-squared, with one degree of freedom fewer than there are sets.
  it.each([
    [3, 6, 20, 43.8],
    [2, 33, 528, 633],
  ])('of %i in %i is each set as often as any other', (rows, total, sets, limit) => {
    const times = new Map<string, number>()
    for (let seed = 0; seed < 50 * sets; seed++) {
      const set = samplePositions(rows, total, seed).join()
      times.set(set, (times.get(set) ?? 0) + 1)
    }
    expect(times.size).toBe(sets)
    expect([...times.values()].reduce((sum, seen) => sum + (seen - 50) ** 2 / 50, 0)).toBeLessThan(limit)
  })

  it('has all the rows if there are fewer, and is refused if its positions would not fit in memory', async () => {
    expect(await (await everything()).limit(3).sample(1e12).toArray()).toEqual(ROWS.slice(0, 3))
    const scan = (await open(FILE, { limits: { memoryBytes: 100_000 } })).scan()
    await expect(scan.sample(4000).toArray()).rejects.toThrow(LimitExceededError)
    expect(() => scan.sample(-1)).toThrow(InvalidArgumentError)
    expect(() => scan.sample(1, { seed: 0.5 })).toThrow(InvalidArgumentError)
  })
})
