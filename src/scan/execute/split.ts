// Splits a large task, so that several threads share one row group, and joins what the parts give.
//
// Threads on successive row groups would each have to hold a whole one until its turn. Parts by column are taken up
// together, so a small budget keeps all threads busy. Stripes of rows are the fall-back for few columns, where pages are
// small enough not to be decompressed many times.

import { countRows, sliceRows } from '../../base/row-ranges.js'
import { columnsIn, columnsReadBy, nullLike, type Value } from '../../expr/expression.js'
import type { Field } from '../../schema/field.js'
import { columnsOf, type StoredField } from '../../schema/stored-field.js'
import { sliceOf } from '../../vector/footprint.js'
import { batchSizeOf, chunkWork, type Task, type TaskResult, taskWork } from '../task.js'

/** Tasks that each compute some of a task's outputs, for the same rows. */
export interface ColumnSplit {
  readonly tasks: readonly Task[]
  /** For each task, which of the threads it is for. */
  readonly threads: readonly number[]
  /** For each output of the whole, which task gives it, and at which position. */
  readonly origins: readonly (readonly [task: number, position: number])[]
}

/** In estimated milliseconds. */
const MIN_PART_WORK = 0.5
/** Each stripe decodes the dictionaries again, and without a page index also walks the page headers before it. */
const MAX_STRIPES = 32

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0)

const workOf = (reads: readonly StoredField[], chunks: Task['chunks']): number =>
  sum(columnsOf(reads).map(({ index }) => chunkWork(chunks[index])))

/** The top-level columns that some outputs read. */
const namesIn = (outputs: readonly Value[]): string[] => outputs.flatMap(columnsReadBy).map(({ names }) => names[0])

/** A blocking sink knows its outputs by their positions, so a part keeps the keys, and has nulls for what the others compute. */
function partOf(task: Task, own: readonly number[]): Task {
  const { isBlocking, keyCount } = task.sink
  const outputs = isBlocking
    ? task.outputs.map((output, i) => (i < keyCount || own.includes(i) ? output : nullLike(output)))
    : own.map(i => task.outputs[i])
  const names = new Set(namesIn([...outputs, ...columnsIn(task.filter)]))
  const reads = task.reads.filter(({ name }: Field) => names.has(name))
  const chunks = Object.fromEntries(columnsOf(reads).map(({ index }) => [index, task.chunks[index]]))
  // With the same spans, the parts' batches line up.
  return { ...task, outputs, reads, chunks, batchSize: batchSizeOf(task) }
}

interface Column {
  work: number
  /** Of the outputs that read it. */
  readonly positions: number[]
}

/** The columns that parts can take, and how many parts pay: few where one column, or what all would read, is most of the work. */
function columnsToShare({ outputs, filter, sink, reads, chunks }: Task): { heaviestFirst: Column[]; most: number } {
  const shared = new Set(namesIn([...outputs.slice(0, sink.keyCount), ...columnsIn(filter)]))
  const works = new Map<string | undefined, number>()
  for (const read of reads) works.set(read.name, (works.get(read.name) ?? 0) + workOf([read], chunks))

  // Outputs that read the same column stay together.
  const columns = new Map<string | undefined, Column>()
  for (let position = sink.keyCount; position < outputs.length; position++) {
    const [name] = namesIn([outputs[position]])
    const column = columns.get(name) ?? { work: shared.has(name) ? 0 : (works.get(name) ?? 0), positions: [] }
    columns.set(name, column).get(name)?.positions.push(position)
  }
  const heaviestFirst = [...columns.values()].sort((a, b) => b.work - a.work)
  const heaviest = Math.max(heaviestFirst[0]?.work ?? 0, sum([...shared].map(name => works.get(name) ?? 0)))
  // A further part pays once it has a third of the heaviest one's work.
  const most = Math.floor(sum(heaviestFirst.map(({ work }) => work)) / heaviest + 2 / 3)
  return { heaviestFirst, most: sink.splitsByColumns && most > 1 ? most : 1 }
}

