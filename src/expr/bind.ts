// Binds a predicate to a schema: finds its columns, reads its literals, and pushes NOT down to the tests.

import { invalidArgument } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { Limits } from '../base/limits.js'
import { type DataType, describeType, type Field, spatialOf } from '../schema/field.js'
import { lookUpPerRow, namesOf } from '../schema/lookup.js'
import { checkPath, formatPath, type Path } from '../schema/path.js'
import { boxQueryOf } from './bind-box.js'
import { type Call, type ColumnRef, type Condition, columnRef, combine, type KeyTest } from './expression.js'
import {
  AFTER_ALL,
  BEFORE_ALL,
  complement,
  isBefore,
  type KeySet,
  keyListOf,
  keySetOf,
  overlap,
  type Placement,
} from './key-set.js'
import { bytesOfKey, type Key, type KeyKind, keyKindOf } from './keys.js'
import { keyOfText, placeLiteral, placePrefix, typeOfLiteral } from './literal.js'
import { type ColumnPredicate, type Depth, deeper, isComputed, not, type Operand, type Predicate } from './predicate.js'
import { printOperand } from './print.js'
import { pointing } from './tokens.js'

export type FindColumn = (path: Path, purpose: string) => ColumnRef

export function columnFinder(fields: readonly Field[], caseSensitive: boolean): FindColumn {
  return (path, purpose) => {
    const chain = lookUpPerRow(fields, checkPath(path), caseSensitive, purpose)
    return columnRef(namesOf(chain), chain[chain.length - 1].type)
  }
}

export const describeColumn = ({ names, type }: ColumnRef): string => `${formatPath(names)} (${describeType(type)})`

export type Bound = Condition | boolean

const nullTest = (column: ColumnRef, negated: boolean): Bound => ({ op: 'null', column, negated })

function misfit(value: Operand, column: ColumnRef): InvalidArgumentError {
  const { kind } = column.type
  if (!keyKindOf(column.type))
    return new InvalidArgumentError(`${describeColumn(column)} cannot be compared, only tested for null`)
  const form = {
    date: "'2024-01-31'",
    time: "'13:45:00'",
    timestamp: "'2024-01-31T13:45:00Z'",
    int96: "'2024-01-31T13:45:00Z'",
  }
  const advice = kind in form ? `, which takes the form ${form[kind as keyof typeof form]}` : ''
  return new InvalidArgumentError(
    `${printOperand(value)} cannot be read as a value of ${describeColumn(column)}${advice}`,
  )
}

function place(value: Operand, column: ColumnRef): Placement {
  const placement = placeLiteral(value, column.type)
  if (!placement) throw misfit(value, column)
  const isAmongIntegers =
    column.type.kind === 'integer' && column.type.bits === 64 && typeof placement.from === 'bigint'
  if (isAmongIntegers && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw new InvalidArgumentError(
      `the number ${value} may have lost digits: compare ${describeColumn(column)} with a bigint or text`,
    )
  }
  return placement
}

function keyTest(column: ColumnRef, set: KeySet, negated: boolean, origin?: Partial<KeyTest>): Bound {
  const keys = negated ? complement(set) : set
  if (keys.bounds.length > 0) return { ...origin, op: 'keys', column, keys }
  return keys.startsInside && nullTest(column, true)
}

const kindOf = ({ type }: ColumnRef): KeyKind => keyKindOf(type) as KeyKind

function listTest(column: ColumnRef, values: readonly Operand[], negated: boolean): Bound {
  if (values.length === 0) return negated
  function keyOf(value: Operand): Key | undefined {
    if (value === null) return undefined
    const { from, to } = place(value, column)
    return typeof from !== 'number' && from !== to ? from : undefined
  }
  const set = keyListOf(values, keyOf, kindOf(column))
  return !(negated && values.includes(null)) && keyTest(column, set, negated, { listLength: values.length })
}

function orderTest(column: ColumnRef, op: 'lt' | 'ltEq' | 'gt' | 'gtEq', value: Operand, negated: boolean): Bound {
  if (value === null) return false
  const { from, to } = place(value, column)
  const below = { from: BEFORE_ALL, to: op === 'lt' || op === 'gtEq' ? from : to }
  return keyTest(column, keySetOf(below, kindOf(column)), negated !== (op === 'gt' || op === 'gtEq'))
}

