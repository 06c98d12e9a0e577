// Choosing among values. Each is evaluated only for the rows that may take it, so the others cannot make it fail.

import type { Value } from '../../expr/expression.js'
import { type Key, keyAt, packByteKeys } from '../../expr/keys.js'
import type { ColumnStats } from '../../expr/statistics.js'
import type { DataType } from '../../schema/field.js'
import { strideOf } from '../../vector/layout.js'
import { ResidentIndices } from '../../vector/resident.js'
import { type BytesVector, type ConstantVector, nullVector, type Vector } from '../../vector/vector.js'
import type { Address } from '../../wasm/kernels.js'
import { type Bitmap, both, either, nullsOfAny, nullsOutside, validRows, without } from '../bitmaps.js'
import { type Frame, widthOf } from '../frame.js'
import type { Functions, ScalarFunction } from '../scalar-function.js'
import { call, nullOf } from '../values.js'
import { unified } from './casts.js'
import { compared, condition } from './conditions.js'

/** A vector, and the rows that take their value from it. None of those is null. */
type Choice = readonly [Vector, Bitmap]

function chosen(given: Frame, type: DataType, all: readonly Choice[]): Vector {
  const choices = all.filter(([vector]) => vector.nullCount < vector.length)
  const { length, kernels } = given
  if (choices.length === 0) return nullVector(length)
  const frame = given.withNulls(nullsOutside(choices.map(([, rows]) => rows).reduce(either), length))
  function blended(width: number, sourceOf: (vector: Vector, position: number) => Address): Address {
    const target = frame.zeros(width)
    for (const [position, [vector, rows]] of choices.entries())
      frame.machine.briefly(() =>
        kernels.copyWhere(sourceOf(vector, position), width, frame.load(rows), target, length),
      )
    return target
  }
  if (strideOf(type) !== undefined)
    return frame.fixed(
      blended(widthOf(type), vector => frame.values(vector)),
      type,
    )
  if (choices.some(([{ kind }]) => kind !== 'constant')) {
    const spans = choices.map(([vector]) => frame.withNulls(nullsOfAny([vector])).spans(vector))
    return frame.joined(blended(8, (_, position) => spans[position]))
  }
  // Labels make a dictionary, which is quick to group by.
  const labels = packByteKeys(choices.map(([vector]) => keyAt((vector as ConstantVector).value as BytesVector, 0)))
  const indices = blended(4, (_, position) => frame.repeat(frame.load(Int32Array.of(position)), 4))
  return new ResidentIndices(frame.nulls, frame.machine.workspace, indices, labels)
}

/** The bounds of a value that is any one of these. */
function union(all: readonly ColumnStats[], nullCount: number | undefined): ColumnStats {
  const some = all.filter(stats => stats.nullCount !== 1)
  if (some.length === 0) return { rows: 1, nullCount: 1 }
  const known = { rows: 1, nullCount, mayHoldNaN: some.some(stats => stats.mayHoldNaN) }
  if (some.some(({ min, max }) => min === undefined || max === undefined)) return known
  const ends = some.flatMap(({ min, max }) => [min, max] as Key[]).sort((a, b) => (a < b ? -1 : 1))
  return { ...known, min: ends[0], max: ends.at(-1) }
}

const isResult = (position: number, count: number): boolean => position % 2 === 1 || position === count - 1

/** `args` are pairs of a condition and a result, and then any result for the other rows. */
export function caseOf(args: readonly Value[]): Value {
  const results = unified(
    args.filter((_, i) => isResult(i, args.length)),
    'be the result of this CASE',
  )
  return call(
    'case',
    args.map((arg, i) => (isResult(i, args.length) ? results[i >> 1] : condition('WHEN', arg))),
    results[0].type,
  )
}

const caseFunction: ScalarFunction = {
  arity: [2, Number.POSITIVE_INFINITY],
  takesNulls: true,
  bind: caseOf,
  evaluate(frame, { args, type }) {
    const choices: Choice[] = []
    let open = validRows(frame.nulls)
    const passing = (test: Value): Bitmap =>
      both(open, frame.trueRows(frame.evaluate(test, nullsOutside(open, frame.length))))
    for (let i = 0; i < args.length; i += 2) {
      const isElse = i === args.length - 1
      const rows = isElse ? open : frame.machine.briefly(() => passing(args[i]))
      const vector = frame.evaluate(args[isElse ? i : i + 1], nullsOutside(rows, frame.length))
      choices.push([vector, both(rows, validRows(vector))])
      open = without(open, rows)
    }
    return chosen(frame, type, choices)
  },
  bounds(args) {
    const results = args.filter((_, i) => isResult(i, args.length))
    return union(results, args.length % 2 === 1 && results.every(({ nullCount }) => nullCount === 0) ? 0 : undefined)
  },
}

const coalesce: ScalarFunction = {
  arity: [1, Number.POSITIVE_INFINITY],
  takesNulls: true,
  bind(args) {
    const values = unified(args, 'be the result of this coalesce')
    return call('coalesce', values, values[0].type)
  },
  evaluate(frame, { args, type }) {
    const choices: Choice[] = []
    let open = validRows(frame.nulls)
    for (const arg of args) {
      const vector = frame.evaluate(arg, nullsOutside(open, frame.length))
      // Binary has two layouts, and a computed column has only one.
      if (choices.length === 0 && vector.nullCount === 0 && type.kind !== 'binary') return vector
      choices.push([vector, both(open, validRows(vector))])
      open = without(open, validRows(vector))
    }
    return chosen(frame, type, choices)
  },
  bounds(args) {
    const last = args.findIndex(({ nullCount }) => nullCount === 0)
    return last < 0 ? union(args, undefined) : union(args.slice(0, last + 1), 0)
  },
}

export const CHOICES: Functions = {
  case: caseFunction,
  coalesce,
  nullif: {
    arity: [2, 2],
    takesNulls: true,
    bind: ([a, b], context) => caseOf([compared('=', a, b, context), nullOf(), a]),
  },
}
