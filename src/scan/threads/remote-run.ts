import { onAbort } from '../../base/abort.js'
import { locate, SourceError } from '../../base/errors.js'
import { pace } from '../../base/pace.js'
import { readExactly } from '../../io/byte-source.js'
import type { Access, Task, TaskResult } from '../task.js'
import type { Report, Wanted } from './messages.js'
import { packError, unpackError } from './packed-error.js'
import { type Parcel, Unpacker } from './parcel.js'
import type { Listener, PoolWorker } from './pool-worker.js'
import { taskWork } from './work.js'

/**
 * V8 frees dead buffers with a quick collection only when it allocates another. Those that arrive from a worker would
 * pile up until they forced a full one, every 64 MB and at a cost that grows with the application's heap.
 */
const inviteCollection = (): ArrayBuffer => new ArrayBuffer(128)

/** A task on a worker, as the calling thread sees it. It starts at once. */
export class RemoteRun implements Listener {
  readonly #worker: PoolWorker
  readonly #task: Task
  readonly #access: Access
  readonly #budget: number
  readonly #id: number
  readonly #parcels: Parcel[] = []
  #ending: 'done' | { readonly error: unknown } | undefined
  /** Kept here, since its cause may be something that cannot be sent to the worker and back. */
  #readFailure: unknown
  #wake: (() => void) | undefined

  /** It may get `budget` bytes ahead of the caller. */
  constructor(worker: PoolWorker, task: Task, access: Access, budget: number) {
    this.#budget = budget
    this.#worker = worker
    this.#task = task
    this.#access = access
    this.#id = worker.register(this, taskWork(task))
    const { source } = access
    worker.post({
      type: 'run',
      id: this.#id,
      task,
      sourceSize: source.size,
      localFile: source.localFile,
      credit: budget,
    })
  }

  async *results(): AsyncGenerator<TaskResult, void, void> {
    const unpacker = new Unpacker()
    for (let owed = 0; ; ) {
      await pace(this.#access.signal)
      const parcel = this.#parcels.shift()
      if (parcel) {
        owed += parcel.bytes
        if (owed >= this.#budget / 4) {
          this.#worker.post({ type: 'credit', id: this.#id, bytes: owed })
          owed = 0
        }
        yield unpacker.unpack(parcel)
      } else if (this.#ending === 'done') return
      else if (this.#ending) throw this.#ending.error
      else await this.#news()
    }
  }

  cancel(): void {
    this.#worker.cancel(this.#id)
  }

  hear(report: Report): void {
    this.#access.meter(report.usage.bytes, report.usage.pages)
    if (report.type === 'read') void this.#fetch(report)
    else if (report.type === 'failed') this.fail(this.#restore(unpackError(report.error)))
    else {
      inviteCollection()
      if (report.type === 'result') this.#parcels.push(report.parcel)
      else this.#ending = 'done'
      this.#wake?.()
    }
  }

  fail(error: unknown): void {
    this.#ending = { error: locate(error, { file: this.#task.file.name, rowGroup: this.#task.rowGroup }) }
    this.#wake?.()
  }

  #restore(error: unknown): unknown {
    return this.#readFailure && error instanceof SourceError ? locate(this.#readFailure, error.place) : error
  }

  async #news(): Promise<void> {
    const { signal } = this.#access
    const news = new Promise<void>(resolve => (this.#wake = resolve))
    const unlisten = onAbort(signal, this.#wake as () => void)
    await this.#worker.waitFor(this, news)
    unlisten()
  }

  #get(wanted: Wanted): Promise<Uint8Array> | undefined {
    const { source, signal, keyTable, keyOf } = this.#access
    if ('key' in wanted) return keyOf?.(wanted.key)
    return 'keyTable' in wanted
      ? keyTable?.(wanted.keyTable)
      : readExactly(source, wanted.offset, wanted.length, signal)
  }

  async #fetch({ request, wanted }: Report & { type: 'read' }): Promise<void> {
    try {
      // A copy, since the bytes are not ours to give away.
      const bytes = new Uint8Array((await this.#get(wanted)) as Uint8Array)
      this.#worker.post({ type: 'bytes', id: this.#id, request, bytes }, [bytes.buffer])
    } catch (error) {
      this.#readFailure ??= error
      this.#worker.post({ type: 'noBytes', id: this.#id, request, error: packError(error) })
    }
  }
}
