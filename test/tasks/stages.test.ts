// Version 2: expressions, top-N, distinct rows and what follows groups. Expected rows come from plain JavaScript.

import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import * as marquet from '../../src/index.js'
import { query } from '../../src/sql/index.js'
import { everyType } from '../arrow/every-type.js'
import { drawTable } from '../scan/random-table.js'
import { forSeedsAsync } from '../scan/seeds.js'
import { collect, expectFailure, range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { sent, throughTasks } from '../support/through-tasks.js'
import { BINARY, INT32, required, writeParquet } from '../support/writer/index.js'
import { fileOf, rowsFrom } from './files.js'

const { and, asc, count, countDistinct, desc, eq, expr, max, median, mergePartials, min, open, runTask, sum } = marquet
const { InvalidArgumentError, Timestamp, UnsupportedError } = marquet
const byTasks = throughTasks(marquet)
const folder = tempFolder()
for (const day of [0, 1]) folder.write(`days/day=${day}/part.parquet`, fileOf(rowsFrom(30 * day, 30)))
const days = await open(join(folder.path, 'days'))
const all = days.scan()
const ROWS = rowsFrom(0, 60)
const ids = (some: readonly number[]) => some.map(id => ({ id }))
const idsNamed = (name: string | null) => ROWS.filter(row => row.name === name).map(({ id }) => id)
const tasksOf = async (scan: marquet.Scan, options = {}) =>
  sent(await collect(scan.plan({ targetBytes: 1, ...options })))
const partialsOf = async (scan: marquet.Scan) =>
  sent(await Promise.all((await tasksOf(scan)).map(task => runTask(task).partial())))

describe('the version', () => {
  const versionOf = async (scan: marquet.Scan, options = {}) => (await tasksOf(scan, options))[0].version

  it('is 1 wherever that can say the query', async () => {
    expect(await versionOf(all.where(expr`id IN (${[1, 2]}) AND NOT 5 < id`))).toBe(1)
    expect(await versionOf(all.select({ unused: expr`id + 1` }).select('id'))).toBe(1)
    expect(await versionOf(all.orderBy('name'), { aggregate: { n: sum('id') }, groupBy: ['name'] })).toBe(1)
    expect(await versionOf(await query('select id from all where id > 3 limit 2', { tables: { all } }))).toBe(1)
  })

  it.each([
    ['a filter', all.where('id + 1 > 2'), {}],
    ['a column', all.select({ same: expr`id` }), {}],
    ['an order', all.orderBy('id').limit(1), {}],
    ['distinct rows', all.distinct(), {}],
    ['a key', all, { groupBy: [{ odd: expr`id % 2` }] }],
    ['an argument', all, { aggregate: { n: sum(expr`id`) } }],
    ['a filtered aggregate', all, { aggregate: { n: count({ where: 'id > 1' }) } }],
    ['a function', all, { aggregate: { n: median('id') } }],
  ])('is 2 for %s, which version 1 may not hold', async (_, scan, options) => {
    const [task] = await tasksOf(scan, options)
    expect(task.version).toBe(2)
    expect(() => runTask({ ...task, version: 1 })).toThrow('task asks for more than version 1')
  })
})

describe('expressions', () => {
  it('filter and compute, under slices and by earlier names', async () => {
    const scan = all
      .select({ twice: expr`id * 2` })
      .where('twice % 14 = 0')
      .select('twice', 'name', { id: expr`-twice` })
    const rows = ROWS.filter(({ id }) => id % 7 === 0).map(({ id, name }) => ({
      twice: 2n * BigInt(id),
      name,
      id: -2n * BigInt(id),
    }))
    expect(await byTasks.rows(scan.offset(1).limit(5))).toEqual(rows.slice(1, 6))
    const run = runTask((await tasksOf(scan))[0])
    expect(String(run.schema)).toBe(String(scan.schema))
    expect(await collect(run.rows())).toEqual(rows.slice(0, 2))
    expect((await collect(run.batches())).flatMap(batch => batch.toRows())).toEqual(rows.slice(0, 2))
  })

  it('keep every kind of literal', async () => {
    const values = [
      2n ** 70n,
      Number.NEGATIVE_INFINITY,
      Number.NaN,
      Uint8Array.of(0, 255),
      new Date(5),
      new Timestamp(1, 2, false),
      null,
    ]
    const scan = all.select(Object.fromEntries(values.map((value, i) => [`v${i}`, expr`${value}`]))).limit(1)
    const [row] = await byTasks.rows(scan)
    expect(row).toStrictEqual((await scan.toArray())[0])
    expect([row.v1, row.v2, row.v3, String(row.v5)]).toEqual([...values.slice(1, 4), '1970-01-01T00:00:01.000000002'])
  })

  it('may name a column that they do not read', async () => {
    const scan = all.select({ none: expr`length(name) + NULL` }).where('id + 0 = 1')
    expect(await byTasks.rows(scan)).toEqual([{ none: null }])
  })

  it('are keys, arguments and filters of aggregates', async () => {
    const aggregate = {
      total: sum('next'),
      named: count({ where: and(eq('name', 'n1'), expr`next > 10`) }),
      kinds: countDistinct(expr`id % 10`, { where: 'next < 20' }),
      middle: median('id'),
    }
    const groups = await byTasks.aggregate(all.select({ next: expr`id + 1`, odd: expr`id % 2 = 1` }), aggregate, [
      'odd',
    ])
    expect(new Set(groups as [])).toEqual(
      new Set([
        { odd: false, total: 900n, named: 0, kinds: 5, middle: 29 },
        { odd: true, total: 930n, named: idsNamed('n1').filter(id => id > 9).length, kinds: 5, middle: 30 },
      ]),
    )
    expect(await byTasks.aggregate(all.where('id < 0'), { n: countDistinct('id'), m: median('id') })).toEqual({
      n: 0,
      m: null,
    })
  })

  it('compare text partition keys with numbers, in tasks and at the merge', async () => {
    for (const [i, shift] of ['01', '2', '10'].entries())
      folder.write(`shifts/shift=${shift}/a.parquet`, fileOf(rowsFrom(10 * i, 10)))
    const scan = (await open(join(folder.path, 'shifts'))).scan()
    expect((await scan.limit(1).toArray())[0].shift).toBe('01')
    const aggregate = { late: count({ where: 'shift > 1' }), none: count({ where: 'shift = 99' }) }
    expect(await byTasks.aggregate(scan, aggregate)).toEqual({ late: 20, none: 0 })
    expect(await byTasks.aggregate(scan.where('id < 0'), aggregate)).toEqual({ late: 0, none: 0 })
    const top = scan.select('id', { isLast: expr`shift = 10` }).orderBy(desc('isLast')).limit(1)
    expect(await byTasks.rows(top)).toEqual([{ id: 20, isLast: true }])
  })

  it('take binary for text where the values say so', async () => {
    const rows = ['b', 'A', 'c'].map(text => ({ raw: new TextEncoder().encode(text) }))
    const path = folder.write('raw.parquet', writeParquet([required('raw', BINARY)], rows, { rowGroupRows: 1 }))
    const scan = (await open(path, { values: { binary: 'string' } })).scan()
    expect(await byTasks.rows(scan.orderBy(expr`lower(raw)`).limit(2))).toEqual([{ raw: 'A' }, { raw: 'b' }])
    expect(await byTasks.aggregate(scan, { last: max(expr`upper(raw)`), first: min('raw') })).toEqual({
      last: 'C',
      first: 'A',
    })
  })
})

describe('a top-N', () => {
  const ordered = all.select('id').orderBy(desc('name', { nulls: 'first' }))
  const expected = [null, 'n1', 'n0'].flatMap(idsNamed)

  it.each([
    ['a limit', ordered.limit(25), expected.slice(0, 25)],
    ['an offset and a limit', ordered.offset(18).limit(4), expected.slice(18, 22)],
    ['a tail', ordered.tail(7), expected.slice(-7)],
    ['an offset and a tail', ordered.offset(57).tail(7), expected.slice(57)],
    ['a limit and a tail', ordered.limit(21).tail(2), expected.slice(19, 21)],
    ['more than there are', ordered.limit(Number.MAX_SAFE_INTEGER), expected],
    ['none', ordered.limit(0), []],
    ['no file', ordered.where('id < 0').limit(3), []],
  ])('keeps ties in the order of the source, with %s', async (_, scan, some) => {
    expect(await byTasks.rows(scan)).toEqual(ids(some))
  })

  it("goes by a computed column that hides the table's, and by what is not selected", async () => {
    const scan = all
      .select({ id: expr`-id`, 'key 1': expr`name`, task: expr`day` })
      .orderBy(desc('day'), asc('id'))
      .limit(1)
    expect(await byTasks.rows(scan)).toEqual([{ id: -59n, 'key 1': 'n1', task: 1n }])
  })

  it('gives every type as the scan does', async () => {
    const scan = (await open(folder.write('types.parquet', everyType({ rowGroupRows: 1 })))).scan()
    expect(await byTasks.rows(scan.orderBy(asc('flag', { nulls: 'first' })).limit(5))).toStrictEqual(
      (await scan.toArray()).reverse(),
    )
    await forSeedsAsync(10, async random => {
      const { rows, files, options } = drawTable(random)
      const dataset = await open(
        files.map((file, i) => folder.write(`random-${i}.parquet`, file)),
        options,
      )
      expect(await byTasks.rows(dataset.scan().orderBy(expr`1`).limit(70))).toStrictEqual(rows.slice(0, 70))
    })
  })

  it('sends no more rows than could win', async () => {
    const partials = await partialsOf(ordered.offset(1).limit(2))
    expect(partials.map(partial => partial.rows.map(([{ length }]) => length))).toEqual(range(6).map(() => [3]))
  })

  it('counts a task once, and misses one even where no row is wanted', async () => {
    const partials = await partialsOf(ordered.limit(2))
    expect(await mergePartials([...partials, ...partials])).toEqual(ids([0, 3]))
    for (const some of [partials, await partialsOf(ordered.limit(0))])
      await expectFailure(mergePartials(some.slice(1)), InvalidArgumentError, /missing for 1 of 6/)
    const others = await partialsOf(ordered.limit(3))
    await expectFailure(mergePartials([partials[0], others[1]]), InvalidArgumentError, /different queries/)
  })

  it('is refused without a limit', async () => {
    for (const scan of [ordered, ordered.offset(3)]) await expectFailure(tasksOf(scan), UnsupportedError, /a full sort/)
  })
})

describe('later stages', () => {
  const sql = async (text: string, t: marquet.Scan = all) => byTasks.rows(await query(text, { tables: { t } }))

  it('follow distinct rows', async () => {
    const distinct = all.select('name', { late: expr`id >= 58` }).distinct()
    expect(await byTasks.rows(distinct.where('late').orderBy('name'))).toEqual(
      ['n0', 'n1'].map(name => ({ name, late: true })),
    )
    expect(await byTasks.aggregate(distinct, { n: count() })).toEqual({ n: 5 })
  })

  it('are none where distinct rows are nested', async () => {
    const paths = ['a', 'b'].map(name => folder.write(`twice/${name}.parquet`, everyType()))
    const scan = (await open(paths)).scan().select('point', 'grid', 'names', 'triple', 'span')
    const rows = await byTasks.rows(scan.distinct())
    expect(rows).toHaveLength(2)
    expect(rows).toEqual(expect.arrayContaining(await scan.limit(2).toArray()))
  })

  it('follow groups, and groups of groups', async () => {
    const text = 'select name, sum(id) - min(id) as rest from t group by 1 having name is not null order by 2 desc'
    const rest = (name: string) => ({
      name,
      rest: BigInt(
        idsNamed(name)
          .slice(1)
          .reduce((a, b) => a + b),
      ),
    })
    expect(await sql(text)).toEqual([rest('n1'), rest('n0')])
    expect(await sql('select count(*) as n from t where id < 0')).toEqual([{ n: 0 }])
    const groups = await all.groups({ n: count() }, { groupBy: [{ rest: expr`id % 7` }] })
    expect(await sql('select n, count(*) as k from t group by n order by n', groups)).toEqual([
      { n: 8, k: 3 },
      { n: 9, k: 4 },
    ])
  })

  it('run in the tasks until one needs the rows of all', async () => {
    const computed = all.select({ n: expr`id + 1` }).offset(5).limit(40)
    expect(await sql('select n * 2 as m from t where n > 43', computed)).toEqual([{ m: 88n }, { m: 90n }])
    expect(await sql('select sum(n) as total from t where n > 43', computed)).toEqual([{ total: 89n }])
    expect(await sql('select n from t where n > 8 limit 3 offset 1', computed)).toEqual(
      [10n, 11n, 12n].map(n => ({ n })),
    )
    expect(await sql('select min(id) as least from t', all.orderBy(desc('id')).limit(15))).toEqual([{ least: 45 }])
    await expectFailure(sql('select n from t offset 1', computed), UnsupportedError, /an offset without a limit/)
  })
})

describe('what comes from a queue', async () => {
  const top = all.where('id + 1 > 0').orderBy('name').limit(2)
  const [task] = await tasksOf(top)
  const column = { op: 'column', column: ['id'] }
  const negated = (operand: unknown) => ({ op: 'call', name: '-', operands: [operand] })

  it.each([
    [null, /must be an object/],
    [{ op: 'keys' }, /must be one of "column"/],
    [{ op: 'column', column: [] }, /is empty/],
    [{ ...column, type: 'x' }, /has no "type"/],
    [{ op: 'literal' }, /lacks value/],
    [{ op: 'literal', value: [1] }, /must be a literal/],
    [{ op: 'literal', value: { spelled: 'number', text: 1 } }, /must be a literal/],
    [{ op: 'literal', value: { bigint: 'x' } }, /damaged literal/],
    [{ op: 'call', name: 'abs', operands: 'id' }, /must be an array/],
    [{ op: 'call', name: 'not', operands: [] }, /NOT of 0/],
    [range(100_000).reduce(negated, column), /nests more than 500/],
    [range(40).reduce(part => ({ op: 'call', name: '+', operands: [part, part] }), column), /more than 1000000 parts/],
  ])('has each term checked (%#)', (term, message) => {
    const expression = { op: 'expression', term }
    const places = [
      { where: [{ op: 'not', operand: expression }] },
      { orderBy: [{ term, descending: false, nullsFirst: false }] },
      { stages: [{ select: [{ name: 'a', term }] }] },
      { stages: [{ aggregate: { measures: [{ name: 'a', fn: 'count', where: expression }] } }] },
    ]
    // The last two cases are slow to refuse.
    for (const place of /more than/.test(message.source) ? places.slice(0, 1) : places)
      expect(() => runTask({ ...task, ...place })).toThrow(message)
  })

  it.each([
    ['a column', rows => rows[0].pop()],
    ['a length', rows => rows[0][0].length++],
    ['a buffer', rows => delete rows[0][0].values],
    ['offsets', rows => (rows[0][1].values = '')],
    ['base64', rows => (rows[0][0].values = '?')],
    ['a vector', rows => (rows[0][0] = null)],
  ])('has its rows checked for %s', async (_, damage) => {
    const partials = await partialsOf(top)
    damage(partials[2].rows)
    await expectFailure(mergePartials(partials), InvalidArgumentError, /task 2-\w+ has damaged rows/)
  })

  it('must give its columns the types that they have in the file', async () => {
    const schema = task.schema.map(element => (element.name === 'name' ? { name: 'name', type: 'INT64' } : element))
    await expectFailure(runTask({ ...task, schema }).partial(), InvalidArgumentError, /does not give name the type/)
  })

  it('may have its keys in any order, and columns that others lack', async () => {
    const partials = await partialsOf(await all.groups({ n: count({ where: 'id + 1 IN (1, 2, 50)' }) }))
    const reordered = JSON.parse(JSON.stringify(partials[1]), (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
    )
    reordered.schema[0].numChildren++
    reordered.schema.push({ name: 'more', type: 'INT32' })
    expect(await mergePartials(partials.with(1, reordered))).toEqual([{ n: 3 }])
  })

  it('is refused if its columns are of other types', async () => {
    const path = folder.write('other.parquet', writeParquet([required('name', INT32)], [{ name: 1 }]))
    const [own, other] = await Promise.all(
      [all, (await open(path)).scan()].map(scan => partialsOf(scan.select('name').distinct())),
    )
    await expectFailure(mergePartials([own[1], other[0]]), InvalidArgumentError, /different queries/)
  })
})
