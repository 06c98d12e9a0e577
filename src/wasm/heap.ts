import { LimitExceededError } from '../base/errors.js'
import { type Limits, memoryExceeded } from '../base/limits.js'
import type { Address } from './kernels.js'

const WASM_PAGE_BYTES = 65_536
/** Keeps every address, and the sum of an address and a kernel's overrun, within 32 bits. */
const MAX_HEAP_BYTES = 2 ** 32 - WASM_PAGE_BYTES

interface Gap {
  start: Address
  end: Address
}

/** A first-fit allocator over WebAssembly memory. It sees few requests: a handful for each column of a task. */
export class Heap {
  /** These hold until the heap is cleared. */
  limits: Pick<Limits, 'memoryBytes'> | undefined
  readonly #memory: WebAssembly.Memory
  readonly #start: Address
  #top: Address
  /** In address order. No gap touches another, or the top. */
  #gaps: Gap[] = []

  constructor(memory: WebAssembly.Memory, start: Address) {
    this.#memory = memory
    this.#start = start
    this.#top = start
  }

  /** No allocation lies above this. */
  get top(): Address {
    return this.#top
  }

  allocate(size: number): Address {
    const index = this.#gaps.findIndex(gap => gap.end - gap.start >= size)
    if (index < 0) {
      const address = this.#top
      this.#reach(address + size)
      this.#top += size
      return address
    }
    const gap = this.#gaps[index]
    const address = gap.start
    gap.start += size
    if (gap.start === gap.end) this.#gaps.splice(index, 1)
    return address
  }

  free(address: Address, size: number): void {
    const gaps = this.#gaps
    const freed = { start: address, end: address + size }
    let index = gaps.findLastIndex(gap => gap.start < address) + 1
    if (gaps[index]?.start === freed.end) freed.end = gaps.splice(index, 1)[0].end
    if (index > 0 && gaps[index - 1].end === freed.start) freed.start = gaps.splice(--index, 1)[0].start
    if (freed.end === this.#top) this.#top = freed.start
    else gaps.splice(index, 0, freed)
  }

  clear(): void {
    this.#top = this.#start
    this.#gaps = []
    this.limits = undefined
  }

  #reach(end: Address): void {
    const used = end - this.#start
    if (this.limits && used > this.limits.memoryBytes)
      throw memoryExceeded('the scan holds pages, values and any groups at once', used, this.limits)
    const size = this.#memory.buffer.byteLength
    if (end <= size) return
    const tooMuch = 'the pages and batch being decoded need more memory than WebAssembly can have (4 GB at most)'
    if (end > MAX_HEAP_BYTES) throw new LimitExceededError(tooMuch)
    // Growing is slow, and memory that is never touched costs nothing.
    const wanted = Math.min(Math.max(end, size * 1.5), MAX_HEAP_BYTES)
    try {
      this.#memory.grow(Math.ceil((wanted - size) / WASM_PAGE_BYTES))
    } catch (cause) {
      throw new LimitExceededError(tooMuch, { cause })
    }
  }
}
