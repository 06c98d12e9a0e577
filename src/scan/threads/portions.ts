// Decides whether a task is split among workers, and how.

import type { Task } from '../task.js'
import { type ColumnSplit, splitByColumns, splitByRows } from './split.js'
import { taskWork } from './work.js'

/** In estimated milliseconds. */
const MIN_PART_WORK = 0.5

/** Tasks that start together. */
export interface Portion extends ColumnSplit {
  /** Whether another portion has already reported the same rows. */
  readonly isEcho?: boolean
}

/** Parts by column are taken up together, so they wait for no memory. Stripes of rows make up for too few columns. */
function splitInto(task: Task, useful: number, budgets: number): ColumnSplit[] {
  const ways = Math.min(useful, Math.floor(taskWork(task) / MIN_PART_WORK))
  const whole = splitByColumns(task, ways)
  const width = whole.tasks.length
  if (2 * width > ways) return [whole]
  return splitByRows(task, Math.ceil(Math.max(ways, budgets) / width)).map(stripe => splitByColumns(stripe, width))
}

/** A task is split if too few are left to go round, or if its rows would fill more than one of a run's `budgets`. */
export function divideRows(task: Task, workers: number, tasksLeft: number, budgets: number): Portion[] {
  return splitInto(task, budgets > 1 ? workers : Math.ceil(workers / tasksLeft), budgets)
}

/** The last tasks are cut fine, so that workers finish together even if one of them is slower. */
export function divideAggregate(task: Task, workers: number, tasksLeft: number): Portion[] {
  const repeatsWork = task.filter.length > 0 || Boolean(task.aggregation?.groupBy.length)
  const useful = repeatsWork ? Math.ceil(workers / tasksLeft) : tasksLeft > 2 * workers ? 1 : 2 * workers
  return splitInto(task, useful, 0).flatMap(({ tasks }) =>
    tasks.map((part, i) => ({ tasks: [part], origins: [], isEcho: i > 0 })),
  )
}
