// Dates and timestamps, in UTC or as their wall clock shows them.

import { EvaluationError, InvalidArgumentError } from '../../base/errors.js'
import type { Call, Value } from '../../expr/expression.js'
import { floorDivide, integerOfKey, type Key } from '../../expr/keys.js'
import { printOperand } from '../../expr/print.js'
import type { DataType } from '../../schema/field.js'
import { ticksPerDay } from '../../schema/promotion.js'
import { civilFromDays, SECONDS_PER_DAY } from '../../time/calendar.js'
import { always, type Functions, type ScalarFunction } from '../scalar-function.js'
import { BIGINT, DATE, describeValue, isInstant, isInteger, nameOfType, rangeOf, WIDE_INTEGER } from '../types.js'
import { call, checked, constantOf, integerConstant, literalOf, misfit } from '../values.js'
import { cast } from './casts.js'

/** In the order of the parts of `kernels/compute/times.ts`. */
const PARTS = ['year', 'month', 'day', 'hour', 'minute'] as const
type Part = (typeof PARTS)[number]

const DAY = BigInt(SECONDS_PER_DAY)
const SECONDS_IN = new Map(Object.entries({ week: 7n * DAY, day: DAY, hour: 3600n, minute: 60n, second: 1n }))

/** An INT96 is a word of nanoseconds, and then one of seconds. Parts go by the second. */
const secondsOffset = ({ kind }: DataType): number => (kind === 'int96' ? 8 : 0)

/** Those of a day, or of a smaller part. A date has none of those. */
function ticksIn(part: Part, type: DataType): bigint {
  return ((type.kind === 'int96' ? DAY : (ticksPerDay(type) as bigint)) * (SECONDS_IN.get(part) ?? DAY)) / DAY
}

const singular = (word: unknown): string => String(word).toLowerCase().replace(/s$/, '')

function partNamed(given: Value): Part {
  const word = literalOf(given)
  const part = PARTS.find(name => name === singular(word))
  if (part) return part
  const found = word === undefined ? 'an expression' : printOperand(word)
  throw new InvalidArgumentError(`the part of a date must be one of ${PARTS.join(', ')}, not ${found}`)
}

function instant(name: string, value: Value): Value {
  const text = literalOf(value)
  if (typeof text === 'string') return constantOf(text, { kind: 'timestamp', unit: 'MICROS', utc: false })
  return checked(name, 'a date or a timestamp', isInstant, value)
}

function partOf(part: Part, given: Value): Value {
  const isOfClock = PARTS.indexOf(part) > PARTS.indexOf('day')
  const value = isOfClock && given.type.kind === 'time' ? given : instant(part, given)
  const lacksClock = isOfClock && value.type.kind === 'date'
  return call(part, [lacksClock ? cast(value, { kind: 'timestamp', unit: 'MILLIS', utc: false }) : value], BIGINT)
}

/** Which year, month, day or hour a key lies in. */
function periodOf(part: Part, key: Key, type: DataType): bigint | number {
  const whole = floorDivide(integerOfKey(key, type) >> BigInt(8 * secondsOffset(type)), ticksIn(part, type))
  const { year, month } = civilFromDays(Number(whole))
  return part === 'year' ? year : part === 'month' ? 12 * year + month : whole
}

const datePart = (part: Part, position: number): ScalarFunction => ({
  arity: [1, 1],
  bind: ([value]) => partOf(part, value),
  evaluate(frame, { args: [{ type }] }, [vector]) {
    const { address, width } = frame.integers(vector, type)
    const target = frame.room(8)
    frame.kernels.dateParts(address + secondsOffset(type), width, position, ticksIn(part, type), target, frame.length)
    return frame.fixed(target, BIGINT)
  },
  // A month rises within a year, a day within a month, and so on.
  keepsOrder: ([{ min, max }], { args: [{ type }] }) =>
    position === 0 ||
    periodOf(PARTS[position - 1], min as Key, type) === periodOf(PARTS[position - 1], max as Key, type),
})

const dateTrunc: ScalarFunction<{ part: Part }> = {
  arity: [2, 2],
  bind([name, given]) {
    const [part, value] = [partNamed(name), instant('date_trunc', given)]
    return ticksIn(part, value.type) === 0n ? value : call('date_trunc', [value], value.type, { part })
  },
  evaluate(frame, { type, part }, [vector]) {
    const { address, width } = frame.integers(vector, type)
    const offset = secondsOffset(type)
    const target = offset ? frame.zeros(width) : frame.room(width)
    const [least] = rangeOf(type.kind === 'date' ? DATE : BIGINT)
    const { kernels, validity, length } = frame
    const done = kernels.truncateTimes(
      address + offset,
      width,
      PARTS.indexOf(part),
      ticksIn(part, type),
      least,
      validity,
      target + offset,
      length,
    )
    if (done < length)
      throw new EvaluationError(`the start of a ${part} lies before the range of its ${nameOfType(type)}`)
    if (type.kind === 'date') kernels.lowHalves(target, length)
    return frame.fixed(target, type)
  },
  keepsOrder: always,
}

type Interval = Call & { readonly seconds: number }

/** It is never evaluated: the `+` or `-` that takes it makes ticks of it. */
function interval([given, unit]: readonly Value[]): Value {
  const text = literalOf(given)
  const [, digits, word] = (typeof text === 'string' && /^([+-]?\d{1,18}) *([a-z]*)$/i.exec(text.trim())) || []
  const seconds = SECONDS_IN.get(singular(unit ? literalOf(unit) : word))
  if (!seconds)
    throw new InvalidArgumentError(`an INTERVAL is a whole number of one of ${[...SECONDS_IN.keys()].join(', ')}`)
  const count = digits ? integerConstant(BigInt(digits)) : checked('INTERVAL', 'a whole number', isInteger, given)
  return call('interval', [count], { kind: 'interval' }, { seconds: Number(seconds) })
}

export const isInterval = (value: Value): value is Interval => value.op === 'call' && value.fn === 'interval'

/** `a + b` or `a - b`, where one is a date or a timestamp. */
export function shiftedTime(operator: '+' | '-', a: Value, b: Value): Value {
  if (operator === '+' && !isInstant(a.type)) return shiftedTime(operator, b, a)
  const { type } = a
  if (type.kind === 'date' && isInteger(b.type)) return call(operator, [a, b], type)
  if (type.kind === 'date' && b.type.kind === 'date' && operator === '-') return call(operator, [a, b], BIGINT)
  if (!isInterval(b) || !isInstant(type))
    throw misfit(`${describeValue(a)} ${operator}`, isInstant(type) ? 'an INTERVAL' : 'a number', b)
  const ticks = ((ticksIn('day', type) << BigInt(8 * secondsOffset(type))) * BigInt(b.seconds)) / DAY
  if (ticks === 0n)
    throw new InvalidArgumentError(`${describeValue(a)} moves by whole days; cast it to TIMESTAMP first`)
  const shift =
    ticks === 1n
      ? b.args[0]
      : call('*', [b.args[0], integerConstant(ticks)], type.kind === 'int96' ? WIDE_INTEGER : BIGINT)
  return call(operator, [a, shift], type)
}

export const TIMES: Functions = {
  ...Object.fromEntries(PARTS.map((part, position) => [part, datePart(part, position)])),
  extract: { arity: [2, 2], bind: ([part, value]) => partOf(partNamed(part), value) },
  date_trunc: dateTrunc,
  interval: { arity: [1, 2], bind: interval },
}
