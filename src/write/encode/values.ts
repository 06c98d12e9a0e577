import { LimitExceededError } from '../../base/errors.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { EncodeArena } from './kernels.js'

/** A page's size is a signed 32-bit integer, which must also hold its levels, lengths and any growth in compression. */
const MAX_PAGE_VALUE_BYTES = 1 << 30

export function checkPageBytes(bytes: number): void {
  if (bytes > MAX_PAGE_VALUE_BYTES)
    throw new LimitExceededError("one row's values take more than 1 GB, which is too much for a page")
}

/** Physical values without nulls, in the kernels' memory. */
export class Values {
  /** The bytes in each, or 0 where offsets divide them. */
  readonly width: number
  count = 0
  byteLength = 0
  readonly #arena: EncodeArena
  readonly #bytes: Region
  readonly #offsets: Region

  constructor(arena: EncodeArena, width: number) {
    this.width = width
    this.#arena = arena
    this.#bytes = arena.region()
    this.#offsets = arena.region()
  }

  get bytes(): Address {
    return this.#bytes.address
  }

  get offsets(): Address {
    return this.#offsets.address
  }

  get plainLength(): number {
    return this.byteLength + (this.width === 0 ? 4 * this.count : 0)
  }

  /** Makes room for more bytes, and gives where they go. */
  reserveBytes(more: number): Address {
    checkPageBytes(this.byteLength + more)
    return this.#bytes.reserve(this.byteLength + more, this.byteLength) + this.byteLength
  }

  /** Makes room for more offsets, and gives the address of the last one so far. */
  reserveOffsets(more: number): Address {
    const last = this.#offsets.reserve(4 * (this.count + more + 1), 4 * this.count) + 4 * this.count
    this.#arena.view.setInt32(last, this.byteLength, true)
    return last
  }

  /** Takes in what has been put in the room. */
  grow(count: number, byteLength: number = count * this.width): void {
    this.count += count
    this.byteLength += byteLength
  }

  appendByteArray(value: Uint8Array): void {
    const [target, lastOffset] = [this.reserveBytes(value.length), this.reserveOffsets(1)]
    this.#arena.bytes.set(value, target)
    this.grow(1, value.length)
    this.#arena.view.setInt32(lastOffset + 4, this.byteLength, true)
  }

  /** Appends the values that some 32-bit indices pick from others of the same width. */
  appendPicked(from: Pick<Values, 'bytes' | 'offsets'>, indices: Address, count: number): void {
    const { kernels } = this.#arena
    if (this.width > 0) {
      kernels.gather(from.bytes, this.width, indices, this.reserveBytes(count * this.width), count)
      this.grow(count)
      return
    }
    const length = kernels.measureGathered(from.offsets, indices, this.reserveOffsets(count), count)
    kernels.gatherByteArrays(from.bytes, from.offsets, indices, this.reserveBytes(length), count)
    this.grow(count, length)
  }

  clear(): void {
    this.count = 0
    this.byteLength = 0
  }
}