/** In a bound pattern, `%` and `_` are these bytes, which UTF-8 lacks. Any character can then be matched as it is. */
export const [ANY_TEXT, ANY_CHARACTER] = ['\xff', '\xfe']

/** `pattern` is the key of a text, with those wildcards. */
export function likeTest(column: ColumnRef, pattern: string, negated: boolean): Bound {
  const wildcard = pattern.search(/[\xfe\xff]/)
  if (wildcard < 0) return keyTest(column, keyListOf([pattern], String, 'bytes'), negated, { listLength: 1 })
  const interval = wildcard > 0 ? placePrefix(pattern.slice(0, wildcard)) : { from: BEFORE_ALL, to: AFTER_ALL }
  const prefixTest = keyTest(column, keySetOf(interval, 'bytes'), negated, { isPrefix: true })
  if (/^\xff*$/.test(pattern.slice(wildcard))) return prefixTest
  const test: Bound = { op: 'like', column, negated, pattern }
  // The prefix adds nothing to the pattern, except that statistics can judge it.
  return wildcard === 0 ? test : combine(negated ? 'or' : 'and', [prefixTest, test])
}

function patternTest(column: ColumnRef, op: 'like' | 'startsWith', text: string | null, negated: boolean): Bound {
  if (!['string', 'json', 'binary'].includes(column.type.kind)) {
    throw new InvalidArgumentError(`${op === 'like' ? 'LIKE' : op} takes text or binary, not ${describeColumn(column)}`)
  }
  if (text === null) return false
  const pattern = typeof text === 'string' ? keyOfText(text) : undefined
  if (pattern === undefined) throw misfit(text, column)
  const bound = op === 'like' ? pattern.replaceAll('%', ANY_TEXT).replaceAll('_', ANY_CHARACTER) : pattern + ANY_TEXT
  return likeTest(column, bound, negated)
}

type BindingLimits = Pick<Limits, 'filterDepth' | 'schemaDepth' | 'rowValues'>

function boxTest(column: ColumnRef, box: unknown, negated: boolean, { schemaDepth, rowValues }: BindingLimits): Bound {
  const spatial = spatialOf(column.type)
  if (!spatial)
    throw new InvalidArgumentError(`intersects takes a geometry or geography, not ${describeColumn(column)}`)
  return { op: 'box', column, negated, ...boxQueryOf(box, spatial.edges), limits: { schemaDepth, rowValues } }
}

function bindTest(predicate: ColumnPredicate, column: ColumnRef, negated: boolean, limits: BindingLimits): Bound {
  // A column of the null type takes any literal, since it equals none.
  const isAlwaysNull = column.type.kind === 'null'
  if (predicate.op === 'isNull') return nullTest(column, negated)
  if (predicate.op === 'isDistinctFrom') {
    if (predicate.value === null) return nullTest(column, !negated)
    if (isAlwaysNull) return !negated
    return combine('or', [listTest(column, [predicate.value], !negated), !negated && nullTest(column, false)])
  }
  if (isAlwaysNull) return negated && predicate.op === 'isIn' && predicate.values.length === 0
  switch (predicate.op) {
    case 'eq':
    case 'notEq':
      return listTest(column, [predicate.value], negated !== (predicate.op === 'notEq'))
    case 'isIn':
      if (!Array.isArray(predicate.values))
        throw invalidArgument('the values of an IN list', 'an array', predicate.values)
      return listTest(column, predicate.values, negated)
    case 'between': {
      const { low, high } = predicate
      if (low !== null && high !== null)
        return keyTest(
          column,
          keySetOf({ from: place(low, column).from, to: place(high, column).to }, kindOf(column)),
          negated,
        )
      return combine(negated ? 'or' : 'and', [
        orderTest(column, 'gtEq', low, negated),
        orderTest(column, 'ltEq', high, negated),
      ])
    }
    case 'like':
    case 'startsWith':
      return patternTest(column, predicate.op, predicate.text, negated)
    case 'intersects':
      return boxTest(column, predicate.box, negated, limits)
    default:
      return orderTest(column, predicate.op, predicate.value, negated)
  }
}

const COLUMN_OPS = new Set(
  'eq notEq lt ltEq gt gtEq isDistinctFrom between isIn isNull startsWith like intersects'.split(' '),
)

export interface Binding {
  readonly find: FindColumn
  readonly limits: BindingLimits
  /** For a column that folders' names give, its key in each file. */
  partitionValues?(name: string): readonly (string | null)[] | undefined
  /** Whether whoever wrote the predicate may not see every folder, so that no message may name one. */
  readonly hidesFolders?: boolean
}

