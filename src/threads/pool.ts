// The workers that the whole process shares. They start when something wants them, and end when they have been idle
// for a while. What they can do is listed in `src/worker.ts`.

import { messageOf, WorkerError } from '../base/errors.js'
import { compiledModules } from '../wasm/module.js'
import { runtime } from './runtime.js'
import type { Order, Report, READY as SERVED_READY, Thread } from './serve.js'

/** Importing its value would leave a bare import of the worker's side in the build, which applications' bundlers warn of. */
const READY: typeof SERVED_READY = 'marquet is ready'

/** A worker holds tens of megabytes, and takes tens of milliseconds to start again. */
const IDLE_MS = 30_000

/** Hears of one call. */
export interface Listener {
  /** The estimated work that it has left, or 0 while it is paused. */
  readonly backlog: number
  hear(report: Report): void
  fail(error: unknown): void
}

/** The calling thread's side of one worker. */
export class PoolWorker {
  state: 'starting' | 'ready' | 'failed' | 'ended' = 'starting'
  readonly #thread: Thread
  /** Held weakly, so that a dropped iterator is collected, and its calls are then cancelled. */
  readonly #calls = new Map<number, WeakRef<Listener>>()
  readonly #dropped = new FinalizationRegistry<number>(id => this.cancel(id))
  /** What is being waited for, which keeps both it and the process alive. */
  readonly #awaited = new Set<object>()
  /** The names of the WebAssembly modules that it has been sent. */
  readonly #modules = new Set<string>()
  readonly #started: Promise<void>
  #nextId = 0
  #idleMs = IDLE_MS
  #idleTimer: ReturnType<typeof setTimeout> | undefined

  constructor(parts: readonly string[]) {
    let onStart: () => void
    this.#started = new Promise(resolve => (onStart = resolve))
    this.#thread = runtime.startThread(
      message => {
        if (message === READY) this.#greet()
        else this.#hear(message)
        onStart()
      },
      cause => {
        this.#end(cause)
        onStart()
      },
      parts,
    )
    this.#thread.keepProcessAlive(false)
  }

  /** The estimated work of its unfinished calls. Those that wait for a slow caller hold up no other. */
  get backlog(): number {
    let backlog = 0
    for (const listener of this.#calls.values()) backlog += listener.deref()?.backlog ?? 0
    return backlog
  }

  settle(): Promise<void> {
    return this.waitFor({}, this.#started)
  }

  /** Starts a call, and returns its id. */
  start(listener: Listener, call: { name: string; input: unknown; credit: number }, transfer?: ArrayBuffer[]): number {
    if (this.state !== 'ready') throw new WorkerError('a worker thread ended before it was given its task')
    clearTimeout(this.#idleTimer)
    const id = this.#nextId++
    const weak = new WeakRef(listener)
    this.#calls.set(id, weak)
    this.#dropped.register(listener, id, weak)
    const modules = compiledModules().filter(([name]) => !this.#modules.has(name))
    for (const [name] of modules) this.#modules.add(name)
    this.post({ type: 'call', id, ...call, modules }, transfer)
    return id
  }

  post(order: Order, transfer?: ArrayBuffer[]): void {
    if (this.#calls.has(order.id)) this.#thread.post(order, transfer)
  }

  cancel(id: number): void {
    this.post({ type: 'cancel', id })
    this.#forget(id)
  }

  /** Ends it as soon as it has no calls. */
  retire(): void {
    this.#idleMs = 0
    if (this.state === 'ready' && this.#calls.size === 0) this.#end(undefined)
  }

  async waitFor(waiter: object, event: Promise<void>): Promise<void> {
    if (this.#awaited.add(waiter).size === 1) this.#thread.keepProcessAlive(true)
    await event
    this.#awaited.delete(waiter)
    if (this.#awaited.size === 0) this.#thread.keepProcessAlive(false)
  }

  #greet(): void {
    this.state = 'ready'
    this.#idle()
  }

  #hear(report: Report): void {
    this.#calls.get(report.id)?.deref()?.hear(report)
    if (report.type === 'done' || report.type === 'failed') this.#forget(report.id)
  }

  #forget(id: number): void {
    const weak = this.#calls.get(id)
    if (!weak) return
    // Only a full collection frees what a registry watches, and all that it refers to.
    this.#dropped.unregister(weak)
    this.#calls.delete(id)
    if (this.#calls.size === 0) this.#idle()
  }

  #idle(): void {
    this.#idleTimer = setTimeout(() => this.#end(undefined), this.#idleMs)
    this.#idleTimer.unref?.()
  }

  #end(cause: unknown): void {
    if (this.state === 'starting') this.state = 'failed'
    else if (this.state === 'ready') this.state = 'ended'
    for (const listener of this.#calls.values()) {
      listener.deref()?.fail(new WorkerError(`a worker thread died: ${messageOf(cause)}`, { cause }))
    }
    this.#calls.clear()
    this.#thread.terminate()
  }
}

/** Each worker holds tens of megabytes, and one thread has to take all their results. */
const MAX_DEFAULT_THREADS = 8

export class Pool {
  /** The most threads for a caller that does not say. The calling thread is one of them. */
  readonly defaultThreads: number = Math.min(runtime.cores, MAX_DEFAULT_THREADS)
  #workers: PoolWorker[] = []
  /** Set once a worker has failed to start, after which no other is tried. */
  #isFull = false
  /** The source of the parts that workers start with, by name. */
  readonly #parts = new Map<string, string>()

  /** How many workers have started, or are starting. */
  get size(): number {
    return this.#workers.filter(({ state }) => state === 'starting' || state === 'ready').length
  }

  /** Up to `count` workers that can take a task now. */
  ready(count: number): PoolWorker[] {
    return this.#workers.filter(worker => worker.state === 'ready').slice(0, count)
  }

  /** Those of the `names` that are parts of a worker's source, and that the pool's workers lack. */
  lacking(names: readonly string[]): string[] {
    return names.filter(name => runtime.parts?.has(name) && !this.#parts.has(name))
  }

  /** Downloads parts for the workers that start from now on. Those that lack them finish their calls, and take no more. */
  async addParts(names: readonly string[]): Promise<void> {
    const loaded = await Promise.all(names.map(name => runtime.parts?.get(name)?.()))
    // Another scan may have added them meanwhile.
    if (this.lacking(names).length === 0) return
    for (const [i, part] of loaded.entries()) if (part) this.#parts.set(names[i], part.SOURCE)
    for (const worker of this.#workers.splice(0)) worker.retire()
  }

  /** Starts workers until there are `count`, without waiting for them. */
  grow(count: number): void {
    this.#isFull ||= this.#workers.some(worker => worker.state === 'failed')
    this.#workers = this.#workers.filter(({ state }) => state === 'starting' || state === 'ready')
    try {
      while (!this.#isFull && this.#workers.length < count) {
        this.#workers.push(new PoolWorker([...this.#parts.values()]))
      }
    } catch {
      this.#isFull = true
    }
  }

  /** Waits until each of the first `count` workers is ready, or has failed to start. */
  async settle(count: number): Promise<void> {
    await Promise.all(this.#workers.slice(0, count).map(worker => worker.settle()))
  }
}

export const pool: Pool = new Pool()
