// Conditions as values, in SQL's three-valued logic.

import { InvalidArgumentError } from '../../base/errors.js'
import { type Bound, bindColumn } from '../../expr/bind.js'
import { type ColumnRef, columnRef, columnsReadBy, residual, type Value } from '../../expr/expression.js'
import { type Key, keyKindOf, NAN_KEY } from '../../expr/keys.js'
import { COMPARISONS, testOf } from '../../expr/lower.js'
import type { ColumnPredicate, Operand } from '../../expr/predicate.js'
import { type ColumnStats, judge } from '../../expr/statistics.js'
import { geometries } from '../../on-demand.js'
import { isSameType } from '../../schema/field.js'
import { scaleOf, ticksPerDay } from '../../schema/promotion.js'
import { noNulls } from '../../vector/vector.js'
import { both, either, nullsOfAny, nullsOutside, validRows, without } from '../bitmaps.js'
import type { Context, Functions, ScalarFunction } from '../scalar-function.js'
import {
  BOOLEAN,
  commonType,
  DOUBLE,
  decimal,
  describeValue,
  isInstant,
  isNumeric,
  USUAL_DIGITS,
  wholeDigitsOf,
} from '../types.js'
import { call, checked, literalOf, nullOf } from '../values.js'
import { cast, rescaled, unified } from './casts.js'

export const condition = (name: string, value: Value): Value =>
  value.type.kind === 'null' ? nullOf(BOOLEAN) : checked(name, 'a condition', ({ kind }) => kind === 'boolean', value)

/** What a condition can be in some rows. */
interface Outcomes {
  readonly isTrue: boolean
  readonly isFalse: boolean
  readonly isNull: boolean
}

const outcomesOf = ({ nullCount, min, max }: ColumnStats): Outcomes => ({
  isTrue: nullCount !== 1 && max !== 0n,
  isFalse: nullCount !== 1 && min !== 1n,
  isNull: nullCount !== 0,
})

const statsOf = ({ isTrue, isFalse, isNull }: Outcomes): ColumnStats => ({
  rows: 1,
  nullCount: isTrue || isFalse ? (isNull ? undefined : 0) : 1,
  min: isFalse ? 0n : 1n,
  max: isTrue ? 1n : 0n,
})

const negated = ({ isTrue, isFalse, isNull }: Outcomes): Outcomes => ({ isTrue: isFalse, isFalse: isTrue, isNull })

const conjunction = (all: readonly Outcomes[]): Outcomes => ({
  isTrue: all.every(({ isTrue }) => isTrue),
  isFalse: all.some(({ isFalse }) => isFalse),
  isNull: all.some(({ isNull }) => isNull) && all.every(({ isTrue, isNull }) => isTrue || isNull),
})

/** One of a filter's tests, on any value. It has that test's exact literals, its kernels and its use of statistics. */
interface Tested {
  readonly passes: Bound
  /** Whether it is true or false of a null too. */
  readonly isTotal: boolean
}

/** Only the nulls and lengths of a nested column. */
export const withoutValues = (value: Value): Value =>
  value.op === 'column' ? columnRef(value.names, value.type) : value

export function tested(value: Value, bindTest: (column: ColumnRef) => Bound, isTotal = false): Value {
  const column = columnRef(value.op === 'column' ? value.names : ['the expression'], value.type)
  return call('test', [withoutValues(value)], BOOLEAN, { passes: bindTest(column), isTotal })
}

/** `name` is that of a call that `lower` knows. Only IS DISTINCT FROM may have a null among its literals. */
export function testedAgainst(
  name: string,
  value: Value,
  literals: readonly Operand[],
  context: Context,
  isSwapped = false,
): Value {
  const predicate = testOf(name, '', literals, isSwapped) as ColumnPredicate
  const isTotal = name.startsWith('is ') || (name === 'in' && literals.length === 0)
  return tested(value, column => bindColumn(predicate, false, { ...context, find: () => column }), isTotal)
}

