// Roaring bitmaps in their portable format, read straight to runs of rows.

import { viewOf } from '../base/bytes.js'
import { CorruptFileError } from '../base/errors.js'
import type { Limits } from '../base/limits.js'
import { RunCollector } from './deleted-rows.js'
import { MemoryBudget } from './memory-budget.js'

const COOKIE_WITHOUT_RUNS = 12_346
const COOKIE_WITH_RUNS = 12_347
/** A bitmap with run containers lists offsets only if it has this many containers. */
const MIN_CONTAINERS_FOR_OFFSETS = 4
const MAX_ARRAY_VALUES = 4096
const CONTAINER_SPAN = 65_536
/** From this key on, positions are past 2^53, where no file has rows. */
const FIRST_UNREACHABLE_KEY = 2 ** 21

export const damagedVector = (reason: string): CorruptFileError =>
  new CorruptFileError(`the deletion vector is damaged: ${reason}`)

const outOfOrder = (): CorruptFileError => damagedVector('its positions are out of order')

/** The methods for containers add the positions from `base` on, and return how many there were. */
class RoaringReader {
  readonly #view: DataView
  #position = 0
  readonly #runsFound = new RunCollector()
  readonly #budget: MemoryBudget
  #isReachable = true

  constructor(bytes: Uint8Array, limits: Limits) {
    this.#budget = new MemoryBudget("the deletion vector's runs", limits)
    this.#view = viewOf(bytes)
  }

  read64(): Float64Array {
    const count = this.#uint32() + this.#uint32() * 2 ** 32
    for (let i = 0, previous = -1; i < count; i++) {
      const key = this.#uint32()
      if (key <= previous) throw outOfOrder()
      previous = key
      this.#isReachable = key < FIRST_UNREACHABLE_KEY
      this.#read32(key * 2 ** 32)
    }
    if (this.#position < this.#view.byteLength) throw damagedVector('bytes follow its last bitmap')
    return this.#runsFound.bounds()
  }

  #read32(base: number): void {
    const view = this.#view
    const cookie = this.#uint32()
    const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS
    if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw damagedVector('it is not a Roaring bitmap')
    const count = hasRuns ? (cookie >>> 16) + 1 : this.#uint32()
    const runFlags = this.#take(hasRuns ? Math.ceil(count / 8) : 0)
    const headers = this.#take(4 * count)
    // Containers follow each other, so their offsets tell nothing new.
    if (!hasRuns || count >= MIN_CONTAINERS_FOR_OFFSETS) this.#take(4 * count)

    for (let i = 0, previous = -1; i < count; i++) {
      const key = view.getUint16(headers + 4 * i, true)
      const size = view.getUint16(headers + 4 * i + 2, true) + 1
      if (key <= previous) throw outOfOrder()
      previous = key
      const start = base + key * CONTAINER_SPAN
      const isRuns = hasRuns && (view.getUint8(runFlags + (i >> 3)) >> (i & 7)) & 1
      const { bytes } = this.#runsFound
      const found = isRuns ? this.#runs(start) : size > MAX_ARRAY_VALUES ? this.#bits(start) : this.#array(start, size)
      if (found !== size) throw damagedVector(`a container has ${found} positions, not ${size}`)
      this.#budget.spend(this.#runsFound.bytes - bytes)
    }
  }

  #array(base: number, size: number): number {
    for (let i = 0, previous = -1; i < size; i++) {
      const value = this.#uint16()
      if (value <= previous) throw outOfOrder()
      previous = value
      this.#add(base + value, 1)
    }
    return size
  }

  #runs(base: number): number {
    let found = 0
    for (let left = this.#uint16(), end = 0; left > 0; left--) {
      const start = this.#uint16()
      const length = this.#uint16() + 1
      if (start < end || start + length > CONTAINER_SPAN) throw outOfOrder()
      end = start + length
      found += length
      this.#add(base + start, length)
    }
    return found
  }

  #bits(base: number): number {
    let found = 0
    for (let offset = 0; offset < CONTAINER_SPAN; offset += 32) {
      for (let word = this.#uint32() | 0; word !== 0; ) {
        const lowest = word & -word
        // The carry clears the lowest run of ones, and stops at the bit above it.
        const carried = (word + lowest) | 0
        const start = 31 - Math.clz32(lowest)
        const end = carried === 0 ? 32 : 31 - Math.clz32(carried & -carried)
        this.#add(base + offset + start, end - start)
        found += end - start
        word &= carried
      }
    }
    return found
  }

  #add(start: number, length: number): void {
    if (this.#isReachable) this.#runsFound.add(start, start + length)
  }

  /** Passes over `length` bytes, and returns where they start. */
  #take(length: number): number {
    if (length > this.#view.byteLength - this.#position) throw damagedVector('its bitmap is cut short')
    this.#position += length
    return this.#position - length
  }

  #uint16(): number {
    return this.#view.getUint16(this.#take(2), true)
  }

  #uint32(): number {
    return this.#view.getUint32(this.#take(4), true)
  }
}

/** The 64-bit extension: a count, then a key and a 32-bit bitmap for each. */
export const parseRoaring64 = (bytes: Uint8Array, limits: Limits): Float64Array =>
  new RoaringReader(bytes, limits).read64()
