// Decides where each of a scan's tasks runs, keeps workers busy ahead of the caller, and gives results in order.

import { onAbort } from '../../base/abort.js'
import { once } from '../../base/once.js'
import { Peekable } from '../../base/peekable.js'
import { countRows } from '../../base/row-ranges.js'
import { runAhead } from '../../base/run-ahead.js'
import { byteSize } from '../../vector/vector.js'
import type { Job } from '../plan/build-task.js'
import { meanRowBytes, runInline } from '../run/run-task.js'
import type { Access, Task, TaskResult } from '../task.js'
import type { Pool } from './pool.js'
import type { PoolWorker } from './pool-worker.js'
import { taskWork } from './work.js'

/** In estimated milliseconds. */
const WORK_WORTH = {
  /** About what it takes to start one. */
  aNewWorker: 12,
  warmWorkers: 2,
  aMessage: 0.1,
}
/** One to work on, and one to go on with while the caller is busy. */
const RUNS_PER_WORKER = 2
/** How far a scan's runs may get ahead of the caller between them. */
const SCAN_BUDGET_BYTES = 64 << 20
const MIN_RUN_BUDGET_BYTES = 4 << 20
/** How many tasks may wait for the network at once. */
const MAX_REMOTE_TASKS = 12

/** For testing, sends even the smallest task to a worker. */
const isForced = (): boolean => Boolean(globalThis.process?.env?.MARQUET_FORCE_THREADS)

interface Run {
  cancel(): void
}

/** Consecutive results of one task. */
interface Strand {
  readonly task: Task
  readonly results: AsyncIterable<TaskResult>
  readonly runs: readonly Run[]
  /** Its part of all that may be under way at once. With 1, nothing starts until it has ended. */
  readonly share: number
}

/** What has been started and not yet read to its end. */
interface Flight {
  readonly runs: Set<Run>
  /** Aborted when the run ends, however it ends. */
  readonly over: AbortController
  abandonPlan?: Job['abandonPlan']
}

const unfilteredBytes = (task: Task): number => meanRowBytes(task) * countRows(task.rows)

const loadPrefetch = once(() => import('../run/prefetch.js'))
const loadOnWorkers = once(async () => (onWorkers = await import('./on-workers.js')))
let onWorkers: typeof import('./on-workers.js') | undefined

/** A remote task begins at once, so that its round trips overlap those of the tasks before it. */
function startInline(task: Task, access: Access): Run & { results: AsyncIterable<TaskResult> } {
  const rest = runInline(task, access)
  const first = task.file.isRemote ? rest.next() : undefined
  first?.catch(() => {})
  return { results: first ? resume(first, rest) : rest, cancel: () => void rest.return() }
}

async function* resume<T>(
  first: Promise<IteratorResult<T, void>>,
  rest: AsyncIterable<T>,
): AsyncGenerator<T, void, void> {
  const next = await first
  if (!next.done) yield next.value
  yield* rest
}

/** One for each run of a scan. */
export class Dispatcher {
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

