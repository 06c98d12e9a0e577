// Numbers: exact where their types are, and an error where a result does not fit.

import { EvaluationError, InvalidArgumentError } from '../../base/errors.js'
import type { Call, Value } from '../../expr/expression.js'
import { type DataType, isSameType } from '../../schema/field.js'
import { scaleOf } from '../../schema/promotion.js'
import type { Vector } from '../../vector/vector.js'
import type { Address } from '../../wasm/kernels.js'
import type { Frame } from '../frame.js'
import { always, type Functions, type ScalarFunction } from '../scalar-function.js'
import {
  BIGINT,
  commonType,
  DOUBLE,
  decimal,
  decimalFor,
  FLOAT,
  isInstant,
  isInteger,
  isNumeric,
  isWideInteger,
  nameOfType,
  WIDE_INTEGER,
  wholeDigitsOf,
} from '../types.js'
import { call, checked, constantOf, integerConstant, wholeLiteral } from '../values.js'
import { cast, type Rounding, rescaled, showExact, tenTo } from './casts.js'
import { shiftedTime } from './times.js'

type Operator = '+' | '-' | '*' | '%'

const number = (name: string, value: Value): Value => checked(name, 'numbers', isNumeric, value)

const integerFor = (operands: readonly Value[]): DataType =>
  operands.some(({ type }) => isWideInteger(type)) ? WIDE_INTEGER : BIGINT

/** FLOAT16 has no arithmetic of its own. */
const floatFor = (type: DataType): DataType => (isSameType(type, DOUBLE) ? DOUBLE : FLOAT)

/** A product's scale is the sum of two, so without a bound it could grow with each level. */
const MOST_SCALE = 1000

function arithmetic(operator: Operator, ...given: Value[]): Value {
  const operands = given.map(operand => number(operator, operand))
  const common = commonType(operands, `be operands of ${operator}`)
  if (common.kind === 'float')
    return call(
      operator,
      operands.map(operand => cast(operand, floatFor(common))),
      floatFor(common),
    )
  if (operands.every(({ type }) => isInteger(type))) return call(operator, operands, integerFor(operands))

  const [wholes, scales] = [operands.map(wholeDigitsOf), operands.map(({ type }) => Math.max(scaleOf(type), 0))]
  const scale = operator === '*' ? scales[0] + scales[1] : Math.max(...scales)
  if (scale > MOST_SCALE) throw new InvalidArgumentError(`the result would have ${scale} digits after its point`)
  const whole = operator === '*' ? wholes[0] + wholes[1] : Math.max(...wholes) + (operator === '%' ? 0 : 1)
  const aligned = operands.map((operand, i) => {
    const own = operator === '*' ? scales[i] : scale
    return scaleOf(operand.type) === own ? operand : cast(operand, decimalFor(wholes[i] + own, own, operands))
  })
  return call(operator, aligned, decimalFor(whole + scale, scale, operands))
}

const RULES: Record<Operator, (a: bigint, b: bigint) => bigint> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '%': (a, b) => a % b,
}

function evaluateOperator(frame: Frame, { fn, args, type }: Call, vectors: readonly Vector[]): Vector {
  const { kernels } = frame
  if (type.kind === 'float') {
    const [a, b] = vectors.map(vector => frame.doubles(vector, type))
    const target = frame.room(8)
    kernels.combineDoubles(fn.charCodeAt(0), a, b, target, frame.length)
    return frame.floats(target, type)
  }
  const [a, b] = vectors.map((vector, i) => frame.operand(vector, args[i].type))
  const shown = (row: number): string =>
    [a, b].map((side, i) => showExact(frame.integerAt(side, row), args[i].type)).join(` ${fn} `)
  function kernel(target: Address, row: number): number {
    if (fn === '*') return kernels.multiplyIntegers(a.address, a.width, b.address, b.width, target, row)
    if (fn === '%') return kernels.remainderIntegers(a.address, a.width, b.address, b.width, target, row)
    return kernels.addIntegers(a.address, a.width, b.address, b.width, fn === '-', target, row)
  }
  function rule(row: number): bigint {
    const right = frame.integerAt(b, row)
    if (fn === '%' && right === 0n)
      throw new EvaluationError(`${shown(row)} is a division by zero; nullif(divisor, 0) gives null instead`)
    return RULES[fn as Operator](frame.integerAt(a, row), right)
  }
  return frame.exactly(type, [a, b], kernel, rule, row => `${shown(row)} overflows the range of ${nameOfType(type)}`)
}

