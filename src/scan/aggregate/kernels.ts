// The kernels of `kernels/aggregate`, and the memory that they keep for each group.

import type { ArrayType, Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import { instantiate, sharedModule } from '../../wasm/module.js'
import type { Workspace } from '../../wasm/workspace.js'
import { EMBEDDED } from './binary.generated.js'

/** Each is documented where it is defined. */
// biome-ignore format: one signature a line is easier to check against the kernels
export interface AggregateKernels {
  internKeys(table: Address, keys: Address, offsets: Address, validity: Address, picks: Address, from: number, count: number, ids: Address): number
  rebuildSlots(table: Address): void

  integerCodes(values: Address, width: number, count: number, codes: Address): number
  pairCodes(first: Address, second: Address, shift: number, count: number, codes: Address): void
  pairKeys(first: Address, second: Address, count: number, keys: Address): void
  recallIds(known: Address, codes: Address, validity: Address, count: number, ids: Address): 0 | 1
  listNewCodes(known: Address, codes: Address, validity: Address, count: number, ids: Address, rows: Address): number
  rememberIds(known: Address, codes: Address, ids: Address, count: number): void

  countGroups(groups: Address, limit: number, count: number, states: Address): void
  countNulls(validity: Address, groups: Address, count: number, states: Address): void
  addCounts(counts: Address, groups: Address, count: number, nulls: Address): void
  readCounts(rows: Address, nulls: Address, count: number, counts: Address): void
  sumIntegers(values: Address, width: number, signed: boolean, groups: Address, limit: number, count: number, states: Address): void
  sumWideIntegers(values: Address, words: number, groups: Address, limit: number, count: number, states: Address, stateWords: number): void
  sumFloats(values: Address, width: number, groups: Address, limit: number, count: number, states: Address): void
  mergeFloatSums(sums: Address, groups: Address, count: number, states: Address): void
  extremeWords(keys: Address, flip: bigint, validity: Address, groups: Address, count: number, states: Address): void
  extremeBytes(keys: Address, offsets: Address, indices: Address, direction: number, validity: Address, groups: Address, from: number, count: number, states: Address, bytes: Address, byteCapacity: number): number
  measureExtremes(states: Address, count: number, offsets: Address): number
  copyExtremes(states: Address, count: number, bytes: Address, target: Address): void
}

export type AggregateWorkspace = Workspace & { readonly kernels: AggregateKernels }

/** Workers get the module from the calling thread, which must therefore load it before it starts a task. */
export const loadKernels: () => Promise<WebAssembly.Module> = sharedModule('aggregate', () => EMBEDDED)

/** Adds the kernels to a workspace's own, where they stay for its later tasks. */
export async function withKernels(workspace: Workspace): Promise<AggregateWorkspace> {
  const { kernels } = workspace
  const imports = { env: { memory: kernels.memory } }
  if (!('internKeys' in kernels))
    Object.assign(kernels, await instantiate(await loadKernels(), 'an aggregate', imports))
  return workspace as AggregateWorkspace
}

/** Which group each row of a batch is in. */
export interface Groups {
  /** 0 where all rows are in group 0. */
  readonly address: Address
  /** Group numbers are below this. */
  readonly limit: number
}

export const ONE_GROUP: Groups = { address: 0, limit: 1 }

/** The groups from `start` up to `end`. */
export interface GroupRange {
  readonly start: number
  readonly end: number
}

/** A fixed number of bytes for each group, which start as zeros. */
export class States {
  readonly #workspace: Workspace
  readonly #region: Region
  readonly #width: number
  #size = 0

  constructor(workspace: Workspace, width: number) {
    this.#workspace = workspace
    this.#region = workspace.region()
    this.#width = width
  }

  get isEmpty(): boolean {
    return this.#size === 0
  }

  /** Makes room for the groups below `limit`, and returns where their states lie. */
  reserve(limit: number): Address {
    const size = limit * this.#width
    if (size > this.#size) {
      const address = this.#region.reserve(size, this.#size)
      this.#workspace.bytes.fill(0, address + this.#size, address + size)
      this.#size = size
    }
    return this.#region.address
  }

  addressOf({ start, end }: GroupRange): Address {
    return this.reserve(end) + start * this.#width
  }

  copyOut<Elements>(Type: ArrayType<Elements>, range: GroupRange): Elements {
    const length = ((range.end - range.start) * this.#width) / Type.BYTES_PER_ELEMENT
    return this.#workspace.copyOut(Type, this.addressOf(range), length)
  }

  clear(): void {
    this.#size = 0
  }
}
