// How each aggregate function is computed. Beside a count of its values, a function may keep a total for each group.

import { MOST_COUNTED_ROWS } from '../../decode/dictionary-counts.js'
import type { KeySpace } from '../../expr/key-space.js'
import {
  KEY_TYPES,
  type Key,
  type KeyVector,
  keyAt,
  keyKindOf,
  keyOfBytes,
  nullsAmong,
  packByteKeys,
  packKeys,
  parseKey,
  valuesOfKeys,
} from '../../expr/keys.js'
import type { ColumnStats } from '../../expr/statistics.js'
import { type DataType, decimalWords } from '../../schema/field.js'
import { formatDecimal, wideAt } from '../../vector/numbers.js'
import {
  type BytesVector,
  checkVectorBytes,
  type FixedVector,
  halvesOf,
  type NumericArray,
  noNulls,
} from '../../vector/vector.js'
import type { ArrayType, Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Workspace } from '../../wasm/workspace.js'
import type { AggregateFunction } from './functions.js'

export type FlatVector = FixedVector | BytesVector

/** Which group each row of a batch is in. */
export interface Groups {
  /** 0 where all rows are in group 0. */
  readonly address: Address
  /** Group numbers are below this. */
  readonly limit: number
}

export const ONE_GROUP: Groups = { address: 0, limit: 1 }

/** Keeps a total for each group, in a workspace. */
export interface Accumulator {
  update(values: FlatVector, groups: Groups): void
  /** Adds each entry to the only group as many times as its weight says. None is null. */
  updateWeighted(values: FlatVector, weights: readonly number[]): void
  /** Takes another accumulator's totals. A null among them adds nothing. */
  merge(totals: FlatVector, groups: Groups): void
  /** Those of the groups below `limit`. One without values has any total that adds nothing. */
  totals(limit: number): FlatVector
}

/** One function, for one type of argument. */
export interface Total {
  accumulator(space: KeySpace): Accumulator
  /** The function's value for each group. What it gives where a count is 0 is ignored. */
  results(totals: FlatVector, counts: Float64Array, toValues: (vector: FlatVector) => unknown[]): unknown[]
  /** A total as stored partials have it, and back. */
  print(totals: FlatVector, group: number): string
  parse(texts: readonly (string | null)[]): FlatVector
  /** The total of some rows, as `print` gives it, if their statistics tell it. */
  fromStats?(stats: ColumnStats): string | undefined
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

