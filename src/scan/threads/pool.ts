// The workers that all scans share. They start when a scan wants them, and end when they have been idle for a while.

import { compiledKernels, type KernelModules } from '../../wasm/reading-modules.js'
import { Workspace } from '../../wasm/workspace.js'
import { PoolWorker, type StartThread } from './pool-worker.js'

/** Each worker holds tens of megabytes, and one thread has to take all their results. */
const MAX_DEFAULT_THREADS = 8

/** What differs between places that have threads. */
export interface Runtime {
  /** How many the process may keep busy. */
  readonly cores: number
  readonly startThread: StartThread
}

/** Leaves one idle on this thread before workers take what memory there is, for the tasks that they hand back. */
const reserveWorkspace = (): Promise<void> => Workspace.use(() => {}).catch(() => {})

export class Pool {
  static #shared: Promise<Pool | undefined> | undefined
  static #loaded: Pool | undefined

  /** The most workers for a scan that does not say. */
  readonly defaultThreads: number
  readonly #startThread: StartThread
  readonly #kernels: KernelModules
  #workers: PoolWorker[] = []
  /** Set once a worker has failed to start, after which no other is tried. */
  #isFull = false

  private constructor({ cores, startThread }: Runtime, kernels: KernelModules) {
    this.defaultThreads = Math.min(cores, MAX_DEFAULT_THREADS)
    this.#startThread = startThread
    this.#kernels = kernels
  }

  /** Undefined in a runtime without threads. */
  static shared(): Promise<Pool | undefined> {
    Pool.#shared ??= Promise.all([import('./runtime.js'), compiledKernels(), reserveWorkspace()]).then(
      ([{ runtime }, kernels]) => (Pool.#loaded = new Pool(runtime, kernels)),
      () => undefined,
    )
    return Pool.#shared
  }

  /** Whether there are workers whose start has been paid for. */
  static get isWarm(): boolean {
    return Pool.#loaded !== undefined && Pool.#loaded.ready(1).length > 0
  }

  /** Up to `count` workers that can take a task now. */
  ready(count: number): PoolWorker[] {
    return this.#workers.filter(worker => worker.state === 'ready').slice(0, count)
  }

  /** Starts workers until there are `count`, without waiting for them. */
  grow(count: number): void {
    this.#isFull ||= this.#workers.some(worker => worker.state === 'stillborn')
    this.#workers = this.#workers.filter(({ state }) => state === 'starting' || state === 'ready')
    try {
      while (!this.#isFull && this.#workers.length < count) {
        this.#workers.push(new PoolWorker(this.#startThread, this.#kernels))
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
