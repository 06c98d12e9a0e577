// Decides where each task runs, keeps workers and the network busy ahead of the caller, and gives results in order.

import { onAbort } from '../../base/abort.js'
import { once } from '../../base/lazy.js'
import { Peekable, runAhead } from '../../base/look-ahead.js'
import { pace } from '../../base/pace.js'
import { countRows } from '../../base/row-ranges.js'
import type { PoolWorker } from '../../threads/pool.js'
import { byteSize } from '../../vector/vector.js'
import type { RunningTask } from '../task.js'
import { type Access, meanRowBytes, type PlannedTask, type Task, type TaskResult, taskWork } from '../task.js'
import { runPipeline } from './pipeline.js'

/** A scan starts a worker only if it has this much work for it, in estimated milliseconds. */
const WORKER_START_MS = 12
/** It uses workers that have started already once it has this much. */
const WARM_WORKERS_MS = 2
/** A smaller task is done sooner than a worker can be told of it. */
const MESSAGE_MS = 0.1
/** One to work on, and one to go on with while the caller is busy. */
const TASKS_PER_WORKER = 2
/** How far a scan's tasks may get ahead of the caller between them. */
const SCAN_BUDGET_BYTES = 64 << 20
const MIN_TASK_BUDGET_BYTES = 4 << 20
/** How many tasks may wait for the network at once. */
const MAX_REMOTE_TASKS = 12

/** For testing, sends even the smallest task to a worker. */
const isForced = (): boolean => Boolean(globalThis.process?.env?.MARQUET_FORCE_THREADS)

/** Its `weight` is its part of all that may be running at once. With 1, nothing starts until it has ended. */
type Scheduled = RunningTask & { readonly weight: number }

const unfilteredBytes = (task: Task): number => meanRowBytes(task) * countRows(task.rows)

type Workers = typeof import('./on-workers.js')

let loadedWorkers: Workers | undefined
const loadWorkers = once(async () => (loadedWorkers = await import('./on-workers.js')))
const loadPrefetch = once(() => import('./prefetch.js'))

/** A remote task begins at once, so that its round trips overlap those of the tasks before it. */
function startHere(task: Task, access: Access): RunningTask {
  const rest = runPipeline(task, access)
  const first = task.file.isRemote ? rest.next() : undefined
  first?.catch(() => {})
  return { task, results: first ? resume(first, rest) : rest, cancel: () => void rest.return() }
}

async function* resume<T>(
  first: Promise<IteratorResult<T, void>>,
  rest: AsyncIterable<T>,
): AsyncGenerator<T, void, void> {
  const next = await first
  if (!next.done) yield next.value
  yield* rest
}

/** One for each run of a query. */
export class Executor {
  /** Undefined for the pool's default. */
  #threads: number | undefined
  readonly #signal: AbortSignal | undefined
  #plannedWork = 0
  /** Of the rows that filters have seen, the bytes that there would be if all passed, and those that did. */
  #testedBytes = 0
  #passedBytes = 0

  constructor(threads: number | undefined, signal: AbortSignal | undefined) {
    this.#threads = threads
    this.#signal = signal
  }

