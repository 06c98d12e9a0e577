// That the flags of cat, agg and explain reach the library. What they mean is tested there.

import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { expectError, lines, outputOf, run } from './marquet.js'

const folder = tempFolder()
const id = w.required('id', w.INT32)
const schema = [
  id,
  w.required('unit price, net', w.decimal(9, 2, 'INT32')),
  w.required('driver', w.group(w.required('name', w.STRING), w.required('age', w.INT32))),
]
const rows = range(30).map(id => ({ id, 'unit price, net': `${id}.10`, driver: { name: 'ab'[id % 2], age: 20 + id } }))
const path = folder.write('trips.parquet', w.writeParquet(schema, rows, { rowGroupRows: 10, statistics: true }))

const table = join(folder.path, 'table')
folder.write('table/k=1/part', w.writeParquet([id, w.required('a', w.INT32)], [{ id: 1, a: 5 }]))
const second = folder.write('table/k=2/part', w.writeParquet([id], [{ id: 2 }]))

describe('cat', () => {
  test('selects, filters by every --where, and then takes the offset, limit and tail', async () => {
    const slices = ['--tail', '2', '--limit', '4', '--offset', '1']
    const filters = ['--where', 'id >= 10', '-w', "Driver.Name = 'b'"]
    expect(await outputOf(['cat', path, '--columns', 'driver.age, "unit price, net"', ...slices, ...filters])).toBe(
      lines('{"driver":{"age":37},"unit price, net":"17.10"}', '{"driver":{"age":39},"unit price, net":"19.10"}'),
    )
  })

  test('samples the rows that pass, in their order, and the same ones for a seed', async () => {
    const cat = ['cat', path, '-c', 'id', '-w', 'id >= 10', '--order-by', 'id desc']
    const sample = await outputOf([...cat, '--sample', '5', '--seed', '1'])
    const all = (await outputOf(cat)).split(/(?<=\n)/)
    expect(all.filter(line => sample.includes(line)).join('')).toBe(sample)
    expect(sample.match(/\n/g)).toHaveLength(5)
    expect(await outputOf([...cat, '--sample', '5', '--seed', '1'])).toBe(sample)
    expect((await run([...cat, '--seed', '1'])).stderr).toContain('--seed applies only with --sample')
  })

  test.each([
    [[], 1],
    [['--no-pushdown'], 3],
  ])('with %j reads %i row groups', async (flags, rowGroupsRead) => {
    const { stdout, stderr } = await run(['cat', path, '-c', 'id', '-w', 'id = 15', '--stats', ...flags])
    expect(stdout).toBe(lines('{"id":15}'))
    expect(JSON.parse(stderr)).toMatchObject({ rowGroupsRead })
  })

  test('merges schemas, types partitions, and adds file names and row numbers', async () => {
    const flags = ['--merge-schema', '--partitions', 'k:string', '--file-name-column', 'f', '--row-number-column', 'r']
    expect(await outputOf(['cat', table, '--tail', '1', ...flags])).toBe(
      lines(JSON.stringify({ id: 2, a: null, k: '2', f: second, r: 0 })),
    )
  })

  test('reads sources in their order, expands globs, and can ignore partitions', async () => {
    expect(await outputOf(['cat', second, join(table, '*1/*'), '--no-partitions'])).toBe(lines('{"id":2}', '{"id":1}'))
  })

  test.each([
    [[], ''],
    [['--schema-check', 'lazy'], lines('{"id":1,"a":5,"k":1}')],
  ])('with %j prints %j before a file that does not fit', async (flags, stdout) => {
    const outcome = await run(['cat', table, ...flags])
    expectError(outcome, 1, /k=2.part, column a: .*--merge-schema/)
    expect(outcome.stdout).toBe(stdout)
  })
})

test('agg names each result as it was typed, after the groups', async () => {
  const select = 'count(*), SUM("unit price, net"),avg( id ), max(driver.age)'
  const output = await outputOf(['agg', path, '--select', select, '--group-by', 'DRIVER.name', '-w', 'id < 4'])
  expect(output.trimEnd().split('\n').sort()).toEqual([
    '{"driver.name":"a","count(*)":2,"SUM(\\"unit price, net\\")":"2.20","avg( id )":1,"max(driver.age)":22}',
    '{"driver.name":"b","count(*)":2,"SUM(\\"unit price, net\\")":"4.20","avg( id )":2,"max(driver.age)":23}',
  ])
})