/** Among threads that have these `loads` already, so that they end together. A thread that is too far behind gets nothing. */
export function splitByColumns(task: Task, loads: readonly number[]): ColumnSplit {
  const { heaviestFirst, most } = loads.length > 1 ? columnsToShare(task) : { heaviestFirst: [], most: 1 }
  const share = countRows(task.rows) / task.rowCount
  const threads = loads.slice(0, most).map((load, index) => ({ load, index, own: [] as number[] }))
  for (const { work, positions } of heaviestFirst) {
    const lightest = threads.reduce((best, thread) => (thread.load < best.load ? thread : best))
    lightest.load += work * share
    lightest.own.push(...positions)
  }
  const used = threads.filter(({ own }) => own.length > 0)
  if (used.length < 2) return { tasks: [task], threads: [used[0]?.index ?? 0], origins: [] }
  const origins: [number, number][] = []
  for (const [part, { own }] of used.entries()) for (const [i, position] of own.entries()) origins[position] = [part, i]
  return { tasks: used.map(({ own }) => partOf(task, own)), threads: used.map(({ index }) => index), origins }
}

/** The page at each end of a stripe is decompressed twice, which may add up to half to the task's work. */
function stripesAllowed({ reads, chunks }: Task): number {
  const workOfPages = columnsOf(reads).map(({ index, elementLevels }) => {
    const { directory, dataPages = 1 } = chunks[index]
    // Without an index, only a flat column's pages can be passed unread.
    return chunkWork(chunks[index]) / (directory?.starts.length ?? (elementLevels.length === 0 ? dataPages : 1))
  })
  return Math.min(MAX_STRIPES, Math.floor(workOf(reads, chunks) / (2 * sum(workOfPages))) || 1)
}

/** Into at most `most` tasks, each for the rows after those of the one before. */
export function splitByRows(task: Task, most: number): Task[] {
  // Which rows are skipped or taken depends on how many passed before them.
  if (most <= 1 || task.skip || task.take !== undefined) return [task]
  const total = countRows(task.rows)
  const length = Math.ceil(total / Math.min(most, stripesAllowed(task)))
  return Array.from({ length: Math.ceil(total / length) }, (_, i) => ({
    ...task,
    rows: sliceRows(task.rows, i * length, length),
  }))
}

/**
 * How to share a task up to `useful` ways: in stripes, each of whose columns go to `width` threads. Its rows are expected
 * to fill this many of the `budgets` by which a thread may get ahead.
 */
export function stripesOf(task: Task, useful: number, budgets: number): { stripes: Task[]; width: number } {
  const ways = Math.min(useful, Math.floor(taskWork(task) / MIN_PART_WORK))
  if (!(ways > 1)) return { stripes: [task], width: 1 }
  const width = Math.min(ways, columnsToShare(task).most)
  return { stripes: splitByRows(task, 2 * width > ways ? 1 : Math.ceil(Math.max(ways, budgets) / width)), width }
}

/** Joins the rows of a task's parts. Their batches line up, except where a part met rows wider than expected. */
export async function* zip(
  parts: readonly AsyncIterator<TaskResult, void>[],
  origins: ColumnSplit['origins'],
): AsyncGenerator<TaskResult, void, void> {
  const held = parts.map(() => ({ batch: { length: 0, vectors: [], passed: 0 } as TaskResult, used: 0 }))
  for (let isDone = false; ; ) {
    for (const [i, part] of parts.entries()) {
      while (held[i].used === held[i].batch.length) {
        const next = await part.next()
        // The other parts are still read to their end, where they may find damage.
        isDone ||= next.done === true
        if (next.done) break
        held[i] = { batch: next.value, used: 0 }
        if (i === 0 && next.value.length === 0) yield next.value
      }
    }
    if (isDone) return

    const length = Math.min(...held.map(({ batch, used }) => batch.length - used))
    const cuts = held.map(({ batch, used }) => (length === batch.length ? batch : sliceOf(batch, used, used + length)))
    for (const part of held) part.used += length
    yield { length, vectors: origins.map(([part, position]) => cuts[part].vectors[position]), passed: length }
  }
}
