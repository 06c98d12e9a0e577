import { Arena } from './arena.js'
import type { Kernels } from './kernels.js'
import { compiledModule, instantiate, sharedModule } from './module.js'

// Each is a file of its own, since base64 and code compress badly together.
export const coreKernels: () => Promise<WebAssembly.Module> = sharedModule(
  'core',
  async () => (await import('./binary.generated.js')).EMBEDDED,
)
const zstdKernels = sharedModule('zstd', async () => (await import('./zstd-binary.generated.js')).EMBEDDED)

const MAX_IDLE_WORKSPACES = 3
/** WebAssembly memory never shrinks, so a workspace that has grown past this is left to the garbage collector. */
export const MAX_IDLE_BYTES: number = 128 << 20

/** V8 begins a full collection once the memory outside its heap has grown by 64 MiB. */
const COLLECTED_BYTES = 65 << 20
const COLLECTION_DELAY_MS = 250

let droppedBytes = 0

/** A thread that has gone idle would keep dropped memory for good. A buffer that is never touched costs none. */
function noteDropped(bytes: number): void {
  const wasDue = droppedBytes >= COLLECTED_BYTES
  droppedBytes += bytes
  if (wasDue || droppedBytes < COLLECTED_BYTES) return
  setTimeout(() => {
    droppedBytes = 0
    try {
      new ArrayBuffer(COLLECTED_BYTES)
    } catch {
      // V8 has collected before it gave up.
    }
  }, COLLECTION_DELAY_MS).unref?.()
}

/**
 * An instance of the reading kernels. A task has one to itself while it runs, so scans never share addresses, and the
 * garbage collector takes back all that a dropped iterator held. Its memory is scratch: rows that pass are copied out
 * once, and columns that are only tested or aggregated not at all.
 */
export class Workspace extends Arena<Kernels> {
  static readonly #idle: Workspace[] = []
  #hasZstd = false

  /** Unless `withZstd`, `kernels` may lack those of Zstandard. */
  static async acquire(withZstd = false): Promise<Workspace> {
    const workspace =
      Workspace.#idle.pop() ?? new Workspace({ ...(await instantiate<Kernels>(await coreKernels(), 'a scan')) })
    if (withZstd && !workspace.#hasZstd) {
      const { kernels } = workspace
      Object.assign(kernels, await instantiate(await zstdKernels(), 'a scan', { env: { memory: kernels.memory } }))
      workspace.#hasZstd = true
    }
    return workspace
  }

  /** Lends a workspace for work that does not wait. */
  static async use<T>(work: (workspace: Workspace) => T, withZstd = false): Promise<T> {
    const workspace = await Workspace.acquire(withZstd)
    try {
      return work(workspace)
    } finally {
      workspace.release()
    }
  }

  /** One to be had without waiting, unless no scan has run yet or the runtime refuses. */
  static acquireNow(): Workspace | undefined {
    const module = compiledModule('core')
    try {
      return (
        Workspace.#idle.pop() ?? (module && new Workspace({ ...new WebAssembly.Instance(module).exports } as never))
      )
    } catch {
      return undefined
    }
  }

  /** Frees every region. None may be used afterwards. */
  release(): void {
    this.heap.clear()
    this.buffers = undefined
    if (Workspace.#idle.length < MAX_IDLE_WORKSPACES && this.bytes.length <= MAX_IDLE_BYTES) Workspace.#idle.push(this)
    else noteDropped(this.bytes.length)
  }
}
