// Binds expressions to a schema: finds their columns and functions, and gives each part its type.

import { InvalidArgumentError } from '../base/errors.js'
import type { BoundConjunct } from '../expr/bind.js'
import { type Call, columnRef, columnsReadBy, type Value } from '../expr/expression.js'
import { placeLiteral } from '../expr/literal.js'
import { COMPARISONS } from '../expr/lower.js'
import { RESERVED_WORDS } from '../expr/parse.js'
import { type Depth, deeper, type Predicate, type Term } from '../expr/predicate.js'
import { placeOf, pointedAt } from '../expr/tokens.js'
import { type DataType, type Field, isNested } from '../schema/field.js'
import { fieldNamed, lookUpPerRow, namesOf } from '../schema/lookup.js'
import { suggestion } from '../schema/nearest-name.js'
import { checkPath, type Path, parsePath, quoteName } from '../schema/path.js'
import type { StoredField } from '../schema/stored-field.js'
import type { ValueOptions } from '../vector/value-options.js'
import { compared, condition, junction, testedAgainst } from './functions/conditions.js'
import { isInterval } from './functions/times.js'
import { FUNCTIONS } from './functions.js'
import type { Context } from './scalar-function.js'
import { type CallTerm, checkParts, MOST_PARTS, MOST_PARTS_IN_ALL, printTerm, termOf } from './terms.js'
import { BOOLEAN, STRING } from './types.js'
import { call, literalValue, nullOf, sizeOf } from './values.js'

/** As much of a table as binding needs. */
export interface Scope extends Context {
  readonly fields: readonly Field[]
  readonly caseSensitive: boolean
  readonly values?: ValueOptions
}

/** They are parsed as calls, but are for `aggregate()` and for SQL to bind. */
export const AGGREGATE_NAMES: ReadonlySet<string> = new Set(['count', 'sum', 'avg', 'min', 'max', 'median'])

/** With text in the place of any binary in it that has no annotation. */
function asText(field: StoredField): StoredField {
  const { type, column, children } = field
  const isText = type.kind === 'binary' && !type.spatial && !column?.width
  return type.kind === 'variant' ? field : { ...field, type: isText ? STRING : type, children: children.map(asText) }
}

function columnOf(path: Path, { fields, caseSensitive, values }: Scope): Value {
  const chain = lookUpPerRow(fields, checkPath(path), caseSensitive, 'used in an expression')
  const field = chain.at(-1) as StoredField
  const { type, children } = values?.binary === 'string' ? asText(field) : field
  const reference = columnRef(namesOf(chain), type)
  return isNested(type) ? { ...reference, children } : reference
}

/** Whether its other operands are compared with its first. */
export const isComparison = ({ name }: CallTerm): boolean => COMPARISONS.has(name) || /^(in|between|i?like)$/.test(name)

/** An unknown column that is compared with a value of the type `subject` is often a literal that is written wrongly. */
export function withAdvice(error: unknown, term: Term, subject: DataType): unknown {
  const isUnknown = error instanceof InvalidArgumentError && error.message.startsWith('there is no column')
  if (!isUnknown || term.op !== 'column') return error
  const name = parsePath(term.column).join('.')
  const advised = (advice: string): Error => new InvalidArgumentError(`there is no column ${name} (${advice})`)
  if (/^\$\d+$/.test(name)) return advised('write a plain number, such as 1000.5')
  if (/^(none|nil|undefined)$/i.test(name)) return advised('to test for null, write IS NULL or IS NOT NULL')
  return placeLiteral(name, subject) ? new InvalidArgumentError(`${error.message} (text takes 'single quotes')`) : error
}

/**
 * The text that stands for a column in a filter such as `'city' = 'Oslo'`, which is sound SQL but false of every row. Templates
 * compare a column's name on purpose, but with another name, or as in `'city' = 'all' OR …` beside a real test.
 */
function quotedNameIn(term: Term, fields: Scope['fields']): Extract<Term, { op: 'literal' }> | undefined {
  if (term.op !== 'call') return undefined
  if (/^(and|or|not)$/.test(term.name)) {
    const found = term.operands.map(operand => quotedNameIn(operand, fields))
    return term.name === 'or' && found.includes(undefined) ? undefined : found.find(Boolean)
  }
  const isName = (one: Term): boolean =>
    one.op === 'literal' && typeof one.value === 'string' && fieldNamed(fields, one.value) !== undefined
  const [first] = term.operands
  if (!isComparison(term) || first?.op !== 'literal' || !isName(first)) return undefined
  const place = placeOf(first)
  const isAmongValues = term.operands.slice(1).every(other => other.op === 'literal' && !isName(other))
  return isAmongValues && place?.tokens.source[place.start] === "'" ? first : undefined
}

/** What other languages call some of the functions. */
const SYNONYMS = new Map([
  ['mean', 'avg'],
  ['average', 'avg'],
  ['ifnull', 'coalesce'],
  ['nvl', 'coalesce'],
  ['includes', 'contains'],
  ['ceiling', 'ceil'],
  ['strlen', 'length'],
])