  async *run(
    tasks: AsyncIterable<PlannedTask> | Iterable<PlannedTask>,
  ): AsyncGenerator<[TaskResult, Task], void, void> {
    const running = new Set<RunningTask>()
    const ended = new AbortController()
    const coming = new Peekable(tasks)
    function stop(): void {
      ended.abort()
      for (const task of running) task.cancel()
      coming.close()
    }
    // A paused caller may never come back to hear of it.
    const unlisten = onAbort(this.#signal, stop)
    try {
      for await (const started of runAhead(this.#start(coming, running, ended.signal))) {
        const { task, results } = started
        const isFiltered = task.filter.length > 0
        for await (const result of results) {
          if (isFiltered) for (const vector of result.vectors) this.#passedBytes += byteSize(vector)
          yield [result, task]
          await pace(this.#signal)
        }
        if (isFiltered) this.#testedBytes += unfilteredBytes(task)
        running.delete(started)
      }
    } catch (error) {
      // What `stop` has cut short fails for a reason of its own.
      this.#signal?.throwIfAborted()
      throw error
    } finally {
      unlisten()
      stop()
    }
    // Cancelled tasks end as finished ones do.
    this.#signal?.throwIfAborted()
  }

  /** Starts a task, or a part of one, each time that it is asked for the next. */
  async *#start(
    coming: Peekable<PlannedTask>,
    running: Set<RunningTask>,
    ended: AbortSignal,
  ): AsyncGenerator<Scheduled, void, void> {
    function scheduled(task: RunningTask, weight: number): Scheduled {
      const weighed = { ...task, weight }
      running.add(weighed)
      return weighed
    }

    for (let next = await coming.next(); next && !ended.aborted; next = await coming.next()) {
      const [task, planned] = next
      const { isRemote } = task.file
      const { access, bytes } = isRemote
        ? (await loadPrefetch()).prefetch(task, planned, ended)
        : { access: planned, bytes: 0 }
      const work = taskWork(task)
      // A task that stops at its first matches may end at once, and make those after it needless.
      const mayBeLast = task.take !== undefined && this.#plannedWork < WORKER_START_MS
      this.#plannedWork += work
      const workers = mayBeLast && !isForced() ? [] : await this.#workersFor(task)
      const slots = TASKS_PER_WORKER * workers.length || 1
      const remoteWeight = Math.max(1 / MAX_REMOTE_TASKS, (bytes + unfilteredBytes(task) / 8) / SCAN_BUDGET_BYTES)
      const weight = mayBeLast ? 1 : Math.min(1 / slots, isRemote ? remoteWeight : 1)
      if (workers.length === 0 || (work < MESSAGE_MS && !isForced())) {
        if (ended.aborted) return
        yield scheduled(startHere(task, access), weight)
        continue
      }

      const { splitTask, startOnWorkers } = await loadWorkers()
      const tasksLeft = 1 + (mayBeLast ? 0 : await coming.count(slots))
      const budget = Math.max(SCAN_BUDGET_BYTES / slots, MIN_TASK_BUDGET_BYTES)
      for (const split of splitTask(task, workers.length, tasksLeft, this.#expectedBytes(task) / budget)) {
        // While the caller paused, workers may have ended for want of work, or died.
        const alive = workers.every(({ state }) => state === 'ready') ? workers : await this.#workersFor(task)
        if (ended.aborted) return
        const runHere = (part: Task): AsyncIterable<TaskResult> => this.#runHere(part, access)
        const started = startOnWorkers(task, split, alive, { access, budget, runHere })
        yield scheduled(started, weight * split.tasks.length)
      }
    }
  }

  /** Workers that could not take one task are not offered the next. */
  #runHere(task: Task, access: Access): AsyncIterable<TaskResult> {
    this.#threads = 1
    return runPipeline(task, access)
  }

  /** None while the scan is too small to repay them, or where they cannot start. */
  async #workersFor(task: Task): Promise<PoolWorker[]> {
    const leastWork = loadedWorkers?.pool.ready(1).length ? WARM_WORKERS_MS : WORKER_START_MS
    if (this.#threads === 1 || !(isForced() || this.#plannedWork >= leastWork)) return []
    // A page may have lost its connection, or the server the file.
    const loaded = await loadWorkers().catch(() => undefined)
    this.#threads = loaded ? (this.#threads ?? loaded.pool.defaultThreads) : 1
    if (!loaded || this.#threads === 1) return []

    const { pool, prepareModules } = loaded
    const threads = this.#threads
    const wanted = Math.min(threads, 2 + Math.floor(this.#plannedWork / WORKER_START_MS))
    if (!(await prepareModules(task))) return []
    pool.grow(wanted)
    // A small task is done here sooner than a worker starts.
    if (isForced() || taskWork(task) >= 4 * WORKER_START_MS) await pool.settle(wanted)
    const workers = pool.ready(threads)
    return workers.length > 1 ? workers : []
  }

  #expectedBytes(task: Task): number {
    const passing = task.filter.length === 0 ? 1 : Math.min(this.#passedBytes / Math.max(this.#testedBytes, 1), 1)
    return passing * unfilteredBytes(task)
  }
}
