import { describe, expect, it } from 'vitest'
import { InvalidArgumentError, open } from '../../src/index.js'
import { expectFailure, recordingSource } from '../support/reading.js'
import { measure } from '../support/scanning.js'
import * as w from '../support/writer/index.js'

const int = (name: string): w.Field => w.optional(name, w.INT32)
const point = w.group(int('x'), int('y'))

describe('a path', () => {
  const file = w.writeParquet(
    [
      int('id'),
      w.optional('driver', w.group(int('age'), w.optional('home', point))),
      w.optional('stops', w.listOf(w.optional('element', point))),
      w.optional('places', w.mapOf(w.required('key', w.STRING), w.optional('value', point))),
    ],
    [
      {
        id: 1,
        driver: { age: 30, home: { x: 1, y: 2 } },
        stops: [{ x: 3, y: 4 }, null],
        places: { a: { x: 5, y: 6 } },
      },
      { id: 2, driver: { age: 40, home: null }, stops: [], places: null },
    ],
  )

  // Each leaf has one page, so the pages count the leaves that were read.
  // biome-ignore format: a case on each line
  it.each<[(string | string[])[], w.Row[], number]>([
    [['driver.home.y'], [{ driver: { home: { y: 2 } } }, { driver: { home: null } }], 1],
    [[['driver', 'age'], 'id'], [{ driver: { age: 30 }, id: 1 }, { driver: { age: 40 }, id: 2 }], 2],
    [['driver.home.x', 'driver.home'], [{ driver: { home: { x: 1, y: 2 } } }, { driver: { home: null } }], 2],
    [['id', 'ID'], [{ id: 1 }, { id: 2 }], 1],
    [['stops.element.y'], [{ stops: [{ y: 4 }, null] }, { stops: [] }], 1],
    [['stops.list.element.y'], [{ stops: [{ y: 4 }, null] }, { stops: [] }], 1],
    [['places.value.x'], [{ places: { a: { x: 5 } } }, { places: null }], 2],
  ])('%j reads only its leaves, in the order given', async (paths, rows, leaves) => {
    const { result, pagesRead } = await measure(file, scan => scan.select(...paths).toArray())
    expect(JSON.stringify(result)).toBe(JSON.stringify(rows))
    expect(pagesRead).toBe(leaves)
    expect((await open(file)).scan().select(...paths).schema.leaves).toHaveLength(leaves)
  })

  it('of a filter need not be selected, even in a struct that is', async () => {
    const scan = (await open(file)).scan().select('driver.age').where('driver.home.x = 1').where('id > 0')
    expect(await scan.toArray()).toEqual([{ driver: { age: 30 } }])
  })

  it('replaces those that were selected before', async () => {
    const scan = (await open(file)).scan().select('driver.age').select('id')
    expect(await scan.toArray()).toEqual([{ id: 1 }, { id: 2 }])
  })

  it.each([
    ['drivr', 'driver'],
    ['driver.hom.x', 'driver.home.x'],
    ['age', 'driver.age'],
    ['stops.y', 'stops.element.y'],
    ['id.x', 'id'],
  ])('%s is unknown, and %s is suggested', async (path, nearest) => {
    const scan = (await open(file)).scan().select(path)
    const message = `there is no column ${path}; the nearest is ${nearest}`
    await expect(scan.toArray()).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', message })
    expect(() => scan.schema).toThrow(message)
  })

  it.each([[[]], [[5]], [[[]]], [[['id', 5]]]])('cannot be %j', async paths => {
    const scan = (await open(file)).scan()
    expect(() => scan.select(...(paths as string[]))).toThrow(InvalidArgumentError)
  })
})

describe('a name', () => {
  const row = { total: 1, Total: 2, Other: 3, 'a.b': 4, a: { b: 5 }, 'sepal.length': 6, 'say "hi"': 7 }
  const schema = Object.keys(row).map(name => (name === 'a' ? w.optional(name, w.group(int('b'))) : int(name)))
  const file = w.writeParquet(schema, [row])
  const select = async (path: string | string[], caseSensitive?: boolean): Promise<unknown> =>
    (await (await open(file, { caseSensitive })).scan().select(path).toArray())[0]

  it.each<[string | string[], keyof typeof row]>([
    ['total', 'total'],
    ['Total', 'Total'],
    ['OTHER', 'Other'],
    ['a.b', 'a'],
    ['A.B', 'a'],
    ['"a.b"', 'a.b'],
    [['a.b'], 'a.b'],
    ['sepal.length', 'sepal.length'],
    ['"say ""hi"""', 'say "hi"'],
  ])('%j finds %s', async (path, name) => {
    expect(await select(path)).toEqual({ [name]: row[name] })
  })

  it('that fits two columns without case is ambiguous', () =>
    expectFailure(select('TOTAL'), InvalidArgumentError, /ambiguous: it could be total or Total/))

  it('must have the right case under caseSensitive, in filters too', async () => {
    await expectFailure(select('other', true), InvalidArgumentError, /the nearest is Other/)
    const scan = (await open(file, { caseSensitive: true })).scan().where('other = 3')
    await expectFailure(scan.toArray(), InvalidArgumentError, /the nearest is Other/)
  })
})

it('fetches no bytes of a large leaf that is left out', async () => {
  const fields = w.group(int('before'), w.required('blob', w.BINARY), int('after'))
  const rows = [{ s: { before: 1, blob: new Uint8Array(500_000), after: 2 } }]
  const source = recordingSource(w.writeParquet([w.required('s', fields)], rows))
  const dataset = await open(source)
  source.reads.length = 0
  expect(await dataset.scan().select('s.before', 's.after').toArray()).toEqual([{ s: { before: 1, after: 2 } }])
  expect(source.reads.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(1000)
})

it('takes the path that a printed schema shows, whatever its writer called the element', async () => {
  const file = w.writeParquet([w.optional('stops', w.listOf(w.optional('item', point)))], [{ stops: [{ x: 1, y: 2 }] }])
  expect(await (await open(file)).scan().select('stops.list.item.y').toArray()).toEqual([{ stops: [{ y: 2 }] }])
})
