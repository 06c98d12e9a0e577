// How each aggregate function is computed. Beside a count of its values, a function may keep a total for each group.

import { MOST_COUNTED_ROWS } from '../../decode/dictionary-counts.js'
import type { KeySpace } from '../../expr/key-space.js'
import { KEY_TYPES, type Key, keyAt, keyKindOf, packKeys, parseKey, valuesOfKeys } from '../../expr/keys.js'
import type { ColumnStats } from '../../expr/statistics.js'
import { type DataType, decimalWords } from '../../schema/field.js'
import { wideAt, wordAt } from '../../vector/numbers.js'
import { flatten } from '../../vector/take.js'
import {
  type BytesVector,
  checkVectorBytes,
  type FixedVector,
  halvesOf,
  type ListVector,
  type NumericArray,
  noNulls,
  type Vector,
} from '../../vector/vector.js'
import { DictionaryKeys, nullsWhereZero } from './grouper.js'
import { type AggregateWorkspace, type GroupRange, type Groups, ONE_GROUP, States } from './kernels.js'

export type FlatVector = FixedVector | BytesVector

/** Some of the values that a holistic function has kept: a list for each of `groups`. */
export interface ValueLists {
  readonly groups: Int32Array
  readonly lists: ListVector
}

/** Keeps a total for each group, in a workspace. */
export interface Accumulator {
  update(values: Vector, groups: Groups): void
  /** Adds each entry to the only group as many times as its weight says. None is null. */
  updateWeighted?(values: FlatVector, weights: readonly number[]): void
  /** Takes another accumulator's totals. A null among them adds nothing. */
  merge(totals: Vector, groups: Groups): void
  /** Copied out. A group without values has any total that adds nothing. */
  totals(range: GroupRange): FlatVector
  /** What a holistic function hands on to be merged, in place of totals. */
  lists?(): Iterable<ValueLists>
  /** Prepares a holistic function's results, which are its totals. No rows may come afterwards. */
  settle?(groupCount: number, signal: AbortSignal | undefined): Promise<void>
}

/** One function, for one type of argument. */
export interface Total {
  /** Present for a holistic function: one whose state is values, since no total of a fixed size would do. */
  readonly keeps?: 'all' | 'distinct'
  accumulator(workspace: AggregateWorkspace, space: KeySpace): Accumulator
  /** That of its results. */
  readonly type: DataType
  /** The function's value for each group. Where a count is 0, the caller makes it null, unless it is a count itself. */
  results(totals: FlatVector, counts: Float64Array): FlatVector
  /** A total as stored partials have it, and back. */
  print(totals: Vector, group: number): string
  parse(texts: readonly (string | null)[], counts: readonly number[]): Vector
  /** The total of some rows, as `print` gives it, if their statistics tell it. */
  fromStats?(stats: ColumnStats): string | undefined
}

export const DOUBLE: DataType = { kind: 'float', bits: 64 }

export const fixed = (length: number, values: NumericArray): FixedVector => ({
  kind: 'fixed',
  ...noNulls(length),
  values,
})

export const packIntegers = (integers: readonly bigint[], words: number): FixedVector =>
  fixed(
    integers.length,
    new BigInt64Array(integers.length * words).map(
      (_, i) => integers[Math.floor(i / words)] >> BigInt(64 * (i % words)),
    ),
  )

/** Enough that a quotient of a count of rows keeps every digit that a double has. */
const MEAN_DIGITS = 40
/** Up to this size, a sum stays within the range of a double when it is shifted for division. */
const MOST_SHIFTED_WORDS = 4

/** The double that is nearest to each exact mean. */
function meansOf(sums: BigInt64Array, words: number, scale: number, counts: Float64Array): FixedVector {
  const halves = halvesOf(sums)
  const isOrdinary = words <= MOST_SHIFTED_WORDS && scale >= 0 && scale <= MEAN_DIGITS
  const unit = isOrdinary ? 10n ** BigInt(scale) : 0n
  const roughUnit = Number(unit)
  // A quotient has no run of zeros as long as its divisor, so cutting it this far down makes no false tie.
  const bits =
    2 * Math.ceil(Math.log2((roughUnit || 1) * counts.reduce((most, count) => Math.max(most, count), 1))) + 64
  const [shift, unshift] = [BigInt(bits), 2 ** -bits]
  const means = counts.map((count, group) => {
    if (count === 0) return 0
    const small = wordAt(halves, group * words)
    let areExact = isOrdinary && Number.isSafeInteger(small) && Number.isSafeInteger(count * roughUnit)
    for (let word = 1; areExact && word < words; word++)
      areExact = wordAt(halves, group * words + word) === (small < 0 ? -1 : 0)
    // Dividing two exact doubles rounds once.
    if (areExact) return small / (count * roughUnit)
    const sum = wideAt(sums, words, group)
    if (isOrdinary) return Number((sum << shift) / (BigInt(count) * unit)) * unshift
    return Number(`${(sum * 10n ** BigInt(MEAN_DIGITS)) / BigInt(count)}e${-MEAN_DIGITS - scale}`)
  })
  return fixed(means.length, means)
}

