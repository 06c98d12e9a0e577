// Plans tasks ahead of the caller, and gives their results in order. It runs them on the calling thread, until there is
// enough work to repay a scheduler and its workers.

import { onAbort, throwIfAborted } from '../../base/abort.js'
import type { BufferPool } from '../../base/buffer-pool.js'
import { once } from '../../base/lazy.js'
import { areThreadsForced, LISTENING_MS, pace } from '../../base/pace.js'
import { countCores, soon } from '../../base/platform.js'
import type { Access, Job, PlannedTask, RunningTask, Task, TaskResult } from '../task.js'
import { MESSAGE_MS, sendingWork, taskBytes, taskWork } from '../task.js'
import { runPipeline } from './pipeline.js'
import type { Scheduler } from './scheduler.js'

/** A scan shares its work once it has this much, in estimated milliseconds. */
const SHARED_MS = 1
/**
 * A process's first scan starts a worker if it has this much work ahead, or has had three times as much. With two cores it
 * takes far more, since the engine's compilers are busy on the second.
 */
const WORKER_START_MS = countCores() > 2 ? 50 : 250
/** Any scan does once others have had this much. */
const REPEATED_MS = 12
/**
 * Smaller tasks are mostly JavaScript, which a new worker has to optimise all over again. Two cores have no time to spare for
 * that, so there such work counts for only a part of itself.
 */
const SMALL_TASK_MS = 2.5
const SMALL_TASK_SHARE = countCores() > 2 ? 1 : 0.01
/** A scan has a further worker for each so much work. */
const WORK_PER_WORKER_MS = 12
/** Enough is planned to see the end coming: for each thread, this much work and three tasks. */
const PLANNED_MS = 12
const MAX_PLANNED_TASKS = 64
/** With this many at hand, tasks start although more are being planned. */
const TASKS_TO_START = 8
/** How many tasks may wait for the network at once, and for how many bytes. */
const MAX_REMOTE_TASKS = 12
const MAX_REMOTE_BYTES = 64 << 20

/** The work that scans would have shared, if there had been workers. */
let unsharedWork = 0

/**
 * A collection frees tens of megabytes of batches at once, which glibc would give back to the system, only for the next
 * batches to fault them in again. It keeps twice the largest block that it has seen freed, up to this size.
 */
const keepFreedMemory = once(async () => void new ArrayBuffer(31 << 20))

let loadedScheduler: typeof Scheduler | undefined
const loadScheduler = once(async () => (loadedScheduler = (await import('./scheduler.js')).Scheduler))
const loadPrefetch = once(() => import('./prefetch.js'))

