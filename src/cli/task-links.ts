// Links the tasks that `plan` prints, so that `run` can tell whether it has all the tasks of a plan of rows.

import type { StoredTask } from '../scan/stored/format.js'
import { counted } from './report/cells.js'

export type TaskLinks = Pick<StoredTask, 'id' | 'follows' | 'isLast'>

/** Makes each task name the one before it and say whether it is the last, in the members that the tasks of an aggregate have. */
export async function* linked(tasks: AsyncIterable<TaskLinks>): AsyncGenerator<TaskLinks, void, void> {
  let held: TaskLinks | undefined
  for await (const task of tasks) {
    if (held) yield { ...held, isLast: false }
    held = { ...task, follows: held?.id }
  }
  if (held) yield { ...held, isLast: true }
}

const positionOf = ({ id }: TaskLinks): number => Number.parseInt(id, 10)

/** The tasks of rows that a run has been given. They may be of several plans, and in any order. */
export class TaskTally {
  readonly #byId = new Map<string, TaskLinks>()

  /** False if the task has come before. */
  admit({ id, follows, isLast }: TaskLinks): boolean {
    if (this.#byId.has(id)) return false
    this.#byId.set(id, { id, follows, isLast })
    return true
  }

  /** Says what is missing. Tasks without links show a gap but not a lost end, which counts only if `needsProof`. */
  missing(needsProof: boolean): string | undefined {
    const tasks = [...this.#byId.values()]
    const positions = new Set(tasks.map(positionOf))
    const followed = new Set(tasks.map(task => task.follows))
    const lacksPrevious = (task: TaskLinks): boolean =>
      task.follows ? !this.#byId.has(task.follows) : positionOf(task) > 0 && !positions.has(positionOf(task) - 1)
    const lacksNext = (task: TaskLinks): boolean => task.isLast === false && !followed.has(task.id)

    if (tasks.some(task => lacksPrevious(task) || lacksNext(task))) {
      const [last, ...otherLasts] = tasks.filter(task => task.isLast)
      const isOfOnePlan = last && otherLasts.length === 0 && positions.size === tasks.length
      const had = isOfOnePlan ? `${tasks.length} of the plan's ${positionOf(last) + 1}` : counted(tasks.length, 'task')
      return `tasks are missing, so these are only some of the rows (it has ${had}${isOfOnePlan ? '' : ' of a longer plan'})`
    }
    const isUnproven = needsProof && tasks.some(task => task.isLast === undefined)
    return isUnproven ? 'tasks may be missing, since these do not mark the end of their plan' : undefined
  }
}
