import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { EncodeContext } from './context.js'
import { Values } from './values.js'

const FIRST_TABLE_BITS = 10
/** A table below this is kept emptier, since each collision costs a missed branch. */
const SMALL_TABLE_BITS = 16

/** The distinct values of a chunk, in the order in which they came. */
export class Dictionary {
  readonly entries: Values
  readonly #context: EncodeContext
  readonly #table: Region
  /** 0 while there is no table. */
  #bits = 0

  constructor(context: EncodeContext, width: number) {
    this.entries = new Values(context.arena, width)
    this.#context = context
    this.#table = context.arena.region()
  }

  get heldBytes(): number {
    return this.entries.plainLength + 4 * 2 ** this.#bits
  }

  /** Writes each value's position among the entries to `ids`. */
  intern(values: Values, ids: Address): void {
    const { entries } = this
    entries.reserveBytes(values.byteLength)
    if (values.width === 0) entries.reserveOffsets(values.count)
    for (let done = 0; done < values.count; ) {
      // The table is never more than half full, and grows before the steps towards that get small.
      const load = entries.count / 2 ** this.#bits
      if (load >= (this.#bits < SMALL_TABLE_BITS ? 1 / 16 : 3 / 8) || this.#bits === 0) this.#growTable()
      const count = Math.min(values.count - done, 2 ** (this.#bits - 1) - entries.count)
      entries.count = this.#intern(values, done, count, entries.count, ids + 4 * done)
      done += count
    }
    const { count, width, offsets } = entries
    entries.byteLength = width > 0 ? count * width : this.#context.arena.view.getInt32(offsets + 4 * count, true)
  }

  clear(): void {
    this.entries.clear()
    this.#bits = 0
  }

  #growTable(): void {
    const { arena, scratch } = this.#context
    const { count } = this.entries
    this.#bits = Math.max(this.#bits + 2, FIRST_TABLE_BITS)
    const size = 4 * 2 ** this.#bits
    const table = this.#table.reserve(size)
    arena.bytes.fill(0, table, table + size)
    this.#intern(this.entries, 0, count, 0, scratch[0].reserve(4 * count))
  }

  #intern({ bytes, offsets, width }: Values, first: number, count: number, known: number, ids: Address): number {
    const { entries } = this
    return this.#context.kernels.internValues(
      bytes + first * width,
      offsets + 4 * first,
      width,
      count,
      this.#table.address,
      this.#bits,
      entries.bytes,
      entries.offsets,
      known,
      ids,
    )
  }
}
