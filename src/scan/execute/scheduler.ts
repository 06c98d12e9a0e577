// Shares a scan's tasks between the calling thread and the pool's workers. It is loaded only once a scan is large enough.
//
// A task is placed as late as can be: when a worker is about to run out of work, or when the calling thread would otherwise
// wait. So a slower thread gets less, and a caller that is busy with its rows decodes none.

import { LimitExceededError } from '../../base/errors.js'
import { countRows } from '../../base/row-ranges.js'
import { decompressorFor, loadCodec } from '../../codec/codecs.js'
import type { Codec } from '../../format/metadata.js'
import { type PoolWorker, pool } from '../../threads/pool.js'
import { ReadAhead } from '../../threads/read-ahead.js'
import { Workspace } from '../../wasm/workspace.js'
import { callsIn } from '../computing.js'
import {
  type Access,
  type Job,
  MESSAGE_MS,
  type RunningTask,
  type Task,
  type TaskResult,
  taskBytes,
  taskWork,
  usesZstd,
} from '../task.js'
import { Admission, type Run } from './admission.js'
import { LocalPart, type Observer, type Part, WorkerPart } from './parts.js'
import { runPipeline } from './pipeline.js'
import { type ColumnSplit, splitByColumns, stripesOf, sum, zip } from './split.js'

/** A worker is given more once it has less than this left, in estimated milliseconds. That covers a turn of the caller's. */
const FEED_MS = 4
/** A larger one is worth waiting for workers to start, so that they can share it. */
const LARGE_TASK_MS = 150
/** Results that wait for long outlive two collections, and then only a full one frees them. So each thread's stay near this. */
const AHEAD_BYTES = 8 << 20
/** A job gets this many times the room that it is expected to need, since only its pages tell. */
const MARGIN = 1.5
/** A task is left whole if its thread then ends later than the others by less than this part of it. */
const TOLERATED_OVERRUN = 0.15

type Results = AsyncIterable<TaskResult>

interface SharedJob extends Job {
  /** Among how many threads its columns may be shared. It is set once its rows have been cut, if they are to be. */
  width?: number
  parts?: readonly Part[]
  /** Of all its rows, were they to pass. */
  bytes?: number
  consumedRows?: number
}

interface Thread {
  /** Undefined for the calling thread. */
  readonly worker: PoolWorker | undefined
  /** The estimated work that it has yet to do. */
  readonly load: number
}

/** The parts for a blocking sink need no joining. Each reads the same rows, which only the first reports. */
async function* inTurn(parts: readonly Results[]): AsyncGenerator<TaskResult, void, void> {
  for (const [i, part] of parts.entries())
    for await (const result of part) yield i === 0 ? result : { ...result, passed: 0 }
}

/** The engine refuses memory with a `RangeError`, of which only the name survives the trip from a worker. */
const lacksMemory = (error: unknown): boolean =>
  error instanceof LimitExceededError && (error.cause as Error | undefined)?.name === 'RangeError'

/** Each WebAssembly memory reserves gigabytes of addresses, so a process with a cap on those may have only a few. */
async function* orRunHere(results: Results, runHere: () => Results): AsyncGenerator<TaskResult, void, void> {
  let hasGiven = false
  try {
    for await (const result of results) {
      hasGiven ||= result.length > 0 || result.passed > 0
      yield result
    }
  } catch (error) {
    if (hasGiven || !lacksMemory(error)) throw error
    yield* runHere()
  }
}

/** A smaller job holds little memory, and waits for no other scan's. */
const QUEUED_MS = 4
/** Only a job that reads directly takes turns. Any other may wait for a network or the user's own source, for any time. */
const isQueued = ({ access, work }: Job): boolean => work >= QUEUED_MS && access.source.directReader !== undefined

/** What a task runs beside the reader, by name: its kind of sink, and any functions. */
function codeFor(task: Task): string[] {
  const calls = new Set(callsIn(task))
  for (const { args } of calls) for (const arg of args) if (arg.op === 'call') calls.add(arg)
  return [task.sink.kind, ...(calls.size > 0 ? ['compute'] : []), ...Array.from(calls, ({ fn }) => fn)]
}

const admission = new Admission<Scheduler>()