export const isNull = (value: Value, context: Context): Value => testedAgainst('is null', value, [], context)

const test: ScalarFunction<Tested> = {
  takesNulls: true,
  async load({ passes }) {
    if (typeof passes !== 'boolean' && passes.op === 'box') await geometries.load()
  },
  evaluate(given, { args, passes, isTotal }) {
    const vector = given.evaluate(args[0])
    const frame = given.withNulls(isTotal ? noNulls(given.length) : nullsOfAny([vector]))
    if (typeof passes !== 'boolean') return frame.booleans(frame.machine.testValues(passes, vector))
    return frame.fixed(frame.repeat(frame.load(Uint8Array.of(Number(passes))), 1), BOOLEAN)
  },
  bounds([given], { passes, isTotal }) {
    if (!isTotal && given.nullCount === 1) return given
    const isNull = !isTotal && given.nullCount !== 0
    if (typeof passes === 'boolean') return statsOf({ isTrue: passes, isFalse: !passes, isNull })
    const left = residual([{ condition: passes }], test => judge(test, isTotal ? given : { ...given, nullCount: 0 }))
    return statsOf({ isTrue: left !== undefined, isFalse: left?.length !== 0, isNull })
  },
}

/** Two values in a type in which their keys compare, whatever their sizes. */
function comparable(sides: readonly Value[]): Value[] {
  if (isSameType(sides[0].type, sides[1].type)) return unified(sides, 'be compared')
  const date = sides.find(({ type }) => isInstant(type))
  if (date && sides.some(side => isNumeric(side.type) && columnsReadBy(side).length === 0))
    throw new InvalidArgumentError(
      `${describeValue(date)} cannot be compared with a number; a date takes single quotes, as in '2024-01-31'`,
    )
  const type = commonType(sides, 'be compared')
  if (isInstant(type))
    return sides.map(side =>
      rescaled(side, decimal(USUAL_DIGITS, 0), ticksPerDay(type) as bigint, ticksPerDay(side.type) as bigint, 'floor'),
    )
  if (type.kind !== 'decimal') return sides.map(side => cast(side, type.kind === 'float' ? DOUBLE : type))
  return sides.map(side => cast(side, decimal(Math.max(...sides.map(wholeDigitsOf)) + scaleOf(type), scaleOf(type))))
}

export function compared(operator: string, a: Value, b: Value, context: Context): Value {
  if (a.type.kind === 'null' || b.type.kind === 'null') return nullOf(BOOLEAN)
  const [left, right] = [a, b].map(literalOf)
  // Of two literals, text is read as the type of the other.
  if (right !== undefined && (typeof left !== 'string' || typeof right === 'string'))
    return testedAgainst(operator, a, [right], context)
  return left === undefined
    ? call(operator, comparable([a, b]), BOOLEAN)
    : testedAgainst(operator, b, [left], context, true)
}

/** For each comparison, a bit for each of less, equal and greater that makes it true, from the lowest. */
const ORDERS: Record<string, number> = { '<': 0b001, '=': 0b010, '<=': 0b011, '>': 0b100, '!=': 0b101, '>=': 0b110 }

const greatestOf = ({ max, mayHoldNaN }: ColumnStats): Key | undefined => (mayHoldNaN ? NAN_KEY : max)

const comparison = (operator: string): ScalarFunction => ({
  arity: [2, 2],
  bind: ([a, b], context) => compared(operator, a, b, context),
  evaluate(frame, { args: [{ type }] }, vectors) {
    const [a, b] = vectors.map((vector, side) => frame.keys(vector, type, side))
    const flags = frame.room(1)
    frame.kernels[keyKindOf(type) === 'word' ? 'compareWords' : 'compareSpans'](
      a,
      b,
      ORDERS[operator],
      flags,
      frame.length,
    )
    return frame.fixed(flags, BOOLEAN)
  },
  bounds([a, b]) {
    // A comparison with a bound that is not known is false.
    const [leastA, mostA, leastB, mostB] = [a.min, greatestOf(a), b.min, greatestOf(b)] as bigint[]
    const possible = [!(leastA >= mostB), !(leastA > mostB || mostA < leastB), !(mostA <= leastB)]
    const gives = (bit: number): boolean =>
      possible.some((is, order) => is && ((ORDERS[operator] >> order) & 1) === bit)
    return statsOf({ isTrue: gives(1), isFalse: gives(0), isNull: a.nullCount !== 0 || b.nullCount !== 0 })
  },
})

