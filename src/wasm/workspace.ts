import { Arena } from './arena.js'
import type { Kernels } from './kernels.js'
import { instantiate } from './module.js'
import { coreKernels, extraKernels } from './reading-modules.js'

const MAX_IDLE_WORKSPACES = 3
/** WebAssembly memory never shrinks, so a workspace that has grown past this is left to the garbage collector. */
const MAX_IDLE_BYTES = 128 << 20

/**
 * An instance of the reading kernels. A task has one to itself while it runs, so scans never share addresses, and the
 * garbage collector takes back all that a dropped iterator held.
 */
export class Workspace extends Arena<Kernels> {
  static readonly #idle: Workspace[] = []
  #hasExtras = false

  /** With `needsExtras` false, `kernels` may lack those of `kernels/extra.ts`. */
  static async acquire(needsExtras = true): Promise<Workspace> {
    const workspace =
      Workspace.#idle.pop() ?? new Workspace({ ...(await instantiate<Kernels>(await coreKernels(), 'a scan')) })
    if (needsExtras && !workspace.#hasExtras) {
      const { kernels } = workspace
      Object.assign(kernels, await instantiate(await extraKernels(), 'a scan', { env: { memory: kernels.memory } }))
      workspace.#hasExtras = true
    }
    return workspace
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
