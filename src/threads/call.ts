import { onAbort } from '../base/abort.js'
import { locate, SourceError } from '../base/errors.js'
import { pace } from '../base/pace.js'
import { packError, unpackError } from './packed-error.js'
import type { Listener, PoolWorker } from './pool.js'
import type { Report } from './serve.js'

export interface CallOptions<Value, Question> {
  /** An estimate, by which calls are spread over workers. */
  readonly work: number
  /** How many bytes of output it may get ahead of the caller. */
  readonly budget: number
  readonly signal?: AbortSignal
  /** Gives the bytes that the function asks for. They are copied. */
  answer(question: Question): Promise<Uint8Array>
  /** Sees each output as it arrives, which may be long before its turn. */
  onArrival?(value: Value): void
}

/**
 * V8 frees dead buffers with a quick collection only when it allocates another. Those that arrive from a worker would
 * pile up until they forced a full one, every 64 MB and at a cost that grows with the application's heap.
 */
const inviteCollection = (): ArrayBuffer => new ArrayBuffer(128)

/** One run of a worker's function, as the calling thread sees it. It starts at once. */
export class Call<Value, Question = never> implements Listener {
  readonly #worker: PoolWorker
  readonly #options: CallOptions<Value, Question>
  readonly #id: number
  readonly #outputs: { readonly value: unknown; readonly bytes: number }[] = []
  #ending: 'done' | { readonly error: unknown } | undefined
  /** Why `answer` failed. It is kept here, since its cause may be something that cannot be sent to the worker and back. */
  #refusal: unknown
  #wake: (() => void) | undefined

  constructor(worker: PoolWorker, name: string, input: unknown, options: CallOptions<Value, Question>) {
    this.#worker = worker
    this.#options = options
    this.#id = worker.start(this, options.work, { name, input, credit: options.budget })
  }

  async *outputs(): AsyncGenerator<Value, void, void> {
    for (let owed = 0; ; ) {
      await pace(this.#options.signal)
      const output = this.#outputs.shift()
      if (output) {
        owed += output.bytes
        if (owed >= this.#options.budget / 4) {
          this.#worker.post({ type: 'credit', id: this.#id, bytes: owed })
          owed = 0
        }
        yield output.value as Value
      } else if (this.#ending === 'done') return
      else if (this.#ending) throw this.#ending.error
      else await this.#nextReport()
    }
  }

  cancel(): void {
    this.#worker.cancel(this.#id)
  }

  hear(report: Report): void {
    if (report.type === 'request') void this.#reply(report)
    else if (report.type === 'failed') this.fail(this.#restore(unpackError(report.error)))
    else {
      inviteCollection()
      if (report.type === 'output') {
        this.#options.onArrival?.(report.value as Value)
        this.#outputs.push(report)
      } else this.#ending = 'done'
      this.#wake?.()
    }
  }

  fail(error: unknown): void {
    this.#ending = { error }
    this.#wake?.()
  }

  #restore(error: unknown): unknown {
    return this.#refusal && error instanceof SourceError ? locate(this.#refusal, error.place) : error
  }

  async #nextReport(): Promise<void> {
    const report = new Promise<void>(resolve => (this.#wake = resolve))
    const unlisten = onAbort(this.#options.signal, this.#wake as () => void)
    await this.#worker.waitFor(this, report)
    unlisten()
  }

  async #reply({ request, question }: Report & { type: 'request' }): Promise<void> {
    try {
      const bytes = new Uint8Array(await this.#options.answer(question as Question))
      this.#worker.post({ type: 'reply', id: this.#id, request, bytes }, [bytes.buffer])
    } catch (error) {
      this.#refusal ??= error
      this.#worker.post({ type: 'refusal', id: this.#id, request, error: packError(error) })
    }
  }
}
