// A task, or some of its columns, under way on one thread: on a worker, or on the calling thread while that waits.

import { locate } from '../../base/errors.js'
import { countRows } from '../../base/row-ranges.js'
import { readExactly } from '../../io/byte-source.js'
import { Call } from '../../threads/call.js'
import type { PoolWorker } from '../../threads/pool.js'
import { buffersOf } from '../../vector/vector.js'
import { type Access, batchSizeOf, meanRowBytes, type Task, type TaskResult, taskWork } from '../task.js'
import { runPipeline } from './pipeline.js'
import { type PackedResult, resultBytes, type TaskOrder, type TaskQuestion, Unpacker } from './worker-task.js'

/** Whoever decides what the threads do next. */
export interface Observer {
  /** A part has read `rows` more, of which `passed` passed its filter. */
  noteProgress(rows: number, passed: number): void
  /** The calling thread has done this much estimated work in `ms`. */
  noteLocalTime(work: number, ms: number): void
  /** The caller is about to wait for a worker. `wake` ends the wait. */
  whileWaiting(wake: () => void): void
}

export abstract class Part {
  readonly task: Task
  /** Undefined for the calling thread. */
  abstract readonly worker: PoolWorker | undefined
  /** Of the results that wait for the caller. */
  abstract readonly waitingBytes: number
  readonly rowBytes: number
  protected readonly observer: Observer
  readonly #workPerRow: number
  readonly #batchRows: number
  #rowsLeft: number

  constructor(task: Task, observer: Observer) {
    this.task = task
    this.rowBytes = Math.max(meanRowBytes(task), 1)
    this.observer = observer
    this.#batchRows = batchSizeOf(task)
    this.#rowsLeft = countRows(task.rows)
    this.#workPerRow = taskWork(task) / Math.max(this.#rowsLeft, 1)
  }

  /** The estimated work that is left. */
  get backlog(): number {
    return this.#rowsLeft * this.#workPerRow
  }

  abstract results(): AsyncGenerator<TaskResult, void, void>
  /** Lets it get this many bytes ahead of the caller. */
  abstract allow(bytes: number): void
  /** Settles once it holds no workspace on this thread. */
  abstract cancel(): Promise<unknown> | undefined

  /** At the end, `batches` is infinite. */
  protected advance(batches: number, passed: number): void {
    const rows = Math.min(this.#rowsLeft, batches * this.#batchRows)
    this.#rowsLeft -= rows
    this.observer.noteProgress(rows, passed)
  }
}

export class LocalPart extends Part {
  readonly worker = undefined
  waitingBytes = 0
  readonly #pipeline: AsyncGenerator<TaskResult, void, void>
  readonly #results: TaskResult[] = []
  #ending: 'done' | { readonly error: unknown } | undefined
  #stepping: Promise<void> | undefined
  #budget = 0

  constructor(task: Task, access: Access, observer: Observer) {
    super(task, observer)
    this.#pipeline = runPipeline(task, access)
    // Its round trips then overlap those of the tasks before it.
    if (task.file.isRemote) void this.step()
  }

  get canStep(): boolean {
    return !this.#ending && !this.#stepping && this.waitingBytes < this.#budget
  }

  /** Reads one more batch. It never rejects, since a failure surfaces only when its turn comes. */
  step(): Promise<void> {
    const since = performance.now()
    this.#stepping ??= this.#pipeline.next().then(
      ({ value: result }) => this.#keep(result || 'done', since),
      error => this.#keep({ error }, since),
    )
    return this.#stepping
  }

  async *results(): AsyncGenerator<TaskResult, void, void> {
    for (;;) {
      const result = this.#results.shift()
      if (result) {
        this.waitingBytes -= resultBytes(result.vectors)
        yield result
      } else if (this.#ending === 'done') return
      else if (this.#ending) throw this.#ending.error
      else await this.step()
    }
  }

  allow(bytes: number): void {
    this.#budget = bytes
  }

  cancel(): Promise<unknown> {
    this.#results.length = 0
    return this.#pipeline.return()
  }

  #keep(outcome: TaskResult | 'done' | { readonly error: unknown }, since: number): void {
    const { backlog } = this
    const ms = performance.now() - since
    this.#stepping = undefined
    if (outcome === 'done' || 'error' in outcome) {
      this.#ending = outcome
      this.advance(Number.POSITIVE_INFINITY, 0)
    } else {
      this.#results.push(outcome)
      this.waitingBytes += resultBytes(outcome.vectors)
      this.advance(1, outcome.passed)
    }
    this.observer.noteLocalTime(backlog - this.backlog, ms)
  }
}

export class WorkerPart extends Part {
  readonly worker: PoolWorker
  readonly #call: Call<PackedResult, TaskQuestion>

  constructor(task: Task, access: Access, observer: Observer, worker: PoolWorker, budget: number) {
    super(task, observer)
    this.worker = worker
    const { source, signal, keyTable, keyOf, meter, buffers } = access
    const order: TaskOrder = { task, sourceSize: source.size, localFile: source.localFile, recycles: Boolean(buffers) }
    this.#call = new Call(worker, 'task', order, {
      work: this.backlog,
      budget,
      signal,
      answer({ wanted, usage }) {
        meter(usage.bytes, usage.pages)
        if ('offset' in wanted) return readExactly(source, wanted.offset, wanted.length, signal)
        return ('key' in wanted ? keyOf?.(wanted.key) : keyTable?.(wanted.keyTable)) as Promise<Uint8Array>
      },
      onArrival: ({ usage, batches, result }) => {
        meter(usage.bytes, usage.pages)
        // The worker gets as many as it has sent, and of the same sizes.
        if (buffers && result)
          this.#call.giveBack(
            [...buffersOf(result.vectors)].flatMap(({ byteLength }) => buffers.take(byteLength) ?? []),
          )
        this.advance(batches, result?.passed ?? 0)
      },
      onEnd: () => this.advance(Number.POSITIVE_INFINITY, 0),
      workLeft: () => this.backlog,
      whileWaiting: wake => observer.whileWaiting(wake),
    })
  }

  get waitingBytes(): number {
    return this.#call.waitingBytes
  }

  async *results(): AsyncGenerator<TaskResult, void, void> {
    const unpacker = new Unpacker()
    try {
      for await (const packed of this.#call.outputs()) if (packed.result) yield unpacker.unpack(packed)
    } catch (error) {
      throw locate(error, { file: this.task.file.name, rowGroup: this.task.rowGroup })
    }
  }

  allow(bytes: number): void {
    this.#call.allow(bytes)
  }

  cancel(): undefined {
    this.#call.cancel()
  }
}
