// The calling thread's side of one worker.

import { messageOf, WorkerError } from '../../base/errors.js'
import type { KernelModules } from '../../wasm/reading-modules.js'
import { type Order, type Post, READY, type Report } from './messages.js'

/** A worker holds tens of megabytes, and takes tens of milliseconds to start again. */
const IDLE_MS = 30_000

export interface Thread {
  readonly post: Post<Order>
  keepProcessAlive(isNeeded: boolean): void
  terminate(): void
}

export type StartThread = (
  kernels: KernelModules,
  onMessage: (message: Report | typeof READY) => void,
  onDeath: (cause: unknown) => void,
) => Thread

/** Hears of one run. */
export interface Listener {
  hear(report: Report): void
  fail(error: unknown): void
}

export class PoolWorker {
  state: 'starting' | 'ready' | 'stillborn' | 'ended' = 'starting'
  readonly #thread: Thread
  /** Held weakly, so that a dropped iterator is collected, and its runs are then cancelled. */
  readonly #runs = new Map<number, { listener: WeakRef<Listener>; work: number }>()
  readonly #dropped = new FinalizationRegistry<number>(id => this.cancel(id))
  /** What is being waited for, which keeps both it and the process alive. */
  readonly #awaited = new Set<object>()
  readonly #started: Promise<void>
  #nextId = 0
  #idleTimer: ReturnType<typeof setTimeout> | undefined

  constructor(startThread: StartThread, kernels: KernelModules) {
    let onStart: () => void
    this.#started = new Promise(resolve => (onStart = resolve))
    this.#thread = startThread(
      kernels,
      message => {
        if (message === READY) this.#greet()
        else this.#hear(message)
        onStart()
      },
      cause => {
        this.#end(cause)
        onStart()
      },
    )
    this.#thread.keepProcessAlive(false)
  }

  /** The estimated work of its unfinished runs. */
  get backlog(): number {
    let backlog = 0
    for (const { work } of this.#runs.values()) backlog += work
    return backlog
  }

  settle(): Promise<void> {
    return this.waitFor({}, this.#started)
  }

  /** Returns the id for a new run. */
  register(listener: Listener, work: number): number {
    if (this.state !== 'ready') throw new WorkerError('a worker thread ended before it was given its task')
    clearTimeout(this.#idleTimer)
    const id = this.#nextId++
    this.#runs.set(id, { listener: new WeakRef(listener), work })
    this.#dropped.register(listener, id)
    return id
  }

  post(order: Order, transfer?: ArrayBuffer[]): void {
    if (this.#runs.has(order.id)) this.#thread.post(order, transfer)
  }

  cancel(id: number): void {
    this.post({ type: 'cancel', id })
    this.#forget(id)
  }

  async waitFor(waiter: object, news: Promise<void>): Promise<void> {
    if (this.#awaited.add(waiter).size === 1) this.#thread.keepProcessAlive(true)
    await news
    this.#awaited.delete(waiter)
    if (this.#awaited.size === 0) this.#thread.keepProcessAlive(false)
  }

  #greet(): void {
    this.state = 'ready'
    this.#idle()
  }

  #hear(report: Report): void {
    this.#runs.get(report.id)?.listener.deref()?.hear(report)
    if (report.type === 'done' || report.type === 'failed') this.#forget(report.id)
  }

  #forget(id: number): void {
    if (this.#runs.delete(id) && this.#runs.size === 0) this.#idle()
  }

  #idle(): void {
    this.#idleTimer = setTimeout(() => this.#end(undefined), IDLE_MS)
    this.#idleTimer.unref?.()
  }

  #end(cause: unknown): void {
    if (this.state === 'starting') this.state = 'stillborn'
    else if (this.state === 'ready') this.state = 'ended'
    for (const { listener } of this.#runs.values()) {
      listener.deref()?.fail(new WorkerError(`a worker thread died: ${messageOf(cause)}`, { cause }))
    }
    this.#runs.clear()
    this.#thread.terminate()
  }
}
