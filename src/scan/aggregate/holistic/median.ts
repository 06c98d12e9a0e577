// `median`: keeps every value with its group. At the end it brings each group's together, and selects the middle two.

import { pace } from '../../../base/pace.js'
import type { KeySpace } from '../../../expr/key-space.js'
import { valuesOfKeys, wideWords } from '../../../expr/keys.js'
import type { DataType } from '../../../schema/field.js'
import { wideAt } from '../../../vector/numbers.js'
import { flatten } from '../../../vector/take.js'
import type { FixedVector, ListVector, Vector } from '../../../vector/vector.js'
import type { Region } from '../../../wasm/arena.js'
import type { Address } from '../../../wasm/kernels.js'
import {
  type Accumulator,
  DOUBLE,
  type FlatVector,
  fixed,
  packIntegers,
  sumOf,
  type Total,
  type ValueLists,
} from '../accumulators.js'
import { type GroupRange, type Groups, States } from '../kernels.js'
import type { HolisticWorkspace } from './kernels.js'
import { BATCH_VALUES, groupsOfValues, listsByGroup, parseLists, printList } from './value-lists.js'

/** The 32-bit words of a `Selection` in `kernels/holistic/median.ts`. The first is its seed. */
const SELECTION_WORDS = 9
/** Looking at this many values takes a few milliseconds. */
const VALUES_PER_STEP = 1 << 20

/** Some values and their groups. Blocks never grow, so that no value is copied to make room. */
interface Block {
  readonly values: Address
  /** 0 where all are in group 0. */
  readonly groups: Address
  readonly capacity: number
  length: number
}

/** Halving first would lose the last bit of the smallest numbers. */
const midway = (a: number, b: number): number => (Number.isFinite(a + b) ? (a + b) / 2 : a / 2 + b / 2)

/** The values that it keeps are keys, or for a wide decimal the integers themselves. */
class Medians implements Accumulator {
  readonly #workspace: HolisticWorkspace
  readonly #space: KeySpace
  readonly #type: DataType
  readonly #words: number
  readonly #blocks: Block[] = []
  /** Of each group: how many values it has, and once they are `#gathered`, where they end. */
  readonly #sizes: States
  readonly #gathered: Region
  readonly #scratch: readonly Region[]
  readonly #mean: Total
  readonly #sums: Accumulator
  #count = 0

  constructor(type: DataType, workspace: HolisticWorkspace, space: KeySpace) {
    this.#workspace = workspace
    this.#space = space
    this.#type = type
    this.#words = wideWords(type) ?? 1
    this.#sizes = new States(workspace, 4)
    this.#gathered = workspace.region()
    this.#scratch = [workspace.region(), workspace.region()]
    this.#mean = sumOf(type, true)
    this.#sums = this.#mean.accumulator(workspace, space)
  }

