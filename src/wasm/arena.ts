import type { BufferPool } from '../base/buffer-pool.js'
import { bytesOf, type StoredBytes } from '../base/bytes.js'
import { Heap } from './heap.js'
import type { Address } from './kernels.js'

/** Follows every region, for the kernels to overrun into. It is also the alignment of regions. */
const SLACK = 64

const alignUp = (size: number): number => Math.ceil(size / SLACK) * SLACK

export interface ArrayType<T> {
  readonly BYTES_PER_ELEMENT: number
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T
  new (length: number): T
}

/** A growable range of an arena's memory. Its address changes when it grows. */
export class Region {
  address: Address = 0
  #size = 0
  readonly #arena: Arena

  constructor(arena: Arena) {
    this.#arena = arena
  }

  /** Makes room for `bytes`, of which the first `keep` stay as they are. */
  reserve(bytes: number, keep = 0): Address {
    if (bytes + SLACK <= this.#size) return this.address
    const { heap } = this.#arena
    const { address: oldAddress } = this
    const oldSize = this.#size
    const size = alignUp(Math.max(bytes, oldSize * (keep > 0 ? 2 : 1.25))) + SLACK
    // The heap keeps no books in memory, so freed bytes stay intact until they are moved.
    if (oldSize > 0) heap.free(oldAddress, oldSize)
    this.#size = 0
    this.address = heap.allocate(size)
    this.#size = size
    if (keep > 0) this.#arena.copy(this.address, oldAddress, keep)
    return this.address
  }

  /** Takes over another region's memory and contents, and gives it this one's in return. */
  swap(other: Region): Address {
    ;[this.address, other.address] = [other.address, this.address]
    ;[this.#size, other.#size] = [other.#size, this.#size]
    return this.address
  }

  /** Copies bytes in from another region. */
  copyOf(source: Address, length: number): Address {
    this.#arena.copy(this.reserve(length), source, length)
    return this.address
  }

  loadArray(array: ArrayBufferView): Address {
    this.reserve(array.byteLength)
    this.#arena.bytes.set(bytesOf(array), this.address)
    return this.address
  }

  /** Copies in the first `length` of some stored bytes. */
  load(stored: StoredBytes, length = stored.length): Address {
    this.reserve(length)
    stored.copyTo(this.#arena.slice(this.address, length), 0)
    return this.address
  }
}

/** What every module of kernels exports. */
export interface KernelModule {
  readonly memory: WebAssembly.Memory
  heapStart(): Address
}

/** An instance of some kernels, with its memory. */
export class Arena<Module extends KernelModule = KernelModule> {
  readonly kernels: Module
  readonly heap: Heap
  /** Where copies get their memory, if not afresh. */
  buffers: BufferPool | undefined
  #bytes: Uint8Array<ArrayBuffer> = new Uint8Array(0)
  #view: DataView = new DataView(this.#bytes.buffer)

  constructor(kernels: Module) {
    this.kernels = kernels
    this.heap = new Heap(kernels.memory, alignUp(kernels.heapStart()))
  }

  region(): Region {
    return new Region(this)
  }

  /** All of memory. Growth detaches it, so do not keep it across a `reserve`. */
  get bytes(): Uint8Array<ArrayBuffer> {
    if (this.#bytes.length === 0) {
      this.#bytes = new Uint8Array(this.kernels.memory.buffer)
      this.#view = new DataView(this.#bytes.buffer)
    }
    return this.#bytes
  }

  /** As `bytes`. */
  get view(): DataView {
    void this.bytes
    return this.#view
  }

  /** A view, which lasts as `bytes` does. */
  slice(start: Address, length: number): Uint8Array<ArrayBuffer> {
    return this.bytes.subarray(start, start + length)
  }

  copy(target: Address, source: Address, length: number): void {
    this.bytes.copyWithin(target, source, source + length)
  }

  /** Copies `length` elements out to an array of their own. */
  copyOut<T>(Type: ArrayType<T>, source: Address, length: number): T {
    if (this.buffers)
      return new Type(this.buffers.copyOf(this.slice(source, length * Type.BYTES_PER_ELEMENT)), 0, length)
    // Unlike `slice`, the constructor does not first fill the new array with zeros.
    return new (Type as unknown as new (source: T) => T)(new Type(this.bytes.buffer, source, length))
  }
}