function literalsOf(predicate: ColumnPredicate): readonly Operand[] {
  if (predicate.op === 'between') return [predicate.low, predicate.high]
  if (predicate.op === 'isIn') return Array.isArray(predicate.values) ? predicate.values : []
  return 'value' in predicate ? [predicate.value] : []
}

/**
 * A folder's name has no type, so a text partition key compares as the literal's, if all its values read as that.
 * The test becomes a list of the texts that pass.
 */
export function bindColumn(predicate: ColumnPredicate, negated: boolean, binding: Binding): Bound {
  const column = pointing(predicate, () => binding.find(predicate.column, 'filtered'))
  const texts = column.type.kind === 'string' && column.names.length === 1 && binding.partitionValues?.(column.names[0])
  const literal = texts ? literalsOf(predicate).find(typeOfLiteral) : undefined
  if (!texts || literal === undefined) return bindTest(predicate, column, negated, binding.limits)

  const type = typeOfLiteral(literal) as DataType
  const values = Array.from(new Set(texts.filter(text => text !== null)), key => {
    const text = new TextDecoder().decode(bytesOfKey(key))
    const { from = 0, to = 0 } = placeLiteral(text, type) ?? {}
    if (typeof from !== 'number' && isBefore(from, to)) return { text, key: from }
    const reason = `${describeColumn(column)} cannot be compared with ${printOperand(literal)}`
    const found = binding.hidesFolders ? 'other text' : `the value ${printOperand(text)}`
    throw new InvalidArgumentError(`${reason}, since one of its folders has ${found}`)
  })
  function onTexts(bound: Bound): Bound {
    if (typeof bound === 'boolean') return bound
    if ('operands' in bound) return combine(bound.op, bound.operands.map(onTexts))
    if (bound.op !== 'keys') return { ...bound, column }
    const passing = values.filter(({ key }) => overlap(bound.keys, key, key) === 'all').map(({ text }) => text)
    return listTest(column, passing, false)
  }
  return onTexts(bindTest(predicate, { ...column, type }, negated, binding.limits))
}

function bind(predicate: Predicate, binding: Binding, negated: boolean, depth: Depth): Bound {
  if (predicate?.op === 'not') return bind(predicate.operand, binding, !negated, deeper(depth))
  if (predicate?.op === 'constant' && [true, false, null].includes(predicate.value)) return predicate.value === !negated
  if (COLUMN_OPS.has(predicate?.op) && 'column' in predicate) return bindColumn(predicate, negated, binding)
  if ((predicate?.op !== 'and' && predicate?.op !== 'or') || !Array.isArray(predicate.operands)) {
    throw invalidArgument('a filter', 'SQL text, or a predicate made by eq, and, or the like', predicate)
  }
  const operands = predicate.operands.map(operand => bind(operand, binding, negated, deeper(depth)))
  return combine((predicate.op === 'and') !== negated ? 'and' : 'or', operands)
}

/** The predicates that must all hold for this one to. Each can be run as a stage of its own. */
function split(predicate: Predicate, depth: Depth): Predicate[] {
  const inner = predicate?.op === 'not' ? predicate.operand : undefined
  const parts = predicate?.op === 'and' ? predicate.operands : inner?.op === 'or' && inner.operands?.map(not)
  return Array.isArray(parts) ? parts.flatMap(part => split(part, deeper(depth))) : [predicate]
}

/** A conjunct, which may have come down to a constant, and the columns that it named before it did. */
export interface BoundConjunct {
  readonly shown: Predicate | string
  readonly condition: Condition | Call | boolean
  readonly columns: readonly ColumnRef[]
}

/** `bindComputed` takes the conjuncts that are more than tests. */
export function bindFilter(
  predicates: readonly Predicate[],
  binding: Binding,
  bindComputed: (predicate: Predicate) => BoundConjunct,
): BoundConjunct[] {
  const { find, limits } = binding
  return predicates
    .flatMap(predicate => split(predicate, limits))
    .map(part => {
      if (isComputed(part, limits)) return bindComputed(part)
      const columns: ColumnRef[] = []
      const findAndNote: FindColumn = (...wanted) => columns[columns.push(find(...wanted)) - 1]
      const condition = bind(part, { ...binding, find: findAndNote }, false, limits)
      return { shown: part, condition, columns }
    })
}