  update(given: Vector, groups: Groups): void {
    const vector = flatten(given, { type: this.#type }) as FixedVector
    const values = this.#words > 1 ? this.#space.values(vector) : this.#space.keys(vector, this.#type).address
    this.#keep(values, vector, groups)
  }

  merge(lists: Vector, groups: Groups): void {
    const values = (lists as ListVector).children[0] as FixedVector
    const ofValues = groupsOfValues(lists as ListVector, groups, this.#workspace, this.#scratch[0])
    if (values.length > 0) this.#keep(this.#space.values(values), values, ofValues)
  }

  *lists(): Generator<ValueLists, void, void> {
    const workspace = this.#workspace
    for (const block of this.#blocks)
      for (let start = 0; start < block.length; start += BATCH_VALUES) {
        const length = Math.min(BATCH_VALUES, block.length - start)
        const groups = block.groups ? workspace.copyOut(Int32Array, block.groups + 4 * start, length) : undefined
        const values = workspace.copyOut(BigInt64Array, block.values + 8 * this.#words * start, this.#words * length)
        yield listsByGroup(groups ?? new Int32Array(length), fixed(length, values))
      }
  }

  async settle(groupCount: number, signal: AbortSignal | undefined): Promise<void> {
    const { kernels } = this.#workspace
    const ends = this.#sizes.reserve(groupCount)
    const gathered = this.#gathered.reserve(8 * this.#words * (this.#count + 1))
    kernels.startsOfSizes(ends, groupCount)
    for (const { values, groups, length } of this.#blocks) {
      kernels.scatterValues(values, this.#words, groups, length, ends, gathered)
      await pace(signal)
    }
    const selection = this.#scratch[0].loadArray(new Uint32Array(SELECTION_WORDS).fill(Math.random() * 2 ** 32, 0, 1))
    while (!kernels.placeMiddles(selection, gathered, this.#words, ends, groupCount, VALUES_PER_STEP))
      await pace(signal)
  }

  totals(range: GroupRange): FlatVector {
    const length = range.end - range.start
    const middles = this.#middlesOf(range)
    if (this.#type.kind === 'float') {
      const values = middles.values as Float64Array
      return fixed(
        length,
        new Float64Array(length).map((_, i) => midway(values[2 * i], values[2 * i + 1])),
      )
    }
    const groups = this.#scratch[0].loadArray(new Int32Array(2 * length).map((_, i) => range.start + (i >> 1)))
    this.#sums.update(middles, { address: groups, limit: range.end })
    return this.#mean.results(this.#sums.totals(range), new Float64Array(length).fill(2))
  }

  /** Two values for each group, which are the same if it has an odd number, and arbitrary if it has none. */
  #middlesOf({ start, end }: GroupRange): FlatVector {
    const workspace = this.#workspace
    const ends = new Uint32Array(workspace.bytes.buffer, this.#sizes.reserve(end), end)
    const picks = new Uint32Array(2 * (end - start)).map((_, i) => {
      const group = start + (i >> 1)
      return Math.max((ends[group - 1] ?? 0) + ends[group] - 1 + (i & 1), 0) >> 1
    })
    const width = 8 * this.#words
    const [positions, target] = [this.#scratch[0].loadArray(picks), this.#scratch[1].reserve(width * picks.length)]
    workspace.kernels.gather(this.#gathered.address, width, positions, target, picks.length)
    const middles = fixed(picks.length, workspace.copyOut(BigInt64Array, target, this.#words * picks.length))
    return this.#words > 1 ? middles : valuesOfKeys(middles, this.#type)
  }

  #keep(values: Address, vector: FixedVector, { address: groups, limit }: Groups): void {
    const { length } = vector
    const block = this.#blockFor(length, groups !== 0)
    const [validity, sizes] = [this.#space.validity(vector), this.#sizes.reserve(limit)]
    const targets = [block.values + 8 * this.#words * block.length, block.groups + 4 * block.length] as const
    const kept = this.#workspace.kernels.keepValues(values, this.#words, validity, groups, length, ...targets, sizes)
    block.length += kept
    this.#count += kept
  }

  #blockFor(length: number, hasGroups: boolean): Block {
    const last = this.#blocks.at(-1)
    if (last && last.length + length <= last.capacity) return last
    const capacity = Math.max(length, Math.min(this.#count, VALUES_PER_STEP))
    const reserve = (width: number): Address => this.#workspace.region().reserve(width * capacity)
    const block = { values: reserve(8 * this.#words), groups: hasGroups ? reserve(4) : 0, capacity, length: 0 }
    this.#blocks.push(block)
    return block
  }
}

export function median(type: DataType): Total {
  const words = wideWords(type) ?? 1
  return {
    type: DOUBLE,
    keeps: 'all',
    accumulator: (workspace, space) => new Medians(type, workspace as HolisticWorkspace, space),
    results: medians => medians,
    print: (lists, group) =>
      printList(lists, group, ({ values }, i) => String(wideAt(values as BigInt64Array, words, i))),
    parse: (texts, counts) => parseLists(texts, counts, values => packIntegers(values.map(BigInt), words)),
  }
}