export function junction(name: 'and' | 'or', given: readonly Value[]): Value {
  const operands = given.map(operand => condition(name.toUpperCase(), operand))
  return operands.length === 1 ? operands[0] : call(name, operands, BOOLEAN)
}

/** An operand is evaluated only where those before it have not decided, so that they can guard it. */
const connective = (name: 'and' | 'or'): ScalarFunction => ({
  arity: [1, Number.POSITIVE_INFINITY],
  takesNulls: true,
  bind: args => junction(name, args),
  evaluate(frame, { args }) {
    const { length } = frame
    const wanted = validRows(frame.nulls)
    let [open, known] = [wanted, wanted]
    for (const arg of args) {
      const [isValid, isTrue] = frame.machine.briefly(() => {
        const vector = frame.evaluate(arg, nullsOutside(open, length))
        return [validRows(vector), frame.trueRows(vector)]
      })
      open = without(open, name === 'or' ? isTrue : without(isValid, isTrue))
      known = both(known, isValid)
    }
    const decided = without(wanted, open)
    return frame
      .withNulls(nullsOutside(either(decided, known), length))
      .booleans(frame.load(name === 'or' ? decided : open))
  },
  bounds(args) {
    const all = args.map(outcomesOf)
    return statsOf(name === 'and' ? conjunction(all) : negated(conjunction(all.map(negated))))
  },
})

export const negation = (value: Value): Value => call('not', [condition('NOT', value)], BOOLEAN)

const not: ScalarFunction = {
  arity: [1, 1],
  bind: ([value]) => negation(value),
  evaluate: (frame, _, [vector]) => frame.booleans(frame.load(without(validRows(frame.nulls), frame.trueRows(vector)))),
  bounds: ([stats]) => statsOf(negated(outcomesOf(stats))),
}

function isDistinct([a, b]: readonly Value[], context: Context): Value {
  const [left, right] = [a, b].map(literalOf)
  if (right !== undefined) return testedAgainst('is distinct from', a, [right], context)
  if (left !== undefined) return testedAgainst('is distinct from', b, [left], context)
  return call(
    'coalesce',
    [compared('!=', a, b, context), compared('!=', isNull(a, context), isNull(b, context), context)],
    BOOLEAN,
  )
}

function isBetween([value, low, high]: readonly Value[], context: Context): Value {
  const ends = [low, high].map(end => literalOf(end) ?? null)
  if (!ends.includes(null) && literalOf(value) === undefined) return testedAgainst('between', value, ends, context)
  return junction('and', [compared('>=', value, low, context), compared('<=', value, high, context)])
}

export const CONDITIONS: Functions = {
  ...Object.fromEntries([...COMPARISONS.keys()].map(operator => [operator, comparison(operator)])),
  'is distinct from': { arity: [2, 2], takesNulls: true, bind: isDistinct },
  'is null': { arity: [1, 1], takesNulls: true, bind: ([value], context) => isNull(value, context) },
  between: { arity: [3, 3], takesNulls: true, bind: isBetween },
  intersects: {
    arity: [5, 5],
    bind: ([value, ...box], context) =>
      testedAgainst(
        'intersects',
        value,
        box.map(bound => literalOf(bound) ?? Number.NaN),
        context,
      ),
  },
  test,
  and: connective('and'),
  or: connective('or'),
  not,
}
