import { LimitExceededError, messageOf } from '../base/errors.js'
import { Arena } from './arena.js'
import type { Kernels } from './kernels.js'
import { compiledKernels } from './module.js'

const MAX_IDLE_WORKSPACES = 3
/** WebAssembly memory never shrinks, so a workspace that has grown past this is left to the garbage collector. */
const MAX_IDLE_BYTES = 128 << 20

/**
 * An instance of the reading kernels. A task has one to itself while it runs, so scans never share addresses, and the
 * garbage collector takes back all that a dropped iterator held.
 */
export class Workspace extends Arena<Kernels> {
  static readonly #idle: Workspace[] = []

  static async acquire(): Promise<Workspace> {
    const idle = Workspace.#idle.pop()
    if (idle) return idle
    const module = await compiledKernels()
    try {
      return new Workspace((await WebAssembly.instantiate(module)).exports as unknown as Kernels)
    } catch (cause) {
      throw new LimitExceededError(`no WebAssembly memory is left for another scan: ${messageOf(cause)}`, { cause })
    }
  }

  /** Lends a workspace for work that does not wait. */
  static async use<T>(work: (workspace: Workspace) => T): Promise<T> {
    const workspace = await Workspace.acquire()
    try {
      return work(workspace)
    } finally {
      workspace.release()
    }
  }

  /** Frees every region. None may be used afterwards. */
  release(): void {
    this.heap.clear()
    if (Workspace.#idle.length < MAX_IDLE_WORKSPACES && this.bytes.length <= MAX_IDLE_BYTES) Workspace.#idle.push(this)
  }
}
