import { describe, expect, it } from 'vitest'
import { countRows } from '../../src/base/row-ranges.js'
import { columnsReadBy, isNullConstant } from '../../src/expr/expression.js'
import type { Scan } from '../../src/index.js'
import { splitByColumns, splitByRows, zip } from '../../src/scan/execute/split.js'
import { type Task, type TaskResult, taskWork } from '../../src/scan/task.js'
import { type FixedVector, noNulls } from '../../src/vector/vector.js'
import { forSeedsAsync } from '../scan/seeds.js'
import { collect, range } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { marquet, tasksSent } from './built.js'

const ROWS = 1000
const NAMES = ['a', 'b', 'c', 'd']
const schema = [...NAMES.map(name => w.required(name, w.INT32)), w.required('heavy', w.STRING)]
const rows = range(ROWS).map(i => ({ a: i, b: i, c: i, d: i, heavy: 'x'.repeat(200) }))

/** The task of a file that is too small to be split on its way to a worker. */
async function taskOf(run: (scan: Scan) => Promise<unknown>, pageSlots = 20): Promise<Task> {
  const bytes = w.writeParquet(schema, rows, { pageSlots, pageIndex: true, encodingStats: true })
  await run((await marquet.open(bytes)).scan({ threads: 2 }))
  expect(tasksSent()).toHaveLength(1)
  return tasksSent()[0]
}

const namesOf = (fields: readonly { name: string }[]): string[] => fields.map(field => field.name)

const outputsOf = ({ outputs }: Task): string[] => outputs.flatMap(columnsReadBy).map(({ names }) => names[0])

describe('splitByColumns', () => {
  it.each([2, 3, 4, 9])('gives each column to one of at most %i parts, and says where', async most => {
    const { tasks, origins } = splitByColumns(
      await taskOf(scan => scan.select(...NAMES).toArray()),
      Array(most).fill(0),
    )
    expect(tasks).toHaveLength(Math.min(most, 4))
    expect(origins.map(([part, position]) => outputsOf(tasks[part])[position])).toEqual(NAMES)
    expect(tasks.flatMap(task => namesOf(task.reads)).sort()).toEqual(NAMES)
  })

  it('gives less to a thread that is behind, and nothing to one that is far behind', async () => {
    const task = await taskOf(scan => scan.select(...NAMES).toArray())
    const uneven = splitByColumns(task, [0, taskWork(task) / 2])
    expect(uneven.tasks.map(part => part.outputs.length)).toEqual([3, 1])
    expect(uneven.threads).toEqual([0, 1])
    expect(splitByColumns(task, [2 * taskWork(task), 0])).toMatchObject({ tasks: [task], threads: [1] })
  })

  it('has every part read the tested column', async () => {
    const { tasks } = splitByColumns(
      await taskOf(scan =>
        scan
          .select(...NAMES)
          .where('a <> 5')
          .toArray(),
      ),
      [0, 0],
    )
    expect(tasks.map(task => namesOf(task.reads).includes('a'))).toEqual([true, true])
    expect(tasks.flatMap(task => outputsOf(task)).sort()).toEqual(NAMES)
  })

  it('leaves a task whole where one column is most of it', async () => {
    const task = await taskOf(scan => scan.toArray())
    expect(splitByColumns(task, [0, 0, 0, 0]).tasks).toEqual([task])
  })

  it('gives each measure to one part', async () => {
    const { count, sum } = marquet
    const task = await taskOf(scan => scan.aggregate({ n: count(), b: sum('b'), c: sum('c') }, { groupBy: ['a'] }))
    const { tasks } = splitByColumns(task, [0, 0])
    expect(tasks).toHaveLength(2)
    expect(range(3).map(i => tasks.filter(part => !isNullConstant(part.outputs[1 + i])).length)).toEqual([1, 1, 1])
  })
})

describe('splitByRows', () => {
  it.each([2, 3, 7])('cuts the rows into %i stripes, in order', async most => {
    const stripes = splitByRows(await taskOf(scan => scan.toArray()), most)
    const lengths = stripes.map(stripe => countRows(stripe.rows))
    expect(lengths).toHaveLength(most)
    let start = 0
    for (const [i, stripe] of stripes.entries()) {
      expect(stripe.rows.flat()).toEqual([start, start + lengths[i]])
      start += lengths[i]
    }
    expect(start).toBe(ROWS)
  })

  it.each([{ skip: 1 }, { take: 0 }, { take: 5 }])('leaves a task with %j whole', async slice => {
    const task = { ...(await taskOf(scan => scan.toArray())), ...slice }
    expect(splitByRows(task, 4)).toEqual([task])
  })

  it('leaves single pages whole', async () => {
    expect(splitByRows(await taskOf(scan => scan.toArray(), ROWS), 4)).toHaveLength(1)
  })
})

describe('zip', () => {
  /** Each column counts up from its own number. */
  async function* part(firsts: number[], lengths: number[], failure?: Error): AsyncGenerator<TaskResult, void> {
    let row = 0
    for (const length of lengths) {
      const valuesFrom = (first: number) => Int32Array.from(range(length), i => first + row + i)
      yield {
        length,
        passed: length,
        vectors: length ? firsts.map(first => ({ kind: 'fixed', ...noNulls(length), values: valuesFrom(first) })) : [],
      }
      row += length
    }
    if (failure) throw failure
  }

  it('joins batches that do not line up', () =>
    forSeedsAsync(100, async random => {
      const total = random.size(200)
      const lengths = (): number[] => random.steps(total).flatMap(step => (random.chance(0.2) ? [0, step, 0] : [step]))
      const parts = [part([3000, 0], lengths()), part([2000], lengths()), part([1000], lengths())]
      const batches = (
        await collect(
          zip(parts, [
            [0, 1],
            [2, 0],
            [1, 0],
            [0, 0],
          ]),
        )
      ).filter(batch => batch.length > 0)
      for (const { length, vectors } of batches)
        expect(vectors.map(vector => vector.length)).toEqual(range(4).fill(length))
      const columns = range(4).map(i => batches.flatMap(batch => [...(batch.vectors[i] as FixedVector).values]))
      expect(columns).toEqual(range(4).map(i => range(total).map(row => 1000 * i + row)))
    }))

  it('reports damage that a later part finds after its last row', async () => {
    const failure = new Error('damaged')
    await expect(
      collect(
        zip(
          [part([0], [5]), part([0], [5], failure)],
          [
            [0, 0],
            [1, 0],
          ],
        ),
      ),
    ).rejects.toBe(failure)
  })
})
