import { readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { describe, expect, it } from 'vitest'
import * as marquet from '../../src/index.js'
import { collect, expectFailure, range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { sent, throughTasks } from '../support/through-tasks.js'
import { BINARY, DOUBLE, INT64, required, writeParquet } from '../support/writer/index.js'
import { fileOf, rowsFrom } from './files.js'

const { avg, count, eq, InvalidArgumentError, isIn, lt, max, mergePartials, open, runTask, sum } = marquet
const byTasks = throughTasks(marquet)
const folder = tempFolder()
const paths = [0, 1].map(day => folder.write(`days/day=${day}/part.parquet`, fileOf(rowsFrom(100 * day, 100))))
const days = await open(join(folder.path, 'days'))
const layoutOf = tasks => tasks.map(({ file, rowGroups }) => [paths.indexOf(file.location), rowGroups])

describe('a plan', () => {
  it('has a task for each file, however small', async () => {
    expect(layoutOf(await collect(days.scan().plan()))).toEqual([0, 1].map(file => [file, range(10)]))
  })

  it('sizes tasks by the columns that they read', async () => {
    const { rowGroups } = await days.metadata(0)
    const idBytes = rowGroups[0].columns[0].metaData.totalCompressedSize
    const scan = days.scan().where('day = 0')
    const tasks = await collect(scan.select('id').plan({ targetBytes: 4 * idBytes }))
    expect(layoutOf(tasks)).toEqual([
      [0, [0, 1, 2, 3]],
      [0, [4, 5, 6, 7]],
      [0, [8, 9]],
    ])
    expect(tasks.map(({ bytes }) => bytes)).toEqual([4, 4, 2].map(groups => groups * idBytes))
    expect((await collect(scan.plan({ targetBytes: 4 * idBytes }))).length).toBeGreaterThan(3)
  })

  it('leaves out what partitions, statistics and a byte range rule out', async () => {
    expect(layoutOf(await collect(days.scan().where('id IN (5, 135, 178)').plan()))).toEqual([
      [0, [0]],
      [1, [3, 7]],
    ])
    expect(await collect(days.scan().where('day = 7').plan())).toEqual([])
    expect(layoutOf(await collect(days.scan().byteRange(0, 100).plan()))).toEqual([
      [0, [0]],
      [1, [0]],
    ])
  })

  it('is plain JSON, with ids that differ, and is the same each time', async () => {
    const plan = () => collect(days.scan().where(lt('id', 150n)).plan({ targetBytes: 1 }))
    const tasks = await plan()
    expect(sent(tasks)).toStrictEqual(tasks)
    expect(new Set(tasks.map(({ id }) => id)).size).toBe(15)
    expect(await plan()).toEqual(tasks)
  })

  it('gives its first task before it has opened the last file, and reads no page', async () => {
    const many = range(60).map(i => folder.write(`many/${String(i).padStart(2, '0')}.parquet`, fileOf(rowsFrom(i, 1))))
    let stats: marquet.ScanStats | undefined
    for await (const _ of (await open(many)).scan({ onStats: figures => (stats = figures) }).plan()) break
    expect(stats).toMatchObject({ filesRead: 1, pagesRead: 0 })
  })

  it('names a file by its absolute path', async () => {
    const [task] = await collect((await open(relative('.', paths[0]))).scan().plan())
    expect(task.file?.location).toBe(paths[0])
  })

  it('fails at a file that does not fit the others', async () => {
    const other = folder.write('other.parquet', writeParquet([required('id', INT64)], [{ id: 1n }]))
    const scan = (await open([paths[0], other], { partitions: false })).scan().select('id')
    await expectFailure(collect(scan.plan()), marquet.SchemaIncompatibleError, /other.parquet, column id/)
  })

  it.each([
    ['bytes', () => readFileSync(paths[0])],
    ['a Blob', () => new Blob([readFileSync(paths[0])])],
  ])('is refused for %s', async (_, source) => {
    await expectFailure(collect((await open(source())).scan().plan()), InvalidArgumentError, /cannot be planned/)
  })

  it('checks its options', async () => {
    await expectFailure(collect(days.scan().plan({ targetBytes: 0 })), InvalidArgumentError, /targetBytes/)
    const sliced = days.scan().limit(1)
    await expectFailure(collect(sliced.plan({ aggregate: { n: count() } })), InvalidArgumentError, /cannot follow/)
  })

  it('stops with its signal', async () => {
    const controller = new AbortController()
    const tasks = days.scan({ signal: controller.signal }).plan({ targetBytes: 1 })
    await tasks.next()
    controller.abort(new Error('enough'))
    await expect(collect(tasks)).rejects.toThrow('enough')
  })
})

describe('tasks', () => {
  it('carry partition values, generated columns and value options', async () => {
    const options = { fileNameColumn: 'file', rowNumberColumn: 'row', values: { int64: 'string' } } as const
    const scan = (await open(join(folder.path, 'days'), options)).scan().where('row = 57')
    expect(await byTasks.rows(scan.select('id', 'day', 'file', 'row'))).toMatchObject([
      { id: 57, file: paths[0], row: '57' },
      { id: 157, file: paths[1], row: '57' },
    ])
  })

  it('carry literals that JSON lacks', async () => {
    const rows = [
      { big: 2n ** 62n + 1n, x: Number.NaN, b: Uint8Array.of(0, 255) },
      { big: 2n ** 62n, x: Number.NEGATIVE_INFINITY, b: Uint8Array.of(1) },
    ]
    const file = writeParquet([required('big', INT64), required('x', DOUBLE), required('b', BINARY)], rows)
    const scan = (await open(folder.write('literals.parquet', file))).scan()
    for (const row of rows) {
      for (const [name, value] of Object.entries(row))
        expect(await byTasks.rows(scan.where(isIn(name, [value])))).toEqual([row])
    }
  })

  it('give the same rows each time that they are run, as batches too', async () => {
    const [task] = await collect(days.scan({ batchSize: 4 }).select('id', 'name').plan({ targetBytes: 1 }))
    const run = runTask(task)
    expect(await collect(run.rows())).toEqual(rowsFrom(0, 10))
    expect((await collect(run.batches())).map(batch => batch.toRows())).toEqual(
      [0, 4, 8].map(at => rowsFrom(0, 10).slice(at, at + 4)),
    )
    expect(run.schema.leaves.map(({ name }) => name)).toEqual(['id', 'name'])
  })

  it('give either rows or a partial', async () => {
    const [[ofRows], [ofCount]] = [
      await collect(days.scan().plan()),
      await collect(days.scan().plan({ aggregate: { n: count() } })),
    ]
    expect([ofRows, ofCount].map(task => runTask(task).isAggregate)).toEqual([false, true])
    await expectFailure(runTask(ofRows).partial(), InvalidArgumentError, /planned without an aggregate/)
    await expectFailure(runTask(ofCount).toArray(), InvalidArgumentError, /gives a partial/)
  })
})

describe('mergePartials', () => {
  const partialsOf = async (scan, aggregate) =>
    Promise.all((await collect(scan.plan({ aggregate, targetBytes: 1 }))).map(task => runTask(task).partial()))

  it('counts a task that was run twice once', async () => {
    const partials = await partialsOf(days.scan(), { n: count(), ids: sum('id'), mean: avg('id') })
    expect(await mergePartials([...partials, ...sent(partials)])).toEqual({ n: 200, ids: 19_900n, mean: 99.5 })
  })

  it('refuses to go without any one partial', async () => {
    const partials = await partialsOf(days.scan(), { ids: sum('id') })
    expect(partials).toHaveLength(20)
    const without = (...positions) => mergePartials(partials.filter((_, i) => !positions.includes(i)))
    await expectFailure(without(0), InvalidArgumentError, /missing for 1 of 20 tasks .*"0-"/)
    await expectFailure(without(7, 12), InvalidArgumentError, /missing for 2 of 20 tasks .*"7-"/)
    await expectFailure(without(19), InvalidArgumentError, /the last task's partial is missing/)
  })

  it('refuses what is left over from another plan', async () => {
    const [all, fewer] = await Promise.all(
      [days.scan(), days.scan().where('id < 30')].map(scan => partialsOf(scan, { last: max('id') })),
    )
    for (const stray of [all[0], all[10], all[19]])
      await expectFailure(mergePartials([...fewer, stray]), InvalidArgumentError, /are of different plans/)
  })

  it('refuses the start of one plan with the end of another', async () => {
    const [one, other] = await Promise.all(
      ["name != 'x'", "name != 'y'"].map(filter => partialsOf(days.scan().where(filter), { last: max('id') })),
    )
    expect(other).toHaveLength(one.length)
    for (const cut of [1, 10, one.length - 1]) {
      const spliced = [...one.slice(0, cut), ...other.slice(cut)]
      await expectFailure(mergePartials(spliced), InvalidArgumentError, /are of different plans/)
    }
  })

  it('counts a file that was named twice twice', async () => {
    expect(await byTasks.aggregate((await open([paths[0], paths[0]])).scan(), { n: count() })).toEqual({ n: 200 })
  })

  it('gives the aggregate of no rows', async () => {
    const none = days.scan().where(eq('day', 7))
    expect(await byTasks.aggregate(none, { n: count(), last: max('name') })).toEqual({ n: 0, last: null })
    expect(await byTasks.aggregate(none, { n: count() }, ['name'])).toEqual([])
  })

  it('refuses partials of different aggregates, damaged ones, and none', async () => {
    const [[ofSum], [ofMax]] = await Promise.all([sum, max].map(fn => partialsOf(days.scan(), { x: fn('id') })))
    await expectFailure(mergePartials([ofSum, ofMax]), InvalidArgumentError, /of different aggregates/)
    const withState = state => [{ ...ofSum, groups: { ...ofSum.groups, states: [state] } }]
    await expectFailure(mergePartials(withState({ counts: [] })), InvalidArgumentError, /each figure for each group/)
    for (const totals of [['x'], [''], [null], [`1${'0'.repeat(40)}`], undefined])
      await expectFailure(mergePartials(withState({ counts: [1], totals })), InvalidArgumentError, /damaged/)
    await expectFailure(mergePartials(withState({ counts: [-1] })), InvalidArgumentError, /an array of counts/)
    await expectFailure(mergePartials([]), InvalidArgumentError, /no partials/)
    await expectFailure(mergePartials(ofSum), InvalidArgumentError, /an array or another iterable/)
  })
})