describe('flags that take SQL', () => {
  const names = ['a', 'b', 'a AS b', 'a-b', "it's (odd", 'order']
  const odd = folder.write(
    'odd.parquet',
    w.writeParquet(
      names.map(name => w.required(name, w.INT32)),
      [Object.fromEntries(names.map((name, i) => [name, 10 * i]))],
    ),
  )
  const csv = (...args: string[]) => outputOf([...args, '-f', 'csv'])

  test("--columns takes a column's name for that, whatever it looks like", async () => {
    const columns = `a AS b, a-b, it's (odd, coalesce(b, 1) - a as "x, y", order, 'p,"q' AS text`
    expect(JSON.parse(await outputOf(['cat', odd, '-c', columns]))).toEqual({
      'a AS b': 20,
      'a-b': 30,
      "it's (odd": 40,
      'x, y': 10,
      order: 50,
      text: 'p,"q',
    })
    expect(await csv('agg', odd, '--select', 'sum(order)', '--group-by', 'a AS b')).toBe(
      lines('a AS b,sum(order)', '20,50'),
    )
  })

  test('a path still prunes, and the filter and the order see computed and unselected columns', async () => {
    const flags = [
      '-c',
      'driver.age, id % 3 AS rest',
      '-w',
      'rest > 0',
      '--order-by',
      '2 desc',
      '--order-by=-id',
      '-n',
      '2',
    ]
    expect(await outputOf(['cat', path, ...flags])).toBe(
      lines('{"driver":{"age":49},"rest":2}', '{"driver":{"age":46},"rest":2}'),
    )
  })

  test('of a stored and a computed column with one name, the filter means the first and the order the second', async () => {
    const flags = ['-c', '0 - id AS id, id * 2 AS twice', '-w', 'id > 27 and twice > 0', '--order-by', 'id + 0']
    expect(await outputOf(['cat', path, ...flags])).toBe(lines('{"id":-29,"twice":58}', '{"id":-28,"twice":56}'))
  })

  test('--distinct comes after the filter, and before the order and the slices', async () => {
    const flags = [
      '-c',
      'nullif(id % 4, 1) AS n',
      '-w',
      'id < 3 or id > 27',
      '--distinct',
      '--order-by',
      'n desc nulls first',
    ]
    expect(await outputOf(['cat', path, ...flags, '-n', '2'])).toBe(lines('{"n":null}', '{"n":2}'))
  })

  test('agg computes keys and figures, and filters, orders and limits the groups', async () => {
    const select = 'count(DISTINCT id % 2), median( id ) AS "2", sum(id) FILTER (WHERE id < 25) + 1 AS total'
    const flags = [
      '--group-by',
      'DRIVER.name, id >= 20',
      '--having',
      'total > 43',
      '--order-by',
      'total desc',
      '-n',
      '3',
    ]
    expect(await csv('agg', path, '--select', select, ...flags)).toBe(
      lines(
        'driver.name,id >= 20,count(DISTINCT id % 2),2,total',
        'b,false,1,10,101',
        'a,false,1,9,91',
        'a,true,1,24,67',
      ),
    )
  })

  test('agg gives a key once, though --select repeats it', async () => {
    const flags = ['--select', 'driver.name, count(*), driver.name AS again', '--group-by', 'driver.name']
    expect(await csv('agg', path, ...flags, '--order-by', '1')).toBe(
      lines('driver.name,count(*),again', 'a,15,a', 'b,15,b'),
    )
  })

  test.each([
    [['agg', '--select', 'count(*)', '--group-by', '1'], /not a position or text/],
    [['agg', '--select', 'count(*)', '--group-by', "'id'"], /not a position or text/],
    [['cat', '--order-by', "'id'"], /orders nothing/],
    [['cat', '-c', 'driver', '--distinct', '--order-by', 'id'], /only what is selected/],
  ])('%j is wrong usage', async (args, message) => {
    expectError(await run([...args, path]), 2, message)
  })

  test('plan takes them, and run gives the result', async () => {
    const tasks = await outputOf(['plan', path, '--select', 'sum(id * 2) AS n', '--group-by', 'id < 0 AS none'])
    expect(await outputOf(['run'], { input: Buffer.from(tasks) })).toBe(lines('{"none":false,"n":870}'))
  })
})

describe('explain', () => {
  test('prints the schema, the filters and what is skipped', async () => {
    expect(await outputOf(['explain', path, '-c', 'id', '-w', 'id = 15'])).toMatch(
      /required int32 id;\n}.*pushed down +id = 15.*skipped by statistics +0 +2 .*read, at most +1 +1 /s,
    )
  })

  test('gives JSON, and takes aggregates', async () => {
    const output = await outputOf(['explain', table, '--select', 'count(*), sum(id)', '--group-by', 'k', '-f', 'json'])
    expect(JSON.parse(output)).toMatchObject({
      aggregates: { pushedDown: ['count(*)'], leftOver: ['sum(id)'] },
      read: { files: 2 },
    })
  })
})

test.each([
  [['cat', '--where', 'id >> 1'], /character 5: .*\n +id >> 1\n {6}\^/],
  [['cat', '--where', "id = 'x'"], /'x' cannot be read as a value of id/],
  [['cat', '--columns', 'ID', '--case-sensitive'], /the nearest is id/],
  [['cat', '--columns', 'id,,driver'], /--columns has an empty name/],
  [['cat', '--columns', 'id, driver nme'], /no column driver nme; the nearest is driver.name$/m],
  [['cat', '--columns', 'id * 2'], /an expression needs AS/],
  [['cat', '--columns', 'id,idd + 1 AS x'], /item 2 of --columns at character 1: .*the nearest is id/],
  [['cat', '--order-by', 'id, 4'], /--order-by at character 5: there is no column 4/],
  [['explain', '--having', 'id > 1'], /--having applies only with/],
  [['cat', '--partitions', 'k'], /--partitions takes pairs/],
  [['agg', '--select', 'count(*), id'], /--select at character 11: the column id must be in GROUP BY/],
])('%j is wrong usage', async (args, message) => {
  expectError(await run([...args, path]), 2, message)
})

test('a list flag that is repeated adds to its list', async () => {
  expect(await outputOf(['cat', path, '-c', 'driver.age', '-c', 'id', '-n', '1'])).toBe(
    lines('{"driver":{"age":20},"id":0}'),
  )
  expect(await outputOf(['agg', path, '--select', 'min(id)', '--select', 'max(id)'])).toBe(
    lines('{"min(id)":0,"max(id)":29}'),
  )
})