  async *run(jobs: AsyncIterable<Job> | Iterable<Job>): AsyncGenerator<[TaskResult, Task], void, void> {
    const flight: Flight = { runs: new Set(), over: new AbortController() }
    const coming = new Peekable(jobs)
    function stop(): void {
      flight.over.abort()
      // A list of jobs is a side errand of a plan that goes on.
      if (Symbol.asyncIterator in jobs) flight.abandonPlan?.()
      for (const run of flight.runs) run.cancel()
      coming.close()
    }
    // A paused caller may never come back to hear of it.
    const unlisten = onAbort(this.#signal, stop)
    try {
      for await (const { task, results, runs } of runAhead(this.#strands(coming, flight))) {
        let passedBytes = 0
        for await (const result of results) {
          if (task.filter.length > 0) for (const vector of result.vectors) passedBytes += byteSize(vector)
          yield [result, task]
          this.#signal?.throwIfAborted()
        }
        if (task.filter.length > 0) this.#testedBytes += unfilteredBytes(task)
        this.#passedBytes += passedBytes
        for (const run of runs) flight.runs.delete(run)
      }
    } catch (error) {
      // What `stop` has cut short fails for a reason of its own.
      this.#signal?.throwIfAborted()
      throw error
    } finally {
      unlisten()
      stop()
    }
    // Cancelled runs end as finished ones do.
    this.#signal?.throwIfAborted()
  }

  async *#strands(jobs: Peekable<Job>, flight: Flight): AsyncGenerator<Strand, void, void> {
    for (let job = await jobs.next(); job && !flight.over.signal.aborted; job = await jobs.next()) {
      const { task } = job
      flight.abandonPlan = job.abandonPlan
      const { access, bytes } = task.file.isRemote
        ? (await loadPrefetch()).prefetch(job, flight.over.signal)
        : { access: job.access, bytes: 0 }
      const work = taskWork(task)
      // A task that stops at its first matches may end at once, and make those after it needless.
      const mayBeLast = task.take !== undefined && this.#plannedWork < WORK_WORTH.aNewWorker
      this.#plannedWork += work
      const workers = mayBeLast && !isForced() ? [] : await this.#workersFor(work)
      const localShare = workers.length === 0 ? 1 : 1 / (RUNS_PER_WORKER * workers.length)
      const remoteShare = Math.max(1 / MAX_REMOTE_TASKS, (bytes + unfilteredBytes(task) / 8) / SCAN_BUDGET_BYTES)
      const share = mayBeLast ? 1 : task.file.isRemote ? Math.min(localShare, remoteShare) : localShare
      if (workers.length === 0 || (work < WORK_WORTH.aMessage && !isForced())) {
        if (flight.over.signal.aborted) return
        const run = startInline(task, access)
        flight.runs.add(run)
        yield { task, results: run.results, runs: [run], share }
        continue
      }

      const tasksLeft = 1 + (mayBeLast ? 0 : await jobs.count(RUNS_PER_WORKER * workers.length))
      const budget = Math.max(SCAN_BUDGET_BYTES / (RUNS_PER_WORKER * workers.length), MIN_RUN_BUDGET_BYTES)
      const { divideAggregate, divideRows, startPortion } = await loadOnWorkers()
      const portions = task.aggregation
        ? divideAggregate(task, workers.length, tasksLeft)
        : divideRows(task, workers.length, tasksLeft, this.#expectedBytes(task) / budget)
      for (const portion of portions) {
        // While the caller paused, workers may have ended for want of work, or died.
        const alive = workers.every(({ state }) => state === 'ready') ? workers : await this.#workersFor(work)
        if (flight.over.signal.aborted) return
        const whole = task.aggregation ? portion.tasks[0] : { ...task, rows: portion.tasks[0].rows }
        const { runs, results } = startPortion(portion, alive, access, budget, () => this.#takeBack(whole, access))
        for (const run of runs) flight.runs.add(run)
        yield { task: { ...task, rows: whole.rows }, results, runs, share: share * portion.tasks.length }
      }
    }
  }

  /** Workers that could not take one task are not offered the next. */
  #takeBack(task: Task, access: Access): AsyncGenerator<TaskResult, void, void> {
    this.#threads = 1
    return runInline(task, access)
  }

  /** A page may have lost its connection, or the server the file. */
  async #pool(): Promise<Pool | undefined> {
    const loaded = await loadOnWorkers().catch(() => undefined)
    if (!loaded) this.#threads = 1
    return loaded?.Pool.shared()
  }

  /** None while the scan is too small to repay them, or where they cannot start. */
  async #workersFor(work: number): Promise<PoolWorker[]> {
    const isWorthIt =
      isForced() || this.#plannedWork >= (onWorkers?.Pool.isWarm ? WORK_WORTH.warmWorkers : WORK_WORTH.aNewWorker)
    const pool = this.#threads !== 1 && isWorthIt ? await this.#pool() : undefined
    const threads = this.#threads ?? pool?.defaultThreads ?? 1
    if (!pool || threads === 1) return []
    const wanted = Math.min(threads, 2 + Math.floor(this.#plannedWork / WORK_WORTH.aNewWorker))
    pool.grow(wanted)
    // A small task is done here sooner than a worker starts.
    if (isForced() || work >= 4 * WORK_WORTH.aNewWorker) await pool.settle(wanted)
    const workers = pool.ready(threads)
    return workers.length > 1 ? workers : []
  }

  #expectedBytes(task: Task): number {
    const passing = task.filter.length === 0 ? 1 : this.#passedBytes / Math.max(this.#testedBytes, 1)
    return passing * unfilteredBytes(task)
  }
}
