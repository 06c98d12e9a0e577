// An aggregate's state is batches with a row for each group: its keys, and then for each function a count and a total.
// A holistic function's total is a list of values. Here a state leaves the engine as a stored partial, and comes in from one.

import { lazy } from '../../base/lazy.js'
import type { Value } from '../../expr/expression.js'
import { type KeyVector, keyAt, keyKindOf, packKeys, parseKey } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import { flatten } from '../../vector/take.js'
import { type FixedVector, noNulls, nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import { extreme, sumOf, type Total } from './accumulators.js'
import type { AggregateFunction, Aggregation } from './functions.js'
import type { AggregateWorkspace } from './kernels.js'

const holistic = lazy(async () => {
  const functions = await import('./holistic/index.js')
  await functions.loadKernels()
  return functions
})

/** For each function and type of argument, its total. `count` needs none. */
const TOTALS: Record<AggregateFunction, (type: DataType) => Total | undefined> = {
  count: () => undefined,
  min: type => extreme(type, 'min'),
  max: type => extreme(type, 'max'),
  sum: type => sumOf(type, false),
  avg: type => sumOf(type, true),
  countDistinct: type => holistic.loaded.countDistinct(type),
  median: type => holistic.loaded.median(type),
}

/** It must have been awaited before `measuresOf`, and with a workspace before that gets their accumulators. */
export async function loadFunctions(
  functions: readonly AggregateFunction[],
  workspace?: AggregateWorkspace,
): Promise<void> {
  if (!functions.includes('countDistinct') && !functions.includes('median')) return
  await holistic.load()
  if (workspace) await holistic.loaded.addKernels(workspace)
}

/** One function, and where a state holds it. Its total follows its count. Both are null where it has nothing to add. */
export interface Measure {
  readonly argument: Value
  readonly total: Total | undefined
  /** That of its count, among the state's vectors. */
  readonly position: number
}

export function measuresOf({ sink: { functions, keyCount }, outputs }: Aggregation): Measure[] {
  return functions.map((fn, i) => {
    const argument = outputs[keyCount + i]
    return { argument, total: TOTALS[fn](argument.type), position: keyCount + 2 * i }
  })
}

/** Doubles, which count exactly to 2^53. */
export const countsOf = (vector: Vector): Float64Array => (vector as FixedVector).values as Float64Array

export const vectorOfCounts = (values: Float64Array): Vector => ({ kind: 'fixed', ...noNulls(values.length), values })

/** One function of a stored partial, for each group. */
export interface StoredMeasure {
  /** How many values there were. For `min` and `max`, only whether that is 0 matters; for a list, it is its length. */
  readonly counts: readonly number[]
  /**
   * Absent for `count`. For `min` and `max`, a key; for a sum of integers, its digits; for one of floats, the sum and
   * its rounding error, with a space between; for `countDistinct` and `median`, a list as `holistic/value-lists.ts` prints it.
   */
  readonly totals?: readonly string[]
}

/** A state as plain JSON. A group may occur more than once. */
export interface StoredGroups {
  readonly groupCount: number
  /** For each key, each group's as text. */
  readonly keys: readonly (readonly (string | null)[])[]
  /** Null for a function to which it adds nothing. */
  readonly states: readonly (StoredMeasure | null)[]
}

/** A stored state to which groups are added. */
export class StoredBuilder implements StoredGroups {
  groupCount = 0
  readonly keys: (string | null)[][]
  readonly states: { counts: number[]; totals?: string[] }[]
  readonly #aggregation: Aggregation

  constructor(aggregation: Aggregation) {
    this.#aggregation = aggregation
    this.keys = Array.from({ length: aggregation.sink.keyCount }, () => [])
    this.states = measuresOf(aggregation).map(({ total }) => (total ? { counts: [], totals: [] } : { counts: [] }))
  }

  append({ length, vectors }: VectorBatch): void {
    this.groupCount += length
    for (const [i, texts] of this.keys.entries()) {
      const keys = flatten(vectors[i], this.#aggregation.outputs[i]) as KeyVector
      for (let group = 0; group < length; group++) texts.push(keyAt(keys, group)?.toString() ?? null)
    }
    for (const [i, { total, position }] of measuresOf(this.#aggregation).entries()) {
      const { counts, totals } = this.states[i]
      const given = vectors[position].kind === 'fixed' ? countsOf(vectors[position]) : new Float64Array(length)
      for (const [group, count] of given.entries()) {
        counts.push(count)
        if (total) totals?.push(count > 0 ? total.print(vectors[position + 1], group) : '')
      }
    }
  }
}

/** Returns the vector. One that does not print as the texts that it was parsed from has made something up. */
function checked<Parsed>(
  vector: Parsed,
  texts: readonly (string | null | undefined)[],
  firstGroup: number,
  print: (vector: Parsed, group: number) => string,
): Parsed {
  const damaged = texts.findIndex((text, group) => text !== null && text !== print(vector, group))
  if (damaged >= 0) throw new SyntaxError(`the figure of group ${firstGroup + damaged} is missing or malformed`)
  return vector
}

/** Few enough that parsing them does not hold up the event loop. */
const PARSED_GROUPS = 8192
const PARSED_VALUES = 32_768

/** Throws a `SyntaxError` for a key or a total that is damaged. */
export function* fromStored(
  { groupCount, keys, states }: StoredGroups,
  aggregation: Aggregation,
): Generator<VectorBatch> {
  const measures = measuresOf(aggregation)
  const lists = states.filter((_, i) => measures[i]?.total?.keeps)
  for (let start = 0, end = 0; start < groupCount; start = end) {
    for (let values = 0; end < Math.min(start + PARSED_GROUPS, groupCount) && values < PARSED_VALUES; end++)
      for (const list of lists) values += list?.counts[end] ?? 0
    const length = end - start
    const keyVectors = keys.map((all, i) => {
      const kind = keyKindOf(aggregation.outputs[i].type)
      const texts = all.slice(start, end)
      const parsed = texts.map(text => (text === null ? text : parseKey(text, kind)))
      return checked(packKeys(parsed, kind), texts, start, (vector, group) => String(keyAt(vector, group)))
    })
    const figures = measures.flatMap(({ total }, i) => {
      const counts = states[i]?.counts.slice(start, end)
      if (!counts) return [nullVector(length), nullVector(length)]
      if (!total) return [vectorOfCounts(Float64Array.from(counts)), nullVector(length)]
      const texts = counts.map((count, group) => (count > 0 ? (states[i]?.totals?.[start + group] ?? undefined) : null))
      const parsed = total.parse(
        texts.map(text => text ?? null),
        counts,
      )
      return [vectorOfCounts(Float64Array.from(counts)), checked(parsed, texts, start, total.print)]
    })
    yield { length, vectors: [...keyVectors, ...figures] }
  }
}