/** The total is exact, in one word more than a value has. */
function integerSum(type: DataType, isMean: boolean): Total {
  const scale = type.kind === 'decimal' ? type.scale : 0
  const valueWords = type.kind === 'decimal' ? decimalWords(type.precision) : 1
  const words = valueWords + 1
  const signed = type.kind !== 'integer' || type.signed
  const becomes = { decimal: type.kind === 'decimal' ? (type.becomes?.decimal ?? 'string') : 'bigint' } as const
  const pack = (sums: readonly bigint[]): FixedVector => packIntegers(sums, words)

  function accumulator(workspace: AggregateWorkspace, space: KeySpace): Accumulator {
    const { kernels } = workspace
    const states = new States(workspace, 8 * words)
    return {
      update(given, { address, limit }) {
        const vector = flatten(given, { type }) as FixedVector
        const [values, sums] = [space.values(vector), states.reserve(limit)]
        if (valueWords > 1) kernels.sumWideIntegers(values, valueWords, address, limit, vector.length, sums, words)
        else kernels.sumIntegers(values, vector.values.BYTES_PER_ELEMENT, signed, address, limit, vector.length, sums)
      },
      updateWeighted({ values }, weights) {
        const valueAt = (i: number): bigint =>
          valueWords > 1 ? wideAt(values as BigInt64Array, valueWords, i) : BigInt(values[i])
        this.merge(pack([weights.reduce((sum, weight, i) => sum + BigInt(weight) * valueAt(i), 0n)]), ONE_GROUP)
      },
      merge: (totals: FlatVector, { address, limit }) =>
        kernels.sumWideIntegers(
          space.values(totals),
          words,
          address,
          limit,
          totals.length,
          states.reserve(limit),
          words,
        ),
      totals: range => fixed(range.end - range.start, states.copyOut(BigInt64Array, range)),
    }
  }

  return {
    accumulator,
    type: isMean
      ? DOUBLE
      : { kind: 'decimal', precision: Math.floor((64 * words - 1) * Math.log10(2)), scale, becomes },
    results: (totals, counts) => (isMean ? meansOf(totals.values as BigInt64Array, words, scale, counts) : totals),
    print: ({ values }: FlatVector, group) => String(wideAt(values as BigInt64Array, words, group)),
    parse: texts => pack(texts.map(text => BigInt(text ?? 0))),
  }
}

