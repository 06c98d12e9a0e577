// Runs of records: one that is gathered and sorted in memory, and the merge of those that have been spilled.

import { pace } from '../../base/pace.js'
import type { Address } from '../../wasm/kernels.js'
import type { OrderWorkspace } from './kernels.js'
import type { Block, PendingRecords } from './records.js'

/** A sorted run that is no longer in memory. It can be read once. */
export interface SpilledRun {
  readonly largestBlock: number
  /** Each block holds whole records. */
  read(): AsyncIterator<Uint8Array, void>
}

export interface SpillFile {
  /** It has done with each block before it asks for the next. */
  write(blocks: AsyncIterable<Uint8Array>): Promise<SpilledRun>
  close(): Promise<void>
}

// As in `kernels/order/sort.ts`.
const ENTRY_BYTES = 12
const RANGE_BYTES = 12
const FEW_ENTRIES = 24
const DIGIT_TABLE_BYTES = 4 << 11

/** The sort pauses after about this many entries, which take a few milliseconds. */
const STEP_ENTRIES = 1 << 18
/** Kernels may run over by this much. It is also the heap's alignment. */
const SLACK = 64

/** Memory that is freed all at once, which regions cannot be. */
class Allocations {
  readonly #workspace: OrderWorkspace
  #held: [address: Address, size: number][] = []

  constructor(workspace: OrderWorkspace) {
    this.#workspace = workspace
  }

  allocate(bytes: number): Address {
    const size = (Math.ceil(bytes / SLACK) + 1) * SLACK
    const address = this.#workspace.heap.allocate(size)
    this.#held.push([address, size])
    return address
  }

  free(): void {
    for (const [address, size] of this.#held.splice(0)) this.#workspace.heap.free(address, size)
  }
}

export class MemoryRun {
  count = 0
  /** With what sorting will take. */
  bytes = 0
  readonly #workspace: OrderWorkspace
  readonly #memory: Allocations
  readonly appended: (Block & { readonly count: number })[] = []
  #entries: Address = 0

  constructor(workspace: OrderWorkspace) {
    this.#workspace = workspace
    this.#memory = new Allocations(workspace)
  }

  append({ count, bytes, writeTo }: PendingRecords): void {
    const address = this.#memory.allocate(bytes)
    writeTo(address)
    this.appended.push({ address, bytes, count })
    this.count += count
    this.bytes += bytes + 2 * ENTRY_BYTES * count
  }

  /** Nothing may be appended afterwards. */
  async sort(signal: AbortSignal | undefined): Promise<void> {
    const { count } = this
    const { order } = this.#workspace
    const entries = this.#memory.allocate(ENTRY_BYTES * count)
    this.#entries = entries
    let listed = 0
    for (const block of this.appended) {
      order.listEntries(block.address, block.bytes, entries + ENTRY_BYTES * listed)
      listed += block.count
    }
    const [scratch, stack, ends] = [
      ENTRY_BYTES * count,
      RANGE_BYTES * (1 + count / FEW_ENTRIES),
      DIGIT_TABLE_BYTES,
    ].map(bytes => this.#memory.allocate(bytes))
    new Uint32Array(this.#workspace.bytes.buffer, stack, 3).set([0, count, 0])
    for (let pending = Math.min(count, 1); pending > 0; ) {
      pending = order.sortEntries(entries, stack, pending, scratch, ends, STEP_ENTRIES)
      if (pending > 0) await pace(signal)
    }
  }

  /** Once sorted. */
  recordAt(rank: number): Address {
    return this.#workspace.view.getUint32(this.#entries + ENTRY_BYTES * rank + 8, true)
  }

  /** The records of some ranks, in order. Each block lasts until the next. */
  *blocks(start: number, end: number, blockBytes: number): Generator<Block & { readonly count: number }, void, void> {
    const workspace = this.#workspace
    const room = Math.min(blockBytes, this.bytes)
    const [address, size] = [this.#memory.allocate(room), this.#memory.allocate(4)]
    for (let rank = start; rank < end; ) {
      const count = workspace.order.gatherRecords(this.#entries + ENTRY_BYTES * rank, end - rank, address, room, size)
      if (count > 0) yield { address, bytes: workspace.view.getUint32(size, true), count }
      else {
        // A record that is larger than a block is one by itself.
        const record = this.recordAt(rank)
        yield { address: record, bytes: workspace.view.getUint32(record, true), count: 1 }
      }
      rank += count || 1
    }
  }

  free(): void {
    this.#memory.free()
  }
}

/** The records of all the runs, in order, and ties in that of the runs. Each block lasts until the next. */
export async function* merged(
  workspace: OrderWorkspace,
  runs: readonly SpilledRun[],
  blockBytes: number,
): AsyncGenerator<Block, void, void> {
  const memory = new Allocations(workspace)
  const room = runs.reduce((most, { largestBlock }) => Math.max(most, largestBlock), blockBytes)
  const [address, cursors, tree] = [room, 8 * runs.length, 8 * runs.length].map(bytes => memory.allocate(bytes))
  const inputs = runs.map(run => ({ blocks: run.read(), address: memory.allocate(run.largestBlock), at: 0, end: 0 }))
  let bytes = 0
  for (let isFull = false; ; ) {
    for (const input of inputs.filter(({ at, end }) => at === end)) {
      const { done, value } = await input.blocks.next()
      if (done) inputs.splice(inputs.indexOf(input), 1)
      else {
        workspace.bytes.set(value, input.address)
        input.at = input.address
        input.end = input.address + value.length
      }
    }
    if (bytes > 0 && (isFull || inputs.length === 0)) {
      yield { address, bytes }
      bytes = 0
    }
    if (inputs.length === 0) return memory.free()

    const positions = new Uint32Array(workspace.bytes.buffer, cursors, 2 * inputs.length)
    positions.set(inputs.flatMap(({ at, end }) => [at, end]))
    bytes += workspace.order.mergeRecords(cursors, inputs.length, tree, address + bytes, room - bytes)
    for (const [i, input] of inputs.entries()) input.at = positions[2 * i]
    isFull = inputs.every(({ at, end }) => at < end)
  }
}
