// A worker's side. It holds any number of runs, and works on the oldest that can go on, so a paused scan holds up no other.

import type { ByteSource, FileIdentity } from '../../io/byte-source.js'
import { resultsOf } from '../run/run-task.js'
import type { TaskResult } from '../task.js'
import { keptTable } from './kept-tables.js'
import type { Order, Post, Report, Usage, Wanted } from './messages.js'
import { packError, unpackError } from './packed-error.js'
import { Packer } from './parcel.js'

export interface WorkerHost {
  readonly post: Post<Report>
  /** Calls back once the messages that have arrived are delivered. */
  readonly soon: (callback: () => void) => void
  readonly openLocal?: (file: FileIdentity) => ByteSource
}

interface Request {
  readonly resolve: (bytes: Uint8Array) => void
  readonly reject: (error: unknown) => void
}

/** Each message takes a core from a worker, so results without data are joined for this long. */
const PROGRESS_MS = 20

const isMereProgress = ({ vectors, partial }: TaskResult): boolean => vectors.length === 0 && !partial

class Run {
  credit: number
  /** Whether a step is under way. Between messages, that means that it waits for bytes. */
  isStepping = false
  readonly #id: number
  readonly #post: Post<Report>
  readonly #results: AsyncGenerator<TaskResult, void, void>
  readonly #packer = new Packer()
  readonly #requests = new Map<number, Request>()
  #requestCount = 0
  #usage: Usage = { bytes: 0, pages: 0 }
  #isCancelled = false

  constructor({ id, task, credit, localFile, sourceSize }: Order & { type: 'run' }, { post, openLocal }: WorkerHost) {
    this.credit = credit
    this.#id = id
    this.#post = post
    this.#results = resultsOf(task, {
      source:
        localFile && openLocal
          ? openLocal(localFile)
          : { size: sourceSize, read: (offset, length) => this.#ask({ offset, length }) },
      keyTable: id => keptTable(id, () => this.#ask({ keyTable: id })),
      keyOf: key => this.#ask({ key }),
      meter: (bytes, pages) => {
        this.#usage.bytes += bytes
        this.#usage.pages += pages
      },
    })
  }

  /** Sends the next result. False once there are no more. */
  async step(): Promise<boolean> {
    try {
      const deadline = performance.now() + PROGRESS_MS
      let next = await this.#results.next()
      let passed = 0
      for (
        ;
        !next.done && isMereProgress(next.value) && performance.now() < deadline;
        next = await this.#results.next()
      ) {
        passed += next.value.length
      }
      if (passed > 0) this.#send({ length: passed, vectors: [] })
      if (next.done) this.#post({ type: 'done', ...this.#stamp() })
      else this.#send(next.value)
      return !next.done
    } catch (error) {
      this.#post({ type: 'failed', error: packError(error), ...this.#stamp() })
      return false
    }
  }

  answer(order: Order & { type: 'bytes' | 'noBytes' }): void {
    const request = this.#requests.get(order.request)
    this.#requests.delete(order.request)
    if (order.type === 'bytes') request?.resolve(order.bytes)
    else request?.reject(unpackError(order.error))
  }

  cancel(): void {
    this.#isCancelled = true
    for (const { reject } of this.#requests.values()) reject(new Error('cancelled'))
    void this.#results.return()
  }

  #send(result: TaskResult): void {
    const { parcel, transfer } = this.#packer.pack(result)
    this.credit -= parcel.bytes
    this.#post({ type: 'result', parcel, ...this.#stamp() }, transfer)
  }

  #ask(wanted: Wanted): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.#isCancelled) throw new Error('cancelled')
      const request = this.#requestCount++
      this.#requests.set(request, { resolve, reject })
      this.#post({ type: 'read', request, wanted, ...this.#stamp() })
    })
  }

  #stamp(): { id: number; usage: Usage } {
    const usage = this.#usage
    this.#usage = { bytes: 0, pages: 0 }
    return { id: this.#id, usage }
  }
}

/** Returns the function that takes the worker's messages. */
export function serve(host: WorkerHost): (order: Order) => void {
  const runs = new Map<number, Run>()
  let isScheduled = false

  function schedule(): void {
    if (!isScheduled) host.soon(stepOldest)
    isScheduled = true
  }

  async function stepOldest(): Promise<void> {
    isScheduled = false
    const [id, run] = [...runs].find(([, { credit, isStepping }]) => credit > 0 && !isStepping) ?? []
    if (!run) return
    run.isStepping = true
    schedule()
    if (!(await run.step())) runs.delete(id as number)
    run.isStepping = false
    schedule()
  }

  return order => {
    const run = runs.get(order.id)
    if (order.type === 'run') runs.set(order.id, new Run(order, host))
    else if (!run) return
    else if (order.type === 'credit') run.credit += order.bytes
    else if (order.type === 'cancel') {
      runs.delete(order.id)
      run.cancel()
    } else run.answer(order)
    schedule()
  }
}