  /** Makes room for the groups below `limit`, and returns where their states lie. */
  reserve({ limit }: Pick<Groups, 'limit'>): Address {
    const size = checkVectorBytes(limit * this.#width)
    if (size > this.#size) {
      const address = this.#region.reserve(size, this.#size)
      this.#workspace.bytes.fill(0, address + this.#size, address + size)
      this.#size = size
    }
    return this.#region.address
  }

  /** Lasts until the workspace's memory grows. */
  view<Elements>(Type: ArrayType<Elements>, groups: Pick<Groups, 'limit'>): Elements {
    const address = this.reserve(groups)
    return new Type(this.#workspace.bytes.buffer, address, (groups.limit * this.#width) / Type.BYTES_PER_ELEMENT)
  }
}

/** The group of each of `count` rows. It lasts until the workspace's memory grows. */
export const groupNumbers = (workspace: Workspace, { address }: Groups, count: number): Int32Array =>
  address === 0 ? new Int32Array(count) : new Int32Array(workspace.bytes.buffer, address, count)

const fixed = (length: number, values: NumericArray): FixedVector => ({ kind: 'fixed', ...noNulls(length), values })

/** Enough that a quotient of a count of rows keeps every digit that a double has. */
const MEAN_DIGITS = 40
const MEAN_SHIFT = 10n ** BigInt(MEAN_DIGITS)

/** The total is exact, in one word more than a value has. */
function integerSum(type: DataType, isMean: boolean): Total {
  const scale = type.kind === 'decimal' ? type.scale : undefined
  const valueWords = type.kind === 'decimal' ? decimalWords(type.precision) : 1
  const words = valueWords + 1
  const isWide = type.kind !== 'integer' || type.bits === 64
  const signed = type.kind !== 'integer' || type.signed
  const sumAt = ({ values }: FlatVector, group: number): bigint => wideAt(values as BigInt64Array, words, group)
  const pack = (sums: readonly bigint[]): FixedVector =>
    fixed(
      sums.length,
      new BigInt64Array(sums.length * words).map((_, i) => sums[Math.floor(i / words)] >> BigInt(64 * (i % words))),
    )

  function accumulator(space: KeySpace): Accumulator {
    const { workspace } = space
    const states = new States(workspace, 8 * words)
    return {
      update(vector, groups) {
        // The key of a narrow integer is its value in a whole word.
        const values = isWide ? space.values(vector) : space.keys(vector, type).address
        workspace.kernels.sumIntegers(values, valueWords, signed, groups.address, vector.length, states.reserve(groups))
      },
      updateWeighted({ values }, weights) {
        const valueAt = (i: number): bigint =>
          valueWords > 1 ? wideAt(values as BigInt64Array, valueWords, i) : BigInt(values[i])
        this.merge(pack([weights.reduce((sum, weight, i) => sum + BigInt(weight) * valueAt(i), 0n)]), ONE_GROUP)
      },
      merge({ length, values }, groups) {
        const [sums, added] = [states.view(Uint32Array, groups), halvesOf(values)]
        const numbers = groupNumbers(workspace, groups, length)
        for (let i = 0, from = 0; i < length; i++) {
          for (let half = 0, to = 2 * words * numbers[i], carry = 0; half < 2 * words; half++, to++) {
            const sum = sums[to] + (added[from++] >>> 0) + carry
            sums[to] = sum
            carry = sum > 0xffff_ffff ? 1 : 0
          }
        }
      },
      totals: limit => fixed(limit, states.view(BigInt64Array, { limit }).slice()),
    }
  }

  function result(sum: bigint, count: number): unknown {
    if (isMean) return Number(`${(sum * MEAN_SHIFT) / BigInt(count || 1)}e${-MEAN_DIGITS - (scale ?? 0)}`)
    return scale === undefined ? sum : formatDecimal(sum, scale)
  }
  return {
    accumulator,
    results: (totals, counts) => Array.from(counts, (count, group) => result(sumAt(totals, group), count)),
    print: (totals, group) => String(sumAt(totals, group)),
    parse: texts => pack(texts.map(text => BigInt(text ?? 0))),
  }
}

/** The total is two doubles: the sum, and what rounding has taken from it. */
function floatSum(isMean: boolean): Total {
  function accumulator(space: KeySpace): Accumulator {
    const { workspace } = space
    const states = new States(workspace, 16)
    return {
      update(vector, groups) {
        const width = vector.values.BYTES_PER_ELEMENT
        workspace.kernels.sumFloats(space.values(vector), width, groups.address, vector.length, states.reserve(groups))
      },
      updateWeighted({ values }, weights) {
        const products = new Float64Array(2 * weights.length)
        for (const [i, weight] of weights.entries()) {
          // Veltkamp's split gives two halves, whose products lose nothing.
          const value = values[i] as number
          const scaled = value * (2 * MOST_COUNTED_ROWS + 1)
          const high = Number.isFinite(scaled) ? scaled - (scaled - value) : value
          products[2 * i] = high * weight
          products[2 * i + 1] = Number.isFinite(value) ? (value - high) * weight : 0
        }
        this.update(fixed(products.length, products), ONE_GROUP)
      },
      merge({ length, values }, groups) {
        const [sums, added] = [states.view(Float64Array, groups), values as Float64Array]
        const numbers = groupNumbers(workspace, groups, length)
        for (let i = 0; i < length; i++) {
          const at = 2 * numbers[i]
          const [a, b] = [sums[at], added[2 * i]]
          sums[at] = a + b
          const fromB = sums[at] - a
          sums[at + 1] += added[2 * i + 1] + (a - (sums[at] - fromB) + (b - fromB))
        }
      },
      totals: limit => fixed(limit, states.view(Float64Array, { limit }).slice()),
    }
  }
  return {
    accumulator,
    results: ({ values }, counts) =>
      Array.from(counts, (count, group) => {
        const [sum, error] = [values[2 * group], values[2 * group + 1]] as number[]
        // Once a sum is infinite, its error is NaN and means nothing.
        return (Number.isFinite(error) ? sum + error : sum) / (isMean ? count : 1)
      }),
    print: ({ values }, group) =>
      [values[2 * group], values[2 * group + 1]].map(part => (Object.is(part, -0) ? '-0' : part)).join(' '),
    parse: texts =>
      fixed(
        texts.length,
        Float64Array.from(
          texts.flatMap(text => (text ?? '0 0').split(' ', 2)),
          Number,
        ),
      ),
  }
}

/** Keeps the least or greatest of the keys that `vector` has as `type`. */
interface KeyExtreme {
  add(vector: FlatVector, type: DataType, groups: Groups): void
  keys(limit: number): KeyVector
}

function extremeWord(isMax: boolean, space: KeySpace): KeyExtreme {
  const { workspace } = space
  const flip = isMax ? -(1n << 63n) : (1n << 63n) - 1n
  const states = new States(workspace, 8)
  return {
    add(vector, type, groups) {
      const { address, count } = space.keys(vector, type)
      workspace.kernels.extremeWords(
        address,
        flip,
        space.validity(vector),
        groups.address,
        count,
        states.reserve(groups),
      )
    },
    keys: limit =>
      fixed(
        limit,
        states.view(BigInt64Array, { limit }).map(state => state ^ flip),
      ),
  }
}

/** The kernel finds each group's best row in a batch, so that only those become strings. */
function extremeBytes(isMax: boolean, space: KeySpace): KeyExtreme {
  const { workspace } = space
  const bestRows = new States(workspace, 4)
  const touchedGroups = workspace.region()
  const best: string[] = []
  return {
    add(vector, type, groups) {
      const { address, offsets, count } = space.keys(vector, type)
      const lists = [bestRows.reserve(groups), touchedGroups.reserve(4 * count)] as const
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
    keys: limit => packByteKeys(Array.from({ length: limit }, (_, group) => best[group] ?? null)),
  }
}

/** The total is a key. */
function extreme(type: DataType, bound: 'min' | 'max'): Total {
  const kind = keyKindOf(type) ?? 'bytes'
  return {
    accumulator(space) {
      const { add, keys } = (kind === 'word' ? extremeWord : extremeBytes)(bound === 'max', space)
      return {
        update: (vector, groups) => add(vector, type, groups),
        updateWeighted: vector => add(vector, type, ONE_GROUP),
        merge: (totals, groups) => add(totals, KEY_TYPES[kind], groups),
        totals: keys,
      }
    },
    results(totals, counts, toValues) {
      const nulls = nullsAmong(Array.from(counts, count => count || null))
      return toValues(valuesOfKeys({ ...totals, ...nulls }, type))
    },
    print: (totals, group) => String(keyAt(totals, group)),
    parse: texts =>
      packKeys(
        texts.map((text): Key | null => (text === null ? null : parseKey(text, kind))),
        kind,
      ),
    fromStats(stats) {
      // A bound may be a mere placeholder unless some row is known to have a value.
      const isExact = stats.nullCount !== undefined && !stats.mayHoldNaN && stats[`${bound}IsExact`]
      return isExact ? String(stats[bound]) : undefined
    },
  }
}

const sumOf = (type: DataType, isMean: boolean): Total =>
  type.kind === 'float' ? floatSum(isMean) : integerSum(type, isMean)

/** For each function and type of argument, its total. `count` needs none. */
export const TOTALS: Record<AggregateFunction, (type: DataType) => Total | undefined> = {
  count: () => undefined,
  min: type => extreme(type, 'min'),
  max: type => extreme(type, 'max'),
  sum: type => sumOf(type, false),
  avg: type => sumOf(type, true),
}
