// Splits a large task, so that several threads share one row group.

import { countRows, sliceRows } from '../../base/row-ranges.js'
import { columnsIn } from '../../expr/filter.js'
import type { Field } from '../../schema/field.js'
import { columnsOf, type StoredField } from '../../schema/stored-field.js'
import { meanRowBytes, spanFor } from '../run/run-task.js'
import type { Task } from '../task.js'
import { chunkWork } from './work.js'

/** Tasks that each give, or aggregate, some of a task's columns, for the same rows. */
export interface ColumnSplit {
  readonly tasks: readonly Task[]
  /** For each vector of the whole, which task gives it, and at which position. */
  readonly origins: readonly (readonly [task: number, position: number])[]
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0)

const workOf = (reads: readonly StoredField[], chunks: Task['chunks']): number =>
  sum(columnsOf(reads).map(({ index }) => chunkWork(chunks[index])))

/** The columns that every part has to decode: those that are tested or grouped by. */
function sharedNames({ filter, aggregation }: Task): Set<string> {
  const columns = [...columnsIn(filter), ...(aggregation?.groupBy ?? [])]
  return new Set(columns.map(({ names }) => names[0]))
}

function partOf(task: Task, own: readonly Field[], isFirst: boolean): Task {
  const [ownNames, shared] = [new Set(own.map(({ name }) => name)), sharedNames(task)]
  const isRead = ({ name }: Field): boolean => ownNames.has(name) || shared.has(name)
  const reads = task.reads.filter(isRead)
  const chunks = Object.fromEntries(columnsOf(reads).map(({ index }) => [index, task.chunks[index]]))
  // With the same spans, the parts' batches line up.
  const part = { ...task, reads, chunks, batchSize: spanFor(meanRowBytes(task), task.batchSize) }
  if (!task.aggregation) return { ...part, output: own }
  const measures = task.aggregation.measures.map(measure =>
    (measure?.column ? ownNames.has(measure.column.names[0]) : isFirst) ? measure : null,
  )
  return { ...part, output: task.output.filter(isRead), aggregation: { ...task.aggregation, measures } }
}

/** Into at most `most` parts of about equal work: fewer where one column, or what they would share, is most of it. */
export function splitByColumns(task: Task, most: number): ColumnSplit {
  if (most <= 1) return { tasks: [task], origins: [] }
  const shared = sharedNames(task)
  const workByName = new Map<string, number>()
  for (const read of task.reads)
    workByName.set(read.name, (workByName.get(read.name) ?? 0) + workOf([read], task.chunks))
  const works = task.output.map(({ name }) => (shared.has(name) ? 0 : (workByName.get(name) ?? 0)))
  const heaviest = works.reduce((a, b) => Math.max(a, b), sum([...shared].map(name => workByName.get(name) ?? 0)))
  // A further part pays once it has a third of the heaviest one's work.
  const count = Math.min(most, Math.floor(sum(works) / heaviest + 2 / 3))
  if (!(count > 1)) return { tasks: [task], origins: [] }

  const parts = Array.from({ length: count }, () => ({ work: 0, own: [] as Field[] }))
  const origins: [number, number][] = []
  for (const column of [...works.keys()].sort((a, b) => works[b] - works[a])) {
    const lightest = parts.reduce((best, part) => (part.work < best.work ? part : best))
    lightest.work += works[column]
    origins[column] = [parts.indexOf(lightest), lightest.own.push(task.output[column]) - 1]
  }
  return { tasks: parts.map(({ own }, i) => partOf(task, own, i === 0)), origins }
}

/** Each stripe decodes the dictionaries again, and without a page index also walks the page headers before it. */
const MAX_STRIPES = 32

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
