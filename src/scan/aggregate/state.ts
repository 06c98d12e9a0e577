// An aggregate's state is a batch with a row for each group: its keys, and then for each function a count and a total.
// Here it leaves the engine, as results or as a stored partial, and comes in from one.

import type { Value } from '../../expr/expression.js'
import { type KeyVector, keyAt, keyKindOf, packKeys, parseKey, valuesOfKeys } from '../../expr/keys.js'
import { converterFor } from '../../vector/convert.js'
import { objectBuilder, type PlainObject } from '../../vector/objects.js'
import type { Reading } from '../../vector/value-options.js'
import { type FixedVector, noNulls, nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import { type FlatVector, TOTALS, type Total } from './accumulators.js'
import type { Aggregation } from './functions.js'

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

function toValues(vector: FlatVector, value: Value, reading: Reading): unknown[] {
  const names = value.op === 'column' ? value.names : ['']
  const field = { name: names[names.length - 1], type: value.type, nullable: true, children: [] }
  return converterFor(field, reading, names.slice(0, -1))(vector, 0, vector.length)
}

/** A row for each group. Without keys there is one, even over no rows. */
export function resultsOf({ length, vectors }: VectorBatch, aggregation: Aggregation, reading: Reading): PlainObject[] {
  const { sink, outputs } = aggregation
  const measures = measuresOf(aggregation)
  const build = objectBuilder(sink.names)
  if (length === 0)
    return sink.keyCount > 0
      ? []
      : build(
          measures.map(({ total }) => [total ? null : 0]),
          1,
        )

  const keys = outputs
    .slice(0, sink.keyCount)
    .map((key, i) => toValues(valuesOfKeys(vectors[i] as KeyVector, key.type), key, reading))
  const figures = measures.map(({ argument, total, position }) => {
    const counts = countsOf(vectors[position])
    const results = total?.results(vectors[position + 1] as FlatVector, counts, vector =>
      toValues(vector, argument, reading),
    )
    return results ? results.map((result, group) => (counts[group] > 0 ? result : null)) : Array.from(counts)
  })
  return build([...keys, ...figures], length)
}

/** One function of a stored partial, for each group. */
export interface StoredMeasure {
  /** How many values there were. For `min` and `max`, only whether that is 0 matters. */
  readonly counts: readonly number[]
  /**
   * Absent for `count`. For `min` and `max`, a key; for a sum of integers, its digits; for one of floats, the sum and
   * its rounding error, with a space between.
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

export function toStored({ length, vectors }: VectorBatch, aggregation: Aggregation): StoredGroups {
  const eachGroup = <T>(make: (group: number) => T): T[] => Array.from({ length }, (_, group) => make(group))
  const keys = vectors
    .slice(0, aggregation.sink.keyCount)
    .map(vector => eachGroup(group => keyAt(vector as KeyVector, group)?.toString() ?? null))
  const states = measuresOf(aggregation).map(({ total, position }) => {
    const counts = Array.from(countsOf(vectors[position]))
    const print = (group: number): string =>
      total && counts[group] > 0 ? total.print(vectors[position + 1] as FlatVector, group) : ''
    return total ? { counts, totals: eachGroup(print) } : { counts }
  })
  return { groupCount: length, keys, states }
}

/** Returns the vector. One that does not print as the texts that it was parsed from has made something up. */
function checked<Parsed>(
  vector: Parsed,
  texts: readonly (string | null | undefined)[],
  print: (vector: Parsed, group: number) => string,
): Parsed {
  const damaged = texts.findIndex((text, group) => text !== null && text !== print(vector, group))
  if (damaged >= 0) throw new SyntaxError(`the figure of group ${damaged} is missing or malformed`)
  return vector
}

/** Throws a `SyntaxError` for a key or a total that is damaged. */
export function fromStored({ groupCount: length, keys, states }: StoredGroups, aggregation: Aggregation): VectorBatch {
  const keyVectors = keys.map((texts, i) => {
    const kind = keyKindOf(aggregation.outputs[i].type)
    const parsed = texts.map(text => (text === null ? text : parseKey(text, kind)))
    return checked(packKeys(parsed, kind), texts, (vector, group) => String(keyAt(vector, group)))
  })
  const figures = measuresOf(aggregation).flatMap(({ total }, i) => {
    const { counts, totals } = states[i] ?? {}
    if (!counts) return [nullVector(length), nullVector(length)]
    if (!total) return [vectorOfCounts(Float64Array.from(counts)), nullVector(length)]
    const texts = counts.map((count, group) => (count > 0 ? (totals?.[group] ?? undefined) : null))
    const parsed = total.parse(texts.map(text => text ?? null))
    return [vectorOfCounts(Float64Array.from(counts)), checked(parsed, texts, total.print)]
  })
  return { length, vectors: [...keyVectors, ...figures] }
}