export class Scheduler implements Observer, Run {
  static readonly defaultThreads: number = pool.defaultThreads

  static hasWorkers(): boolean {
    return pool.size > 0
  }

  /** The calling thread included. */
  readonly threads: number
  readonly #queue: { readonly jobs: SharedJob[]; readonly isComplete: boolean }
  /** Whether the calling thread leaves every task to workers. */
  readonly #isForced: boolean
  readonly #readAhead = new ReadAhead()
  readonly #preparedCodecs = new Set<Codec>()
  #mostWorkers: number
  #wantedWorkers = 0
  #wake: (() => void) | undefined
  #readRows = 0
  #passedRows = 0
  /** The time that the caller has spent on results, and the work that went into those. */
  #consumerMs = 0
  #consumedWork = 0
  /** The same for its own decoding, which tells what an estimated millisecond comes to here. */
  #localMs = 1
  #localWork = 1

  constructor(queue: { readonly jobs: Job[]; readonly isComplete: boolean }, threads: number, isForced: boolean) {
    this.threads = threads
    this.#queue = queue
    this.#isForced = isForced
    this.#mostWorkers = isForced ? threads : threads - 1
  }

  /**
   * Starts up to `workers`, and meanwhile compiles the modules that they get from this thread. That also leaves a workspace
   * idle here before they take what memory there is. If it fails, the task runs here, and can say why.
   */
  async prepare(task: Task, workers: number): Promise<void> {
    this.#wantedWorkers = this.#isForced ? this.#mostWorkers : Math.min(workers, this.#mostWorkers)
    try {
      const lacking = this.#mostWorkers > 0 ? pool.lacking(codeFor(task)) : []
      if (lacking.length > 0) await pool.addParts(lacking)
      pool.grow(this.#wantedWorkers)
      for (const { codec } of Object.values(task.chunks)) {
        if (this.#preparedCodecs.has(codec)) continue
        this.#preparedCodecs.add(codec)
        if (!decompressorFor(codec)) await loadCodec(codec)
        await Workspace.use(() => {}, usesZstd(task))
      }
    } catch {
      this.#mostWorkers = 0
    }
    if (this.#isForced || taskWork(task) >= LARGE_TASK_MS) await pool.settle(this.#wantedWorkers)
  }

  get mostBusy(): number {
    return 2 * this.threads
  }

  get isBusy(): boolean {
    const [job] = this.#queue.jobs
    return job?.running !== undefined && isQueued(job)
  }

  /** The caller needs the first job's results. */
  startFirst(): Promise<void> | undefined {
    const [job] = this.#queue.jobs
    admission.awaited.add(this)
    const start = (): void => this.dispatch(!job.running)
    return job.running || !isQueued(job) ? void start() : admission.enter(this, start)
  }

  /** Starts what jobs it can, and shares out how far each may get ahead. With `isIdle`, the calling thread wants work. */
  dispatch(isIdle = false): void {
    const { jobs } = this.#queue
    if (jobs.length === 0 || this.#mostWorkers === 0) return
    const budget = this.#readAhead.renew()
    for (let i = 0, left = Math.min(budget, this.#wantedBytes()); i < jobs.length && left > 0; i++) {
      if (!jobs[i].running) {
        // A job that had to pause at once would hold a workspace for nothing.
        const hasRoom = i === 0 || left >= Math.min(MARGIN * this.#expectedBytes(jobs[i]), AHEAD_BYTES / 2)
        // While other scans wait, this one starts a large job only in its turn.
        const mayStart = !isQueued(jobs[i]) || (i === 0 && isIdle) || !(admission.hasQueue || this.#isCrowded())
        if (!hasRoom || !mayStart || !this.#place(i, isIdle, budget, left)) break
        isIdle = false
      }
      const { parts = [] } = jobs[i]
      const expected = this.#expectedBytes(jobs[i])
      const perRowByte = this.#allowance(expected, budget, left) / sum(parts.map(({ rowBytes }) => rowBytes))
      for (const part of parts) part.allow(perRowByte * part.rowBytes)
      left -= Math.max(expected, sum(parts.map(({ waitingBytes }) => waitingBytes)))
    }
  }

  /** Something has changed that may give a thread work. */
  hear(): void {
    this.dispatch()
    this.#wake?.()
  }

  noteProgress(rows: number, passed: number): void {
    this.#readRows += rows
    this.#passedRows += passed
    this.hear()
  }

  noteLocalTime(work: number, ms: number): void {
    this.#localWork += work
    this.#localMs += ms
  }

  noteHandedOver(): void {
    admission.awaited.delete(this)
  }

  /** The caller has taken `ms` over a result of the first job. */
  noteConsumed({ passed }: TaskResult, ms: number): void {
    const [job] = this.#queue.jobs
    if (!job) return
    admission.awaited.add(this)
    const before = this.#unconsumed(job)
    job.consumedRows = (job.consumedRows ?? 0) + passed
    this.#consumerMs += ms
    this.#consumedWork += job.work * (before - this.#unconsumed(job))
    this.dispatch()
  }

  whileWaiting(wake: () => void): void {
    this.#wake = wake
    if (!this.#nextLocalPart()) this.dispatch(true)
    void this.#nextLocalPart()?.step()
  }

  end(): void {
    this.#readAhead.end()
    admission.leave(this)
  }

  /** Whether other scans have a large job for every thread. */
  #isCrowded(): boolean {
    return [...admission.awaited].filter(run => run !== this && run.isBusy).length >= this.threads
  }

  #nextLocalPart(): LocalPart | undefined {
    for (const { parts = [] } of this.#queue.jobs)
      for (const part of parts) if (part instanceof LocalPart && part.canStep) return part
    return undefined
  }

  #passing({ filter }: Task): number {
    return filter.length === 0 ? 1 : Math.min(this.#passedRows / Math.max(this.#readRows, 1), 1)
  }

  /** About what part of a job the caller has yet to take. */
  #unconsumed({ task, consumedRows }: SharedJob): number {
    return consumedRows ? Math.max(1 - consumedRows / (this.#passing(task) * countRows(task.rows)), 0) : 1
  }

  #expectedBytes(job: SharedJob): number {
    job.bytes ??= job.task.sink.isBlocking ? 0 : taskBytes(job.task)
    return job.bytes * this.#passing(job.task) * this.#unconsumed(job)
  }

  /** How far ahead the threads must get to keep busy. One that has a job to itself needs room for all of it. */
  #wantedBytes(): number {
    let bytes = AHEAD_BYTES
    for (const job of this.#queue.jobs) {
      if (job.task.file.isRemote) return Number.POSITIVE_INFINITY
      if (job.parts?.length === 1) bytes = Math.max(bytes, (job.bytes ?? 0) * this.#passing(job.task))
    }
    return this.threads * bytes
  }

  #allowance(expected: number, budget: number, left: number): number {
    return Math.min(left, Math.max(MARGIN * expected, budget / (2 * this.threads)))
  }

  /** The threads that could take the job at `position`, the calling one first. */
  #threadsFor(position: number): Thread[] {
    const jobs = this.#queue.jobs.slice(0, position + 1)
    const others = [...admission.awaited].flatMap(run => (run === this ? [] : run.#queue.jobs))
    const parts = [...jobs, ...others].flatMap(({ parts = [] }) => parts)
    const backlogOf = (worker: PoolWorker | undefined): number =>
      sum(parts.map(part => (part.worker === worker ? part.backlog : 0)))
    const toConsume = sum(jobs.map(job => job.work * this.#unconsumed(job)))
    // The executor may have started a job here before there was a scheduler.
    const unshared = sum(jobs.map(job => (job.running && !job.parts ? job.work * this.#unconsumed(job) : 0)))
    const consuming =
      this.#consumedWork > 0
        ? (toConsume * this.#consumerMs * this.#localWork) / (this.#consumedWork * this.#localMs)
        : 0
    // While the caller paused, workers may have ended for want of work, or died.
    pool.grow(this.#wantedWorkers)
    // A job that was planned before there was a scheduler may need code that workers have not been given.
    const workers = pool.lacking(codeFor(jobs[position].task)).length > 0 ? [] : pool.ready(this.#mostWorkers)
    const threads = workers.map(worker => ({ worker, load: Math.max(worker.backlog, backlogOf(worker)) }))
    if (this.#isForced && threads.length > 0) return threads
    return [{ worker: undefined, load: backlogOf(undefined) + unshared + consuming }, ...threads]
  }

  /** Starts the job at `position`, or its first stripe. False if no thread wants it yet. */
  #place(position: number, isIdle: boolean, budget: number, left: number): boolean {
    const { jobs, isComplete } = this.#queue
    const { task, work } = jobs[position]
    const all = this.#threadsFor(position)
    const threads = work < MESSAGE_MS && !this.#isForced ? all.slice(0, 1) : all
    const later = isComplete ? sum(jobs.slice(position + 1).map(({ work }) => work)) : Number.POSITIVE_INFINITY
    // Towards the end, a worker is given no more than its share of what is left.
    const hungry = Math.min(FEED_MS, all[0].load + later / all.length)
    const isUrgent = task.file.isRemote || (isIdle && position === 0) || threads.length < all.length
    const byLoad = threads.toSorted((a, b) => a.load - b.load)
    const taker = byLoad.find(({ worker, load }) => isUrgent || (worker ? load <= hungry : isIdle))
    if (!taker) return false

    if (jobs[position].width === undefined) {
      const fairShare = (sum(threads.map(({ load }) => load)) + work + later) / threads.length - taker.load
      const toEndTogether = Math.ceil((work * (1 - TOLERATED_OVERRUN)) / Math.max(fairShare, work / threads.length))
      // A thread that had a large job to itself would soon have to wait until the job's turn came.
      const budgets = (2 * threads.length * this.#expectedBytes(jobs[position])) / budget
      this.#cut(position, this.#isCrowded() ? 1 : budgets > 1 ? threads.length : toEndTogether, budgets)
    }
    const job = jobs[position]
    const sharers = [taker, ...byLoad.filter(thread => thread !== taker)].slice(0, job.width)
    const split = splitByColumns(
      job.task,
      sharers.map(({ load }) => load),
    )
    const allowance = this.#allowance(this.#expectedBytes(job), budget, left) / split.tasks.length
    job.parts = split.tasks.map((part, i) => {
      const { worker } = sharers[split.threads[i]]
      return worker ? new WorkerPart(part, job.access, this, worker, allowance) : new LocalPart(part, job.access, this)
    })
    job.running = this.#join(job, split, job.parts)
    return true
  }

  /** Replaces a job by its stripes, where columns cannot share it `ways`. */
  #cut(position: number, ways: number, budgets: number): void {
    const { jobs } = this.#queue
    const { task, access, work, weight } = jobs[position]
    const { stripes, width } = stripesOf(task, ways, budgets)
    const { length } = stripes
    const cut = stripes.map(stripe => ({ task: stripe, access, work: work / length, weight: weight / length, width }))
    jobs.splice(position, 1, ...cut)
  }

  #join({ task, access }: Job, { origins }: ColumnSplit, parts: readonly Part[]): RunningTask {
    function cancel(): void {
      for (const part of parts) void part.cancel()
    }
    if (task.sink.isBlocking) {
      // This thread's part goes first, so that its workspace is free for any that a worker cannot take.
      const ordered = parts.toSorted((a, b) => Number(Boolean(a.worker)) - Number(Boolean(b.worker)))
      const each = ordered.map(part => orRunHere(part.results(), () => this.#runAlone(part.task, access, [part])))
      return { results: inTurn(each), cancel }
    }
    const each = parts.map(part => part.results())
    const results = each.length > 1 ? zip(each, origins) : each[0]
    return { results: orRunHere(results, () => this.#runAlone(task, access, parts)), cancel }
  }

  /** Runs a task here in place of its `parts`. The later jobs are taken back, for the executor to run one at a time. */
  async *#runAlone(task: Task, access: Access, parts: readonly Part[]): AsyncGenerator<TaskResult, void, void> {
    this.#mostWorkers = 0
    const later = this.#queue.jobs.slice(1).filter(job => job.parts)
    const cancelled = [...parts, ...later.flatMap(({ parts = [] }) => parts)].map(part => part.cancel())
    for (const job of later) job.running = job.parts = undefined
    await Promise.all(cancelled)
    yield* runPipeline(task, access)
  }
}