function noSuchFunction(name: string): InvalidArgumentError {
  if (AGGREGATE_NAMES.has(name))
    return new InvalidArgumentError(`the aggregate ${name} cannot stand here, where each row has a value of its own`)
  const written = [...FUNCTIONS].flatMap(([known, { bind }]) =>
    bind && /^\w+$/.test(known) && !RESERVED_WORDS.has(known.toUpperCase()) && known !== 'case' ? known : [],
  )
  const meant = SYNONYMS.get(name) ?? name
  return new InvalidArgumentError(`there is no function ${name}${suggestion([...written, ...AGGREGATE_NAMES], meant)}`)
}

/** A call of no known function is at fault before any of its operands. */
export function checkFunction(term: CallTerm): void {
  if (term.name !== 'in' && !FUNCTIONS.has(term.name)) throw pointedAt(term, noSuchFunction(term.name))
}

function checkArity({ name, operands: { length } }: CallTerm, [least, most]: readonly [number, number]): void {
  if (length >= least && length <= most) return
  const wanted = least === most ? least : Number.isFinite(most) ? `${least} to ${most}` : `at least ${least}`
  throw new InvalidArgumentError(
    `${name} takes ${wanted} argument${wanted === 1 || wanted === 'at least 1' ? '' : 's'}, not ${length}`,
  )
}

export class Binder {
  readonly #scope: Scope
  /** A term may occur in several places, as the subject of a CASE does. */
  readonly #bound = new Map<Term, Value>()
  #parts = 0

  constructor(scope: Scope) {
    this.#scope = scope
  }

  value(term: Term): Value {
    const value = this.#value(term, this.#scope.limits)
    this.#parts += sizeOf(value)
    checkParts(this.#parts, MOST_PARTS_IN_ALL)
    return value
  }

  /** `name` is what takes it, for messages. */
  condition(term: Term, name: string): Value {
    try {
      const value = condition(name, this.value(term))
      const text = quotedNameIn(term, this.#scope.fields)
      if (!text) return value
      throw pointedAt(text, new InvalidArgumentError(`this is text; the column is ${quoteName(text.value as string)}`))
    } catch (error) {
      throw pointedAt(term, error)
    }
  }

  #value(term: Term, depth: Depth, takesInterval = false): Value {
    try {
      const value = this.#bound.get(term) ?? this.#bind(term, depth)
      if (isInterval(value) && !takesInterval)
        throw new InvalidArgumentError('an INTERVAL can only be added to a date or a timestamp, or taken from one')
      this.#bound.set(term, value)
      return value
    } catch (error) {
      throw pointedAt(term, error)
    }
  }

  #bind(term: Term, outer: Depth): Value {
    if (term.op !== 'call') return term.op === 'column' ? columnOf(term.column, this.#scope) : literalValue(term.value)
    const depth = deeper(outer)
    const { name, operands } = term
    if (name === 'in' && operands.length > 0) return this.#list(term, depth)
    const entry = FUNCTIONS.get(name)
    if (!entry?.bind || !entry.arity) throw noSuchFunction(name)
    checkArity(term, entry.arity)
    checkParts(operands.length, MOST_PARTS)
    const args = operands.map((operand, i) =>
      isComparison(term) && i > 0
        ? this.#compared(operand, this.#value(operands[0], depth), depth)
        : this.#value(operand, depth, name === '+' || name === '-'),
    )
    const hasNull = !entry.takesNulls && args.some(({ type }) => type.kind === 'null')
    return hasNull ? nullOf() : entry.bind(args, this.#scope)
  }

  /** An operand that `subject` is compared with. */
  #compared(term: Term, subject: Value, depth: Depth): Value {
    try {
      if (term.op === 'column') columnOf(term.column, this.#scope)
    } catch (error) {
      throw pointedAt(term, withAdvice(error, term, subject.type))
    }
    return this.#value(term, depth)
  }

  /** The literals are not bound one by one, since there may be millions. */
  #list({ operands: [first, ...items] }: CallTerm, depth: Depth): Value {
    const subject = this.#value(first, depth)
    const literals = items.flatMap(item => (item.op === 'literal' && item.value !== null ? [item.value] : []))
    const others = items.filter(item => item.op !== 'literal' || item.value === null)
    checkParts(others.length, MOST_PARTS)
    const equalities = others.map(item => compared('=', subject, this.#compared(item, subject, depth), this.#scope))
    if (literals.length === 0 && others.length > 0) return junction('or', equalities)
    return junction('or', [testedAgainst('in', subject, literals, this.#scope), ...equalities])
  }
}

export function bindConjunct(predicate: Predicate, scope: Scope): BoundConjunct {
  const term = termOf(predicate, scope.limits)
  const value = new Binder(scope).condition(term, 'a filter')
  const bound: Call = value.op === 'call' ? value : call('and', [value], BOOLEAN)
  return { shown: printTerm(term), condition: bound, columns: columnsReadBy(value) }
}