/** The total is two doubles: the sum, and what rounding has taken from it. */
function floatSum(type: DataType, isMean: boolean): Total {
  function accumulator(workspace: AggregateWorkspace, space: KeySpace): Accumulator {
    const { kernels } = workspace
    const states = new States(workspace, 16)
    return {
      update(given, { address, limit }) {
        const vector = flatten(given, { type }) as FixedVector
        const width = vector.values.BYTES_PER_ELEMENT
        kernels.sumFloats(space.values(vector), width, address, limit, vector.length, states.reserve(limit))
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
      merge: (totals: FlatVector, { address, limit }) =>
        kernels.mergeFloatSums(space.values(totals), address, totals.length, states.reserve(limit)),
      totals: range => fixed(range.end - range.start, states.copyOut(Float64Array, range)),
    }
  }
  return {
    accumulator,
    type: DOUBLE,
    results(totals, counts) {
      const parts = totals.values as Float64Array
      const results = new Float64Array(counts.length)
      for (let group = 0; group < counts.length; group++) {
        const sum = parts[2 * group]
        const error = parts[2 * group + 1]
        // Once a sum is infinite, its error is NaN and means nothing.
        results[group] = (Number.isFinite(error) ? sum + error : sum) / ((isMean && counts[group]) || 1)
      }
      return fixed(results.length, results)
    },
    print: ({ values }: FlatVector, group) =>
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
  add(vector: Vector, type: DataType, groups: Groups): void
  keys(range: GroupRange): FlatVector
}

function extremeWord(isMax: boolean, workspace: AggregateWorkspace, space: KeySpace): KeyExtreme {
  const flip = isMax ? -(1n << 63n) : (1n << 63n) - 1n
  const [lowFlip, highFlip] = halvesOf(BigInt64Array.of(flip))
  const states = new States(workspace, 8)
  return {
    add(vector, type, groups) {
      const { address, count } = space.keys(flatten(vector, { type }) as FlatVector, type)
      const bests = states.reserve(groups.limit)
      workspace.kernels.extremeWords(address, flip, space.validity(vector), groups.address, count, bests)
    },
    keys(range) {
      const keys = states.copyOut(BigInt64Array, range)
      const halves = halvesOf(keys)
      for (let i = 0; i < halves.length; i++) halves[i] ^= i & 1 ? highFlip : lowFlip
      return fixed(keys.length, keys)
    },
  }
}

/** The 32-bit words of an `Extreme` in `kernels/aggregate/extremes.ts`. The last is 0 where a group has no key. */
const EXTREME_WORDS = 7
const FIRST_EXTREME_BYTES = 1024

function extremeBytes(isMax: boolean, workspace: AggregateWorkspace, space: KeySpace): KeyExtreme {
  const { kernels } = workspace
  const states = new States(workspace, 4 * EXTREME_WORDS)
  const dictionaryKeys = new DictionaryKeys(workspace)
  const [bytes, offsets, packed] = [workspace.region(), workspace.region(), workspace.region()]
  let capacity = FIRST_EXTREME_BYTES
  bytes.loadArray(Uint32Array.of(4))
  bytes.reserve(capacity, 4)
  return {
    add(vector, type, groups) {
      const [keys, indices] =
        vector.kind === 'dictionary'
          ? [dictionaryKeys.of(vector.dictionary), space.indices(vector)]
          : [space.keys(flatten(vector, { type }) as FlatVector, type), 0]
      const rows = [
        keys.address,
        keys.offsets,
        indices,
        isMax ? 1 : -1,
        space.validity(vector),
        groups.address,
      ] as const
      const bests = states.reserve(groups.limit)
      for (let done = 0; ; capacity *= 2) {
        done = kernels.extremeBytes(...rows, done, vector.length, bests, bytes.address, capacity)
        if (done === vector.length) return
        bytes.reserve(2 * capacity, workspace.view.getUint32(bytes.address, true))
      }
    },
    keys(range) {
      const length = range.end - range.start
      const bests = states.addressOf(range)
      const byteLength = checkVectorBytes(kernels.measureExtremes(bests, length, offsets.reserve(4 * length + 4)))
      const words = new Int32Array(workspace.bytes.buffer, bests, length * EXTREME_WORDS)
      const capacities = new Int32Array(length).map((_, group) => words[(group + 1) * EXTREME_WORDS - 1])
      kernels.copyExtremes(bests, length, bytes.address, packed.reserve(byteLength))
      return {
        kind: 'bytes',
        ...nullsWhereZero(capacities),
        offsets: workspace.copyOut(Int32Array, offsets.address, length + 1),
        values: workspace.copyOut(Uint8Array, packed.address, byteLength),
      }
    },
  }
}

/** The total is a key. */
export function extreme(type: DataType, bound: 'min' | 'max'): Total {
  const kind = keyKindOf(type) ?? 'bytes'
  return {
    accumulator(workspace, space) {
      const { add, keys } = (kind === 'word' ? extremeWord : extremeBytes)(bound === 'max', workspace, space)
      return {
        update: (vector, groups) => add(vector, type, groups),
        updateWeighted: vector => add(vector, type, ONE_GROUP),
        merge: (totals, groups) => add(totals, KEY_TYPES[kind], groups),
        totals: keys,
      }
    },
    type,
    results: (totals, counts) => valuesOfKeys({ ...totals, ...nullsWhereZero(counts) }, type),
    print: (totals: FlatVector, group) => String(keyAt(totals, group)),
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

export const sumOf = (type: DataType, isMean: boolean): Total =>
  type.kind === 'float' ? floatSum(type, isMean) : integerSum(type, isMean)
