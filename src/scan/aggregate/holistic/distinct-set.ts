// The set of `kernels/holistic/distinct-set.ts`: pairs of a group and a word, and how many each group has.

import type { Region } from '../../../wasm/arena.js'
import type { Address } from '../../../wasm/kernels.js'
import { type Groups, States } from '../kernels.js'
import type { HolisticWorkspace } from './kernels.js'
import { BATCH_VALUES } from './value-lists.js'

const PARTITIONS = 64
const SLOT_BYTES = 12
/** The 32-bit words of a `Partition`. */
const [SLOTS, BITS, ROOM, PARTITION_WORDS] = [0, 1, 2, 4]
const FIRST_BITS = 4
/** A partition of up to this many bits is kept sparse, since that costs little and a collision is a missed branch. */
const SPARSE_BITS = 9

/** The kernel reads past the last slot. */
const bytesOf = (bits: number): number => SLOT_BYTES * 2 ** bits + 64

/** Partitions fill evenly. Each grows at a load of its own, so that no batch has to wait for many. */
const capacityOf = (partition: number, bits: number): number =>
  Math.floor(2 ** bits * (bits > SPARSE_BITS ? 0.4 + (0.3 * partition) / PARTITIONS : 0.25))

export class DistinctSet {
  /** A double for each group. */
  readonly counts: States
  readonly #workspace: HolisticWorkspace
  readonly #partitions: Region
  /** One set lists its entries in the order of their hashes, which would crowd another that had the same. */
  readonly #seed = Math.random() * 2 ** 32

  constructor(workspace: HolisticWorkspace) {
    this.#workspace = workspace
    this.counts = new States(workspace, 8)
    this.#partitions = workspace.region()
    this.#partitions.loadArray(new Uint32Array(PARTITIONS * PARTITION_WORDS))
    this.#growFull()
  }

  add(words: Address, validity: Address, groups: Groups, count: number): void {
    const { kernels } = this.#workspace
    const counts = this.counts.reserve(groups.limit)
    for (let done = 0; ; this.#growFull()) {
      done = kernels.addToSet(
        this.#partitions.address,
        this.#seed,
        words,
        validity,
        groups.address,
        done,
        count,
        counts,
      )
      if (done === count) return
    }
  }

  *entries(): Generator<{ groups: Int32Array; words: BigInt64Array }, void, void> {
    const workspace = this.#workspace
    const [words, groups] = [8, 4].map(width => workspace.region().reserve(2 * width * BATCH_VALUES))
    let length = 0
    const listed = () => ({
      groups: workspace.copyOut(Int32Array, groups, length),
      words: workspace.copyOut(BigInt64Array, words, length),
    })
    for (let partition = 0; partition < PARTITIONS; partition++) {
      const [slots, bits] = this.#fieldsOf(partition)
      for (let start = 0; start < 2 ** bits; start += BATCH_VALUES) {
        const count = Math.min(BATCH_VALUES, 2 ** bits)
        length += workspace.kernels.listEntries(
          slots + SLOT_BYTES * start,
          count,
          words + 8 * length,
          groups + 4 * length,
        )
        if (length < BATCH_VALUES) continue
        yield listed()
        length = 0
      }
    }
    if (length > 0) yield listed()
  }

  /** A view, which lasts until the workspace's memory grows. */
  #fieldsOf(partition: number): Uint32Array {
    const address = this.#partitions.address + 4 * PARTITION_WORDS * partition
    return new Uint32Array(this.#workspace.bytes.buffer, address, PARTITION_WORDS)
  }

  #growFull(): void {
    const { heap, kernels } = this.#workspace
    for (let partition = 0; partition < PARTITIONS; partition++) {
      if (this.#workspace.view.getUint32(this.#partitions.address + 4 * (PARTITION_WORDS * partition + ROOM), true))
        continue
      const { [SLOTS]: old, [BITS]: oldBits } = this.#fieldsOf(partition)
      const bits = Math.max(FIRST_BITS, oldBits + (oldBits < SPARSE_BITS ? 2 : 1))
      const slots = heap.allocate(bytesOf(bits))
      kernels.rehashPartition(old, old ? 2 ** oldBits : 0, this.#seed, slots, bits)
      if (old) heap.free(old, bytesOf(oldBits))
      this.#fieldsOf(partition).set([slots, bits, capacityOf(partition, bits) - capacityOf(partition, oldBits)])
    }
  }
}
