// One run of a plan's tasks as jobs. Each task's outcome is taken once, from its own job, however often that ran.

import { randomUUID } from 'node:crypto'
import type { JobsOptions, Queue } from 'bullmq'
import { onAbort, orAborted } from '../base/abort.js'
import { WorkerError } from '../base/errors.js'
import { addStats, noStats, type ScanStats } from '../scan/stats.js'
import type { ScanTask } from '../scan/stored/format.js'
import { unpackError } from '../threads/packed-error.js'
import { JOB_NAME, type JobData, type Outcome, type Work } from './job.js'
import { JobWatcher } from './job-watcher.js'

/** How far a distributed scan has come. The figures of what it has read are summed over the tasks that are done. */
export interface DistributeProgress extends ScanStats {
  /** How many tasks have sent their results. */
  tasksDone: number
  /** How many tasks have been planned so far. It grows until `isPlanned` is true. */
  tasksPlanned: number
  /** Whether every task has been submitted. */
  isPlanned: boolean
}

export interface SubmissionOptions {
  readonly work: Work
  readonly isOrdered: boolean
  readonly maxPending: number
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: DistributeProgress) => void
}

/** How long Redis keeps the jobs of a submitter that died. A live one removes its own. */
const KEPT = { age: 24 * 60 * 60 }
const RETRIES = { attempts: 3, backoff: { type: 'exponential', delay: 1000 } }
/** How long the clean-up waits for Redis, which may be what has failed. */
const CLEAN_UP_MS = 5000

export class Submission {
  readonly #queue: Queue
  readonly #options: SubmissionOptions
  readonly #watcher: JobWatcher
  readonly #id = randomUUID()
  readonly #over = new AbortController()
  readonly #progress: DistributeProgress = { tasksDone: 0, tasksPlanned: 0, isPlanned: false, ...noStats() }
  /** The jobs that may still be in Redis, and when each is known to have been added. */
  readonly #jobs = new Map<string, Promise<unknown>>()
  /** Results that have not been passed on, by their tasks' positions. */
  readonly #results = new Map<number, unknown>()
  #wake: (() => void) | undefined

  private constructor(queue: Queue, options: SubmissionOptions) {
    this.#queue = queue
    this.#options = options
    this.#watcher = new JobWatcher(queue)
  }

  /** Gives each task's position and result. */
  static async *run(
    queue: Queue,
    tasks: AsyncIterableIterator<ScanTask<unknown>>,
    options: SubmissionOptions,
  ): AsyncGenerator<[position: number, result: unknown], void, void> {
    const submission = new Submission(queue, options)
    const unlisten = onAbort(options.signal, () => submission.#over.abort(options.signal?.reason))
    try {
      yield* submission.#resultsOf(tasks)
    } finally {
      unlisten()
      await Promise.all([submission.#cleanUp(), tasks.return?.()])
    }
  }

  async *#resultsOf(tasks: AsyncIterator<ScanTask<unknown>>): AsyncGenerator<[number, unknown], void, void> {
    const { isOrdered, maxPending, onProgress } = this.#options
    const { signal } = this.#over
    const progress = this.#progress
    for (let passed = 0; !progress.isPlanned || passed < progress.tasksPlanned; ) {
      signal.throwIfAborted()
      const position = isOrdered ? passed : (this.#results.keys().next().value ?? -1)
      if (this.#results.has(position)) {
        const result = this.#results.get(position)
        this.#results.delete(position)
        passed++
        yield [position, result]
      } else if (!progress.isPlanned && progress.tasksPlanned - passed < maxPending) {
        const next = await orAborted(tasks.next(), signal)
        progress.isPlanned = next.done === true
        if (next.done) onProgress?.({ ...progress })
        else this.#submit(next.value, progress.tasksPlanned++).catch(error => this.#over.abort(error))
      } else {
        await orAborted(new Promise<void>(wake => (this.#wake = wake)), signal)
      }
    }
  }

  async #submit(task: ScanTask<unknown>, position: number): Promise<void> {
    const jobId = `${this.#id}-${position}`
    const options: JobsOptions = {
      ...RETRIES,
      ...this.#queue.defaultJobOptions,
      jobId,
      removeOnComplete: KEPT,
      removeOnFail: KEPT,
    }
    const added = this.#queue.add(JOB_NAME, { task, work: this.#options.work }, options)
    this.#jobs.set(jobId, added)
    await this.#watcher.ended(jobId, added)
    const { result, stats } = await this.#outcomeOf(jobId, task)
    await this.#queue.remove(jobId)
    this.#jobs.delete(jobId)
    if (this.#over.signal.aborted) return
    this.#results.set(position, result)
    this.#progress.tasksDone++
    addStats(this.#progress, stats)
    this.#options.onProgress?.({ ...this.#progress })
    this.#wake?.()
  }

  async #outcomeOf(jobId: string, { id, file }: ScanTask<unknown>): Promise<Outcome> {
    const job = await this.#queue.getJob(jobId)
    const { outcome, error } = (job?.data ?? {}) as Partial<JobData>
    if (outcome) return outcome
    if (error) throw unpackError(error)
    const reason = !job
      ? 'its job was removed'
      : (job.failedReason ?? "the queue's worker does not use createProcessor")
    throw new WorkerError(`task ${id} gave no result: ${reason}`, { file: file?.location })
  }

  /** A job that is running cannot be removed, and is left to expire. */
  async #cleanUp(): Promise<void> {
    this.#over.abort()
    const removals = Array.from(this.#jobs, ([jobId, added]) => added.then(() => this.#queue.remove(jobId)))
    const done = Promise.allSettled([...removals, this.#watcher.close()])
    await Promise.resolve(orAborted(done, AbortSignal.timeout(CLEAN_UP_MS))).catch(() => {})
  }
}
