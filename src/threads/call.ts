import { onAbort } from '../base/abort.js'
import { locate, SourceError } from '../base/errors.js'
import { LISTENING_MS, pace } from '../base/pace.js'
import { packError, unpackError } from './packed-error.js'
import type { Listener, PoolWorker } from './pool.js'
import type { Report } from './serve.js'

export interface CallOptions<Value, Question> {
  /** An estimate, by which calls are spread over workers. */
  readonly work: number
  /** Gives what is left of that estimate, if the caller can tell. */
  workLeft?(): number
  /** How many bytes of output it may get ahead of the caller. */
  readonly budget: number
  /** Buffers of the input that move, rather than being copied. */
  readonly transfer?: ArrayBuffer[]
  readonly signal?: AbortSignal
  /** Gives the bytes that the function asks for. They are copied. */
  answer?(question: Question): Promise<Uint8Array>
  /** Sees each output as it arrives, which may be long before its turn. */
  onArrival?(value: Value): void
  /** Told as soon as the function has returned or failed. */
  onEnd?(): void
  /** Told that the caller is about to wait for an output, so that it can do other work. `wake` has it told again. */
  whileWaiting?(wake: () => void): void
}

/**
 * V8 frees dead buffers with a quick collection only when it allocates another. Those that arrive from a worker would
 * pile up until they forced a full one, every 64 MB and at a cost that grows with the application's heap.
 */
const inviteCollection = (): ArrayBuffer => new ArrayBuffer(128)

/** One run of a worker's function, as the calling thread sees it. It starts at once. */
export class Call<Value, Question = never> implements Listener {
  /** Of the outputs that have arrived, and have not been taken. */
  waitingBytes = 0
  readonly #worker: PoolWorker
  readonly #options: CallOptions<Value, Question>
  readonly #id: number
  readonly #outputs: { readonly value: unknown; readonly bytes: number }[] = []
  #ending: 'done' | { readonly error: unknown } | undefined
  /** Why `answer` failed. It is kept here, since its cause may be something that cannot be sent to the worker and back. */
  #refusal: unknown
  #wake: (() => void) | undefined
  #budget: number
  /** How many more bytes it may send before it pauses. */
  #credit: number

  constructor(worker: PoolWorker, name: string, input: unknown, options: CallOptions<Value, Question>) {
    this.#worker = worker
    this.#options = options
    this.#budget = this.#credit = options.budget
    this.#id = worker.start(this, { name, input, credit: options.budget }, options.transfer)
  }

  get backlog(): number {
    return this.#credit > 0 ? (this.#options.workLeft?.() ?? this.#options.work) : 0
  }

  /** Changes how far it may get ahead. What it has been allowed already is not taken back. */
  allow(budget: number): void {
    this.#budget = budget
    const bytes = budget - this.waitingBytes - this.#credit
    if (bytes < budget / 4) return
    this.#credit += bytes
    this.#worker.post({ type: 'credit', id: this.#id, bytes })
  }

  async *outputs(): AsyncGenerator<Value, void, void> {
    for (;;) {
      await pace(this.#options.signal, LISTENING_MS)
      const output = this.#outputs.shift()
      if (output) {
        this.waitingBytes -= output.bytes
        this.allow(this.#budget)
        yield output.value as Value
      } else if (this.#ending === 'done') return
      else if (this.#ending) throw this.#ending.error
      else await this.#nextReport()
    }
  }

  /** Moves buffers to the worker's `spareBuffers`. */
  giveBack(buffers: ArrayBuffer[]): void {
    if (buffers.length > 0) this.#worker.post({ type: 'spares', id: this.#id, buffers }, buffers)
  }

  cancel(): void {
    this.#worker.cancel(this.#id)
    this.#outputs.length = 0
  }

  hear(report: Report): void {
    if (report.type === 'request') void this.#reply(report)
    else if (report.type === 'failed') this.fail(this.#restore(unpackError(report.error)))
    else {
      inviteCollection()
      if (report.type === 'output') {
        this.#credit -= report.bytes
        this.waitingBytes += report.bytes
        this.#outputs.push(report)
        this.#options.onArrival?.(report.value as Value)
        this.#wake?.()
      } else this.#end('done')
    }
  }

  fail(error: unknown): void {
    this.#end({ error })
  }

  #end(ending: 'done' | { readonly error: unknown }): void {
    this.#ending = ending
    this.#options.onEnd?.()
    this.#wake?.()
  }

  #restore(error: unknown): unknown {
    return this.#refusal && error instanceof SourceError ? locate(this.#refusal, error.place) : error
  }

  async #nextReport(): Promise<void> {
    const report = new Promise<void>(resolve => (this.#wake = resolve))
    const unlisten = onAbort(this.#options.signal, this.#wake as () => void)
    this.#options.whileWaiting?.(this.#wake as () => void)
    await this.#worker.waitFor(this, report)
    unlisten()
  }

  async #reply({ request, question }: Report & { type: 'request' }): Promise<void> {
    try {
      const bytes = new Uint8Array((await this.#options.answer?.(question as Question)) ?? [])
      this.#worker.post({ type: 'reply', id: this.#id, request, bytes }, [bytes.buffer])
    } catch (error) {
      this.#refusal ??= error
      this.#worker.post({ type: 'refusal', id: this.#id, request, error: packError(error) })
    }
  }
}