/** A remote task begins at once, so that its round trips overlap those of the tasks before it. */
function startHere(task: Task, access: Access): RunningTask {
  const rest = runPipeline(task, access)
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

type Tasks = AsyncIterable<PlannedTask> | Iterable<PlannedTask>

/** The tasks that have been planned, and whose results the caller has not finished reading. */
class JobQueue {
  readonly jobs: Job[] = []
  scheduler: Scheduler | undefined
  /** Settles once a scheduler that is being loaded has started its workers, which a job on this thread would delay. */
  loading: Promise<unknown> | undefined
  readonly #tasks: AsyncIterator<PlannedTask> | Iterator<PlannedTask>
  readonly #jobOf: (planned: PlannedTask, ended: AbortSignal) => Promise<Job>
  readonly #ended = new AbortController()
  #isPlanning = false
  /** Set once no more tasks will come. A failure surfaces only when its turn comes. */
  #ending: 'done' | { readonly error: unknown } | undefined
  #wake: (() => void) | undefined

  constructor(tasks: Tasks, jobOf: (planned: PlannedTask, ended: AbortSignal) => Promise<Job>) {
    this.#tasks = Symbol.asyncIterator in tasks ? tasks[Symbol.asyncIterator]() : tasks[Symbol.iterator]()
    this.#jobOf = jobOf
  }

  get isComplete(): boolean {
    return this.#ending !== undefined
  }

  /** Starts the first job, unless it has started. Undefined at the end. */
  async first(): Promise<Job | undefined> {
    void this.#plan()
    while (this.jobs.length === 0 && !this.#ending) await new Promise<void>(resolve => (this.#wake = resolve))
    if (this.loading) await this.loading
    if (this.scheduler && this.jobs.length > 0) await this.scheduler.startFirst()
    const [job] = this.jobs
    if (!job) {
      if (this.#ending === 'done') return undefined
      throw this.#ending?.error
    }
    job.running ??= startHere(job.task, job.access)
    return job
  }

  stop(): void {
    this.#ending = 'done'
    this.#ended.abort()
    for (const job of this.jobs.splice(0)) job.running?.cancel()
    this.scheduler?.end()
    this.#wake?.()
    // The planner tidies up once it has made the task that was asked for. Nobody wants its failure by then.
    Promise.resolve(this.#tasks.return?.()).catch(() => {})
  }

  async #plan(): Promise<void> {
    if (this.#isPlanning) return
    this.#isPlanning = true
    try {
      // Fractions of a whole may add up to a hair less.
      while (!this.#ending && this.jobs.reduce((sum, { weight }) => sum + weight, 0) < 0.9999) {
        const next = await this.#tasks.next()
        const job = next.done || this.#ending ? undefined : await this.#jobOf(next.value, this.#ended.signal)
        if (job && !this.#ending) this.#add(job)
        else this.#ending ??= 'done'
      }
    } catch (error) {
      this.#ending ??= { error }
    }
    this.#isPlanning = false
    this.#announce()
  }

  #add(job: Job): void {
    if (job.task.file.isRemote && !this.scheduler) job.running = startHere(job.task, job.access)
    // How a task is best shared depends on those after it, but a slow one must not hold it up.
    if (this.jobs.push(job) >= TASKS_TO_START) this.#announce()
    else if (job.weight < 1) soon(this.#announce)
  }

  readonly #announce = (): void => {
    this.#wake?.()
    this.scheduler?.hear()
  }
}

/** One for each run of a query. */
export class Executor {
  /** Undefined for the pool's default. */
  #threads: number | undefined
  readonly #signal: AbortSignal | undefined
  readonly #isForced = areThreadsForced()
  readonly #buffers: BufferPool | undefined
  #plannedWork = 0
  /** Its own part of `unsharedWork`. */
  #unsharedWork = 0

  constructor(threads: number | undefined, signal: AbortSignal | undefined, buffers?: BufferPool) {
    this.#buffers = buffers
    this.#threads = threads
    this.#signal = signal
  }

  async *run(tasks: Tasks): AsyncGenerator<[TaskResult, Task], void, void> {
    const signal = this.#signal
    const queue: JobQueue = new JobQueue(tasks, (planned, ended) => this.#jobOf(planned, queue, ended))
    // A paused caller may never come back to hear of it.
    const unlisten = onAbort(signal, () => queue.stop())
    try {
      for (let job = await queue.first(); job; job = await queue.first()) {
        for await (const result of (job.running as RunningTask).results) {
          const since = performance.now()
          queue.scheduler?.noteHandedOver()
          yield [result, job.task]
          queue.scheduler?.noteConsumed(result, performance.now() - since)
          await pace(signal, queue.scheduler && LISTENING_MS)
        }
        queue.jobs.shift()
      }
    } catch (error) {
      // What `stop` has cut short fails for a reason of its own.
      throwIfAborted(signal)
      throw error
    } finally {
      unlisten()
      queue.stop()
    }
    // Cancelled tasks end as finished ones do.
    throwIfAborted(signal)
  }

  async #jobOf([task, given]: PlannedTask, queue: JobQueue, ended: AbortSignal): Promise<Job> {
    const planned = this.#buffers ? { ...given, buffers: this.#buffers } : given
    const { isRemote } = task.file
    const { access, bytes } = isRemote
      ? (await loadPrefetch()).prefetch(task, planned, ended)
      : { access: planned, bytes: 0 }
    const work = taskWork(task)
    // No worker would be given it, so it is no reason to start one, or to plan ahead.
    if (work < MESSAGE_MS && !isRemote && !queue.scheduler && !this.#isForced) return { task, access, work, weight: 1 }
    // A task that stops at its first matches may end at once, and make those after it needless.
    const mayBeLast = task.take !== undefined && this.#plannedWork < WORK_PER_WORKER_MS
    this.#plannedWork += work
    if (this.#plannedWork >= WORK_PER_WORKER_MS && !task.sink.isBlocking && !this.#buffers) void keepFreedMemory()
    const mayShare = !queue.scheduler && this.#threads !== 1
    if (mayShare && (this.#isForced || (!mayBeLast && work >= sendingWork(task) && this.#repaysWorkers(queue, work)))) {
      queue.loading = this.#addScheduler(queue)
      await queue.loading
    }
    await queue.scheduler?.prepare(task, 1 + Math.floor(this.#plannedWork / WORK_PER_WORKER_MS))

    const weight = isRemote
      ? Math.max(1 / MAX_REMOTE_TASKS, (bytes + taskBytes(task) / 8) / MAX_REMOTE_BYTES)
      : this.#localWeight(work, queue.scheduler)
    const heaviest = queue.scheduler ? 1 / ((isRemote ? 2 : 3) * queue.scheduler.threads) : 1
    return { task, access, work, weight: mayBeLast ? 1 : Math.min(weight, heaviest) }
  }

  /** Without a scheduler, tasks are planned ahead only to see whether they would repay one. */
  #localWeight(work: number, scheduler: Scheduler | undefined): number {
    const plannedMs = scheduler ? scheduler.threads * PLANNED_MS : WORKER_START_MS
    return this.#threads === 1 ? 1 : Math.max(1 / MAX_PLANNED_TASKS, work / plannedMs)
  }

  #repaysWorkers({ jobs }: JobQueue, work: number): boolean {
    if (loadedScheduler?.hasWorkers() || unsharedWork - this.#unsharedWork >= REPEATED_MS)
      return this.#plannedWork >= SHARED_MS
    if (this.#plannedWork >= SHARED_MS) {
      const counted = work < SMALL_TASK_MS ? SMALL_TASK_SHARE * work : work
      unsharedWork += counted
      this.#unsharedWork += counted
    }
    const ahead = jobs.reduce((sum, job) => sum + job.work, work)
    return Math.max(ahead, this.#plannedWork / 3) >= WORKER_START_MS
  }

  async #addScheduler(queue: JobQueue): Promise<void> {
    // A page may have lost its connection, or the server the file.
    const Loaded = await loadScheduler().catch(() => undefined)
    this.#threads = Loaded ? (this.#threads ?? Loaded.defaultThreads) : 1
    unsharedWork = 0
    if (Loaded && this.#threads > 1) queue.scheduler = new Loaded(queue, this.#threads, this.#isForced)
  }
}
