// A worker's side of the pool, and the messages that it takes and sends. A call is one run of a named function on one
// worker. It streams its outputs, and pauses when the calling thread falls behind.

import { BufferPool } from '../base/buffer-pool.js'
import { soon } from '../base/platform.js'
import { adoptModules, type SharedModules } from '../wasm/module.js'
import { type PackedError, packError, unpackError } from './packed-error.js'

/** From the calling thread. */
export type Order = { readonly id: number } & (
  | {
      readonly type: 'call'
      readonly name: string
      readonly input: unknown
      /** Those that this worker has not had yet. */
      readonly modules: SharedModules
      /** The call pauses once it has sent this many bytes more than it has been credited with since. */
      readonly credit: number
    }
  | { readonly type: 'credit'; readonly bytes: number }
  | { readonly type: 'cancel' }
  | { readonly type: 'spares'; readonly buffers: readonly ArrayBuffer[] }
  | { readonly type: 'reply'; readonly request: number; readonly bytes: Uint8Array }
  | { readonly type: 'refusal'; readonly request: number; readonly error: PackedError }
)

/** From a worker. */
export type Report = { readonly id: number } & (
  | { readonly type: 'output'; readonly value: unknown; readonly bytes: number }
  | { readonly type: 'done' }
  | { readonly type: 'failed'; readonly error: PackedError }
  | { readonly type: 'request'; readonly request: number; readonly question: unknown }
)

/** A worker's first message. */
export const READY = 'marquet is ready'

export type Post<Message> = (message: Message, transfer?: ArrayBuffer[]) => void

export interface Thread {
  readonly post: Post<Order>
  keepProcessAlive(isNeeded: boolean): void
  terminate(): void
}

export type StartThread = (
  onMessage: (message: Report | typeof READY) => void,
  onDeath: (cause: unknown) => void,
  parts: readonly string[],
) => Thread

/** What differs between places that have threads. */
export interface Runtime {
  /** How many the process may keep busy. */
  readonly cores: number
  /** Where a worker cannot load code by itself: the parts of its source that it has only if it is started with them. */
  readonly parts?: ReadonlyMap<string, () => Promise<{ SOURCE: string }>>
  readonly startThread: StartThread
}

export interface Output<Value> {
  readonly value: Value
  /** The memory that it takes while it waits for the caller. */
  readonly bytes: number
  /** Buffers that move, rather than being copied. */
  readonly transfer?: ArrayBuffer[]
}

/** A function that workers offer. `ask` gets bytes from the calling thread. */
export type WorkerFunction<Input = never, Value = unknown, Question = unknown> = (
  input: Input,
  ask: (question: Question) => Promise<Uint8Array>,
) => AsyncGenerator<Output<Value>, void, void>

/** What callers have given back to this worker, for its functions to fill again. */
export const spareBuffers: BufferPool = /* @__PURE__ */ new BufferPool()

interface Request {
  readonly resolve: (bytes: Uint8Array) => void
  readonly reject: (error: unknown) => void
}

class ServedCall {
  credit: number
  /** Whether a step is under way. Between messages, that means that it waits for a reply. */
  isStepping = false
  readonly #id: number
  readonly #post: Post<Report>
  readonly #outputs: AsyncGenerator<Output<unknown>, void, void>
  readonly #requests = new Map<number, Request>()
  #requestCount = 0
  #isCancelled = false

  constructor({ id, input, credit }: Order & { type: 'call' }, work: WorkerFunction, post: Post<Report>) {
    this.credit = credit
    this.#id = id
    this.#post = post
    this.#outputs = work(input as never, question => this.#ask(question))
  }

  /** Sends the next output. False once there are no more. */
  async step(): Promise<boolean> {
    const id = this.#id
    try {
      const { done, value: output } = await this.#outputs.next()
      if (done) this.#post({ type: 'done', id })
      else {
        this.credit -= output.bytes
        this.#post({ type: 'output', id, value: output.value, bytes: output.bytes }, output.transfer)
      }
      return !done
    } catch (error) {
      this.#post({ type: 'failed', id, error: packError(error) })
      return false
    }
  }

  answer(order: Order & { type: 'reply' | 'refusal' }): void {
    const request = this.#requests.get(order.request)
    this.#requests.delete(order.request)
    if (order.type === 'reply') request?.resolve(order.bytes)
    else request?.reject(unpackError(order.error))
  }

  cancel(): void {
    this.#isCancelled = true
    for (const { reject } of this.#requests.values()) reject(new Error('cancelled'))
    void this.#outputs.return()
  }

  #ask(question: unknown): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.#isCancelled) throw new Error('cancelled')
      const request = this.#requestCount++
      this.#requests.set(request, { resolve, reject })
      this.#post({ type: 'request', id: this.#id, request, question })
    })
  }
}

/**
 * Returns the function that takes a worker's messages. The worker holds any number of calls, and works on the oldest
 * that can go on, so a paused caller holds up no other.
 */
export function serve(functions: Readonly<Record<string, WorkerFunction>>, post: Post<Report>): (order: Order) => void {
  const calls = new Map<number, ServedCall>()
  let isScheduled = false

  function schedule(): void {
    if (!isScheduled) soon(stepOldest)
    isScheduled = true
  }

  async function stepOldest(): Promise<void> {
    isScheduled = false
    const [id, call] = [...calls].find(([, { credit, isStepping }]) => credit > 0 && !isStepping) ?? []
    if (!call) return
    call.isStepping = true
    schedule()
    if (!(await call.step())) calls.delete(id as number)
    call.isStepping = false
    schedule()
  }

  return order => {
    const call = calls.get(order.id)
    if (order.type === 'call') {
      adoptModules(order.modules)
      calls.set(order.id, new ServedCall(order, functions[order.name], post))
    } else if (order.type === 'spares') spareBuffers.put(order.buffers)
    else if (!call) return
    else if (order.type === 'credit') call.credit += order.bytes
    else if (order.type === 'cancel') {
      calls.delete(order.id)
      call.cancel()
    } else call.answer(order)
    schedule()
  }
}
