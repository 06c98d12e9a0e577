// Each accumulator folds one column's vectors into a state for each group.

import type { KeySpace } from '../../expr/key-space.js'
import { keyKindOf, keyOfBytes } from '../../expr/keys.js'
import { type DataType, decimalWords } from '../../schema/field.js'
import { wideAt } from '../../vector/numbers.js'
import { type BytesVector, checkVectorBytes, type FixedVector, type Nulls, noNulls } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Workspace } from '../../wasm/workspace.js'
import { type AggregateFunction, MAX_WEIGHT } from './partial.js'

/** Which group each row of a batch is in. */
export interface Groups {
  /** 0 where all rows are in group 0. */
  readonly address: Address
  /** Group numbers are below this. */
  readonly limit: number
}

export const ONE_GROUP: Groups = { address: 0, limit: 1 }

/** A fixed number of bytes for each group, which start as zeros. */
class States {
  readonly #workspace: Workspace
  readonly #region: Region
  readonly #width: number
  #size = 0

  constructor(workspace: Workspace, width: number) {
    this.#workspace = workspace
    this.#region = workspace.region()
    this.#width = width
  }

  /** Where a group's state lies, after making room for it. */
  at(group: number): Address {
    const size = checkVectorBytes((group + 1) * this.#width)
    if (size > this.#size) {
      const address = this.#region.reserve(size, this.#size)
      this.#workspace.bytes.fill(0, address + this.#size, address + size)
      this.#size = size
    }
    return this.#region.address + group * this.#width
  }

  forAll({ limit }: Groups): Address {
    this.at(limit - 1)
    return this.#region.address
  }
}

export class Counter {
  readonly #space: KeySpace
  readonly #states: States
  #ungrouped = 0

  constructor(space: KeySpace) {
    this.#space = space
    this.#states = new States(space.workspace, 8)
  }

  addRows(count: number, groups: Groups): void {
    if (groups.address === 0) this.#ungrouped += count
    else this.#space.workspace.kernels.countGroups(groups.address, count, this.#states.forAll(groups))
  }

  addNulls(nulls: Nulls, groups: Groups): void {
    if (groups.address === 0) this.#ungrouped += nulls.nullCount
    else {
      const validity = this.#space.validity(nulls)
      this.#space.workspace.kernels.countNulls(validity, groups.address, nulls.length, this.#states.forAll(groups))
    }
  }

  countOf(group: number): number {
    const state = this.#states.at(group)
    return this.#ungrouped + Number(this.#space.workspace.view.getBigUint64(state, true))
  }
}

export interface Accumulator {
  add(vector: FixedVector | BytesVector, groups: Groups): void
  /** Adds each entry to the only group as many times as its weight says. None is null. */
  addWeighted(vector: FixedVector | BytesVector, weights: readonly number[]): void
  /** As a `MeasureState` has it. */
  totalOf(group: number): string
}

function integerSum(type: DataType, space: KeySpace): Accumulator {
  const { workspace } = space
  const words = type.kind === 'decimal' ? decimalWords(type.precision) : 1
  const isWide = type.kind !== 'integer' || type.bits === 64
  const signed = type.kind !== 'integer' || type.signed
  const states = new States(workspace, 8 * (words + 1))
  let weighted = 0n
  return {
    add(vector, groups) {
      // The key of a narrow integer is its value in a whole word.
      const values = isWide ? space.values(vector) : space.keys(vector, type).address
      workspace.kernels.sumIntegers(values, words, signed, groups.address, vector.length, states.forAll(groups))
    },
    addWeighted({ values }, weights) {
      for (const [i, weight] of weights.entries()) {
        weighted += BigInt(weight) * (words > 1 ? wideAt(values as BigInt64Array, words, i) : BigInt(values[i]))
      }
    },
    totalOf(group) {
      const state = states.at(group)
      return String(weighted + wideAt(new BigInt64Array(workspace.bytes.buffer, state, words + 1), words + 1, 0))
    },
  }
}

function floatSum(space: KeySpace): Accumulator {
  const { workspace } = space
  const states = new States(workspace, 16)
  return {
    add(vector, groups) {
      const width = vector.values.BYTES_PER_ELEMENT
      workspace.kernels.sumFloats(space.values(vector), width, groups.address, vector.length, states.forAll(groups))
    },
    addWeighted({ values }, weights) {
      const products = new Float64Array(2 * weights.length)
      for (const [i, weight] of weights.entries()) {
        // Veltkamp's split gives two halves, whose products lose nothing.
        const value = values[i] as number
        const scaled = value * (2 * MAX_WEIGHT + 1)
        const high = Number.isFinite(scaled) ? scaled - (scaled - value) : value
        products[2 * i] = high * weight
        products[2 * i + 1] = Number.isFinite(value) ? (value - high) * weight : 0
      }
      this.add({ kind: 'fixed', ...noNulls(products.length), values: products }, ONE_GROUP)
    },
    totalOf(group) {
      const state = states.at(group)
      return `${workspace.view.getFloat64(state, true)} ${workspace.view.getFloat64(state + 8, true)}`
    },
  }
}

type Extreme = Omit<Accumulator, 'addWeighted'>

function extremeWord(isMax: boolean, type: DataType, space: KeySpace): Extreme {
  const { workspace } = space
  const flip = isMax ? -(1n << 63n) : (1n << 63n) - 1n
  const states = new States(workspace, 8)
  return {
    add(vector, groups) {
      const { address, count } = space.keys(vector, type)
      workspace.kernels.extremeWords(
        address,
        flip,
        space.validity(vector),
        groups.address,
        count,
        states.forAll(groups),
      )
    },
    totalOf(group) {
      const state = states.at(group)
      return String(workspace.view.getBigInt64(state, true) ^ flip)
    },
  }
}

/** The kernel finds each group's best row in a batch, so that only those become strings. */
function extremeBytes(isMax: boolean, type: DataType, space: KeySpace): Extreme {
  const { workspace } = space
  const bestRows = new States(workspace, 4)
  const touchedGroups = workspace.region()
  const best: string[] = []
  return {
    add(vector, groups) {
      const { address, offsets, count } = space.keys(vector, type)
      const lists = [bestRows.forAll(groups), touchedGroups.reserve(4 * count)] as const
      const validity = space.validity(vector)
      const touched = workspace.kernels.extremeByteRows(
        address,
        offsets,
        isMax ? 1 : -1,
        validity,
        groups.address,
        count,
        ...lists,
      )
      const { view, bytes } = workspace
      const wordAt = (list: Address, index: number): number => view.getInt32(list + 4 * index, true)
      for (let i = 0; i < touched; i++) {
        const group = wordAt(lists[1], i)
        const row = wordAt(lists[0], group) - 1
        view.setInt32(lists[0] + 4 * group, 0, true)
        const key = keyOfBytes(bytes.subarray(address + wordAt(offsets, row), address + wordAt(offsets, row + 1)))
        if (best[group] === undefined || key > best[group] === isMax) best[group] = key
      }
    },
    totalOf: group => best[group] ?? '',
  }
}

export function accumulatorFor(fn: Exclude<AggregateFunction, 'count'>, type: DataType, space: KeySpace): Accumulator {
  if (fn === 'sum' || fn === 'avg') return type.kind === 'float' ? floatSum(space) : integerSum(type, space)
  const extreme = (keyKindOf(type) === 'word' ? extremeWord : extremeBytes)(fn === 'max', type, space)
  return { ...extreme, addWeighted: vector => extreme.add(vector, ONE_GROUP) }
}
