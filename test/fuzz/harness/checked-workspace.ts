// A workspace that throws when a kernel touches a byte outside the regions, and whose new memory is full of poison.

import { readFileSync } from 'node:fs'
import { Region } from '../../../src/wasm/arena.js'
import type { Address, Kernels } from '../../../src/wasm/kernels.js'
import { Workspace } from '../../../src/wasm/workspace.js'

const SLACK = 64
/** Belongs to no region, so that an overrun cannot land in a neighbour. */
const GAP = 256
/** The kernels' own tables start here. Below is what a null address reaches. */
const FIRST_TABLE = 1024
/** Filling more would make memory resident that a scan only reserves. */
const MOST_POISON = 4 << 20

let instrumented: WebAssembly.Module[]
let poison = 0
const idle: CheckedWorkspace[] = []

/** The kernels that have been called on a checked workspace. */
export const calledKernels = new Set<string>()

export function useInstrumented(paths: readonly string[]): void {
  instrumented = paths.map(path => new WebAssembly.Module(readFileSync(path)))
}

class Bounds {
  /** Where each region ends with its slack, by its address. */
  readonly ends = new Map<Address, Address>()
  tablesEnd = Number.POSITIVE_INFINITY
  /** Two starts and ends, since most loops read one range and write another. */
  #recent = [0, 0, 0, 0]

  forgetRecent(): void {
    this.#recent = [0, 0, 0, 0]
  }

  touch = (address: number, offset: number, length: number, isWrite: number): void => {
    const start = (address >>> 0) + offset
    const end = start + (length >>> 0)
    const recent = this.#recent
    if (length === 0 || (start >= FIRST_TABLE && end <= this.tablesEnd)) return
    if ((start >= recent[0] && end <= recent[1]) || (start >= recent[2] && end <= recent[3])) return
    for (const [first, last] of this.ends) {
      if (start < first || end > last) continue
      this.#recent = [first, last, recent[0], recent[1]]
      return
    }
    throw new Error(`a kernel ${isWrite ? 'wrote' : 'read'} ${end - start} bytes outside its ranges, at ${start}`)
  }
}

class CheckedRegion extends Region {
  readonly #workspace: CheckedWorkspace

  constructor(workspace: CheckedWorkspace) {
    super(workspace)
    this.#workspace = workspace
  }

  /** Kernels get what was asked for, however much more the region has taken to grow into. */
  override reserve(bytes: number, keep = 0): Address {
    const { bounds } = this.#workspace
    const before = this.address
    const address = super.reserve(bytes + GAP, keep)
    const granted = (address === before ? bounds.ends.get(before) : undefined) ?? address + keep
    const end = Math.max(granted, address + bytes + SLACK)
    this.#workspace.bytes.fill(poison, granted, Math.min(end, granted + MOST_POISON))
    if (address !== before) bounds.ends.delete(before)
    bounds.ends.set(address, end)
    bounds.forgetRecent()
    return address
  }
}

function noting(exports: WebAssembly.Exports): Kernels {
  const noted = Object.entries(exports).map(([name, member]) => {
    if (typeof member !== 'function') return [name, member]
    return [name, (...operands: unknown[]) => calledKernels.add(name) && member(...operands)]
  })
  return Object.fromEntries(noted)
}

export class CheckedWorkspace extends Workspace {
  readonly bounds: Bounds

  constructor() {
    const bounds = new Bounds()
    const host = { touch: bounds.touch }
    const core = new WebAssembly.Instance(instrumented[0], { host }).exports
    const imports = { host, env: { memory: core.memory } }
    const others = instrumented.slice(1).map(module => new WebAssembly.Instance(module, imports).exports)
    super(noting(Object.assign({}, core, ...others)))
    this.bounds = bounds
    bounds.tablesEnd = this.kernels.heapStart()
    const clear = this.heap.clear.bind(this.heap)
    this.heap.clear = () => {
      clear()
      bounds.ends.clear()
      bounds.forgetRecent()
    }
  }

  override region(): Region {
    return new CheckedRegion(this)
  }

  override release(): void {
    this.heap.clear()
    if (this.bytes.length <= 4 * MOST_POISON) idle.push(this)
  }
}

/** Runs `work` with checked workspaces in place of the usual ones, and with `byte` as the poison. */
export async function checked<T>(byte: number, work: () => Promise<T>): Promise<T> {
  const { acquire, acquireNow } = Workspace
  poison = byte
  const next = (): Workspace => idle.pop() ?? new CheckedWorkspace()
  Workspace.acquire = async () => next()
  Workspace.acquireNow = next
  try {
    return await work()
  } finally {
    Object.assign(Workspace, { acquire, acquireNow })
  }
}