function signed(operator: '+' | '-', value: Value): Value {
  const { type } = number(operator, value)
  if (operator === '+') return value
  // Subtracting from zero would not give -0.
  if (type.kind === 'float') return arithmetic('*', value, constantOf(-1, floatFor(type)))
  return call('-', [integerConstant(0n), value], isInteger(type) ? integerFor([value]) : type)
}

const additive = (operator: '+' | '-'): ScalarFunction => ({
  arity: [1, 2],
  bind([a, b]) {
    if (!b) return signed(operator, a)
    return isInstant(a.type) || isInstant(b.type) ? shiftedTime(operator, a, b) : arithmetic(operator, a, b)
  },
  evaluate: evaluateOperator,
  keepsOrder: always,
})

/** In the order of the ways of `mapDoubles`. */
const DOUBLE_MAPS = ['abs', 'floor', 'ceil', 'round', 'roundWhole']

function evaluateMap(
  frame: Frame,
  { fn, type, digits = 0 }: Call & { digits?: number },
  [vector]: readonly Vector[],
): Vector {
  const target = frame.room(8)
  const way = DOUBLE_MAPS.indexOf(digits < 0 ? 'roundWhole' : fn)
  frame.kernels.mapDoubles(way, frame.doubles(vector, type), Number(`1e${Math.abs(digits)}`), target, frame.length)
  return frame.floats(target, type)
}

const abs: ScalarFunction = {
  arity: [1, 1],
  bind([value]) {
    const { type } = number('abs', value)
    if (type.kind === 'integer' && !type.signed) return value
    return call('abs', [value], type.kind === 'integer' ? BIGINT : type.kind === 'float' ? floatFor(type) : type)
  },
  evaluate(frame, node, vectors) {
    const { args, type } = node
    if (type.kind === 'float') return evaluateMap(frame, node, vectors)
    const a = frame.integers(vectors[0], args[0].type)
    return frame.exactly(
      type,
      [a],
      (target, row) => frame.kernels.absIntegers(a.address, a.width, target, row),
      row => (frame.integerAt(a, row) < 0n ? -frame.integerAt(a, row) : frame.integerAt(a, row)),
      row => `abs(${showExact(frame.integerAt(a, row), type)}) overflows the range of ${nameOfType(type)}`,
    )
  },
}

function roundedExactly(value: Value, digits: number, rounding: Rounding): Value {
  const { type } = value
  const scale = scaleOf(type)
  if (digits >= scale) return value
  const whole = wholeDigitsOf(value) + 1
  const kept = Math.max(digits, -whole)
  const result = isInteger(type)
    ? integerFor([value])
    : decimalFor(whole + Math.max(kept, 0), Math.max(kept, 0), [value])
  const cut = rescaled(value, kept < 0 ? decimal(whole + kept, 0) : result, 1n, tenTo(scale - kept), rounding)
  return kept < 0 ? rescaled(cut, result, tenTo(-kept), 1n, rounding) : cut
}

const rounder = (name: string, rounding: Rounding): ScalarFunction<{ digits: number }> => ({
  arity: [1, rounding === 'nearest' ? 2 : 1],
  bind([value, given]) {
    const { type } = number(name, value)
    const digits = given ? wholeLiteral('the digits to round to', given) : 0
    return type.kind === 'float'
      ? call(name, [value], floatFor(type), { digits })
      : roundedExactly(value, digits, rounding)
  },
  evaluate: evaluateMap,
  keepsOrder: always,
})

export const ARITHMETIC: Functions = {
  '+': additive('+'),
  '-': additive('-'),
  '*': { arity: [2, 2], bind: args => arithmetic('*', ...args), evaluate: evaluateOperator, keepsOrder: always },
  '%': { arity: [2, 2], bind: args => arithmetic('%', ...args), evaluate: evaluateOperator },
  '/': {
    arity: [2, 2],
    bind: args =>
      call(
        '/',
        args.map(arg => cast(number('/', arg), DOUBLE)),
        DOUBLE,
      ),
    evaluate: evaluateOperator,
    keepsOrder: ([, { min = 0n, max = 0n }]) => (min as bigint) > 0n || (max as bigint) < 0n,
  },
  abs,
  round: rounder('round', 'nearest'),
  floor: rounder('floor', 'floor'),
  ceil: rounder('ceil', 'ceil'),
}
