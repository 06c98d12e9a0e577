// A hash table in a workspace, which gives each distinct key an id, from 1 up. Null has the id 0.

import type { Keys } from '../../expr/key-space.js'
import type { KeyKind, KeyVector } from '../../expr/keys.js'
import { checkVectorBytes, noNulls } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { AggregateWorkspace, GroupRange } from './kernels.js'

const FIRST_BITS = 10
const FIRST_KEY_BYTES = 4096
/** A table of up to this many bits is kept sparse, since that costs little and a collision is a missed branch. */
const SPARSE_BITS = 16
/** A larger table grows once this share of its slots is taken, or up to `LOAD_SPREAD` more. */
const LOAD = 0.5
const LOAD_SPREAD = 0.15

export class Interner {
  /** Ids are below this. */
  limit = 1
  readonly #workspace: AggregateWorkspace
  readonly #areWords: boolean
  readonly #load: number
  /** The `Table` of `kernels/aggregate/hash-table.ts`. */
  readonly #table: Region
  readonly #slots: Region
  readonly #hashes: Region
  readonly #keys: Region
  readonly #offsets: Region
  #bits = 0
  #capacity = 0
  #byteCapacity = 0

  /** `lag`, from 0 to 1, puts off its growth, so that tables which fill together do not all grow in one long step. */
  constructor(workspace: AggregateWorkspace, kind: KeyKind, lag: number = 0) {
    this.#workspace = workspace
    this.#load = LOAD + lag * LOAD_SPREAD
    this.#areWords = kind === 'word'
    this.#table = workspace.region()
    this.#slots = workspace.region()
    this.#hashes = workspace.region()
    this.#keys = workspace.region()
    this.#offsets = workspace.region()
    // Null's key is zero, or empty.
    const first = (this.#areWords ? this.#keys : this.#offsets).reserve(8)
    workspace.bytes.fill(0, first, first + 8)
    this.#growSlots()
    if (!this.#areWords) this.#growKeys(FIRST_KEY_BYTES)
  }

  /** The bytes of all its keys. */
  get byteLength(): number {
    return this.#offsetOf(this.limit)
  }

  /** Writes the ids of the first `count` keys, or of those that `picks` lists. */
  intern({ address, offsets }: Keys, validity: Address, picks: Address, count: number, ids: Address): void {
    const { kernels } = this.#workspace
    for (let done = 0; ; ) {
      const table = this.#table.address
      done = kernels.internKeys(table, address, offsets, validity, picks, done, count, ids)
      this.limit = this.#workspace.view.getUint32(table, true)
      if (done === count) return
      if (this.limit === this.#capacity) this.#growSlots()
      else this.#growKeys(2 * this.#byteCapacity)
    }
  }

  /** The keys of consecutive ids, copied out. */
  keysIn({ start, end }: GroupRange): KeyVector {
    const workspace = this.#workspace
    const nulls = noNulls(end - start)
    const first = this.#offsetOf(start)
    const address = this.#keys.address + first
    if (this.#areWords)
      return { kind: 'fixed', ...nulls, values: workspace.copyOut(BigInt64Array, address, end - start) }
    const offsets = workspace.copyOut(Int32Array, this.#offsets.address + 4 * start, end - start + 1)
    for (let i = 0; i < offsets.length; i++) offsets[i] -= first
    const values = workspace.copyOut(Uint8Array, address, checkVectorBytes(this.#offsetOf(end) - first))
    return { kind: 'bytes', ...nulls, offsets, values }
  }

  /** The keys of any ids, copied out. */
  keysOf(ids: Int32Array, [picks, keys, offsets]: readonly Region[]): KeyVector {
    const workspace = this.#workspace
    const { kernels } = workspace
    const { length } = ids
    picks.loadArray(ids)
    if (this.#areWords) {
      kernels.gather(this.#keys.address, 8, picks.address, keys.reserve(8 * length), length)
      return { kind: 'fixed', ...noNulls(length), values: workspace.copyOut(BigInt64Array, keys.address, length) }
    }
    offsets.reserve(4 * length + 4)
    workspace.view.setInt32(offsets.address, 0, true)
    const bytes = checkVectorBytes(
      kernels.measureGathered(this.#offsets.address, picks.address, offsets.address, length),
    )
    kernels.gatherByteArrays(this.#keys.address, this.#offsets.address, picks.address, keys.reserve(bytes), length)
    return {
      kind: 'bytes',
      ...noNulls(length),
      offsets: workspace.copyOut(Int32Array, offsets.address, length + 1),
      values: workspace.copyOut(Uint8Array, keys.address, bytes),
    }
  }

  #offsetOf(id: number): number {
    return this.#areWords ? 8 * id : this.#workspace.view.getUint32(this.#offsets.address + 4 * id, true)
  }

  #growSlots(): void {
    const { limit } = this
    this.#bits = Math.max(FIRST_BITS, this.#bits + (this.#bits < SPARSE_BITS ? 2 : 1))
    this.#capacity = Math.floor(2 ** this.#bits * (this.#bits > SPARSE_BITS ? this.#load : 0.25))
    this.#slots.reserve(4 * 2 ** this.#bits)
    this.#hashes.reserve(4 * this.#capacity, limit > 1 ? 4 * limit : 0)
    if (this.#areWords) this.#keys.reserve(8 * this.#capacity, 8 * limit)
    else this.#offsets.reserve(4 * this.#capacity + 4, 4 * limit + 4)
    this.#workspace.kernels.rebuildSlots(this.#describe())
  }

  #growKeys(bytes: number): void {
    this.#keys.reserve(bytes, this.byteLength)
    this.#byteCapacity = bytes
    this.#describe()
  }

  #describe(): Address {
    const addresses = [this.#slots.address, this.#hashes.address, this.#keys.address, this.#offsets.address]
    const fields = [this.limit, this.#capacity, this.#bits, ...addresses, this.#byteCapacity, 0]
    const table = this.#table.reserve(4 * fields.length)
    const { view } = this.#workspace
    for (let i = 0; i < fields.length; i++) view.setUint32(table + 4 * i, fields[i], true)
    return table
  }
}
