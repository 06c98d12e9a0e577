// What the names in a statement mean: a column of its table, or else an item of its SELECT.

import { InvalidArgumentError } from '../base/errors.js'
import { Binder, isComparison, type Scope, withAdvice } from '../compute/bind.js'
import { callTerm, checkParts, extentOf, literalTerm, MOST_PARTS_IN_ALL, rewritten } from '../compute/terms.js'
import type { Term } from '../expr/predicate.js'
import { placedAt, placeOf, pointedAt } from '../expr/tokens.js'
import { toJsonSafe } from '../scan/stored/format.js'
import type { DataType } from '../schema/field.js'
import { lookUpPerRow, namesOf, noSuchColumn } from '../schema/lookup.js'
import { formatPath, parsePath } from '../schema/path.js'
import { isTimestamp } from '../time/timestamp.js'
import { checkItemCount, type SelectItem, wholeNumberOf } from './statement.js'

export interface Output {
  readonly name: string
  readonly term: Term
}

export const columnTerm = (...names: string[]): Term => ({ op: 'column', column: names })

/** The name, or with a number after it if it is taken. */
export function freshName(name: string, taken: Map<string, number>): string {
  let fresh = name
  while (taken.has(fresh)) {
    fresh = `${name}_${(taken.get(name) as number) + 1}`
    taken.set(name, (taken.get(name) as number) + 1)
  }
  taken.set(fresh, 0)
  return fresh
}

/** Numbers terms, so that two which are written alike get the same number. */
export class Identities {
  readonly #byTerm = new Map<Term, number>()
  readonly #bySpelling = new Map<string, number>()

  of(term: Term): number {
    let id = this.#byTerm.get(term)
    if (id !== undefined) return id
    const spelling = JSON.stringify(this.#partsOf(term))
    id = this.#bySpelling.get(spelling) ?? this.#bySpelling.size
    this.#bySpelling.set(spelling, id)
    this.#byTerm.set(term, id)
    return id
  }

  #partsOf(term: Term): unknown[] {
    if (term.op === 'call') return [term.name, term.operands.map(operand => this.of(operand))]
    if (term.op === 'column') return [term.column]
    const { value } = term
    return [typeof value, toJsonSafe(value), isTimestamp(value) && value.isUtc]
  }
}

export class Names {
  /** What is selected. Its columns go by their exact names. */
  readonly outputs: Output[] = []
  readonly #scope: Scope
  readonly #qualifiers: readonly string[]
  readonly #columns: ReadonlySet<string>
  /** By their names, and by those in small letters. */
  readonly #byName = new Map<string, Term>()
  /** The parts of the items that have been put in the place of their names and positions. */
  #repeated = 0

  /** A column may have one of the `qualifiers` before it. */
  constructor(scope: Scope, items: readonly SelectItem[], qualifiers: readonly string[]) {
    this.#scope = scope
    this.#qualifiers = qualifiers.map(name => name.toLowerCase())
    this.#columns = new Set(scope.fields.map(({ name }) => this.#folded(name)))
    const taken = new Map<string, number>()
    const add = (given: string, term: Term): void => {
      const name = freshName(given, taken)
      checkItemCount(this.outputs.push({ name, term }) - scope.fields.length)
      this.#byName.set(name, term)
      if (!this.#byName.has(this.#folded(name))) this.#byName.set(this.#folded(name), term)
    }
    for (const { term: given, alias, text } of items) {
      const term = given && this.resolve(given)
      if (!term) for (const { name } of scope.fields) add(name, columnTerm(name))
      else
        add(
          alias ?? (term.op === 'column' && given.op === 'column' ? (parsePath(term.column).at(-1) as string) : text),
          term,
        )
    }
  }

  /** Columns come before the items of the SELECT. No name is left that the table lacks. */
  resolve(root: Term): Term {
    // What each column is compared with, for the advice if it is unknown.
    const subjects = new Map<Term, Term>()
    const meaning = (term: Term): Term | undefined => {
      if (term.op === 'call' && isComparison(term))
        for (const other of term.operands.slice(1)) if (other.op === 'column') subjects.set(other, term.operands[0])
      return term.op === 'column' ? this.#meaningOf(term, subjects.get(term)) : undefined
    }
    return rewritten(root, meaning, this.#scope.limits)
  }

  /** The item that a term is the bare name of. */
  outputNamed(term: Term): Term | undefined {
    const [name, inner] = term.op === 'column' ? parsePath(term.column) : []
    if (name === undefined || inner !== undefined) return undefined
    const item = this.#byName.get(name) ?? this.#byName.get(this.#folded(name))
    return item && this.#again(item, term)
  }

  /** The item that a term is the position of. A parameter is a value, and so never a position. */
  outputAt(term: Term): Term | undefined {
    const position = term.op === 'literal' && typeof term.value === 'object' ? wholeNumberOf(term) : undefined
    if (position === undefined) return undefined
    const output = this.outputs[position - 1]
    if (output) return this.#again(output.term, term)
    throw pointedAt(
      term,
      new InvalidArgumentError(`there is no item ${position}: the SELECT has ${this.outputs.length}`),
    )
  }

  /** A column of `*` has no place in the text, so it takes that of its `mention`. */
  #again(item: Term, mention: Term): Term {
    const { calls, leaves } = extentOf(item, this.#scope.limits)
    this.#repeated += calls + leaves
    checkParts(this.#repeated, MOST_PARTS_IN_ALL)
    return placeOf(item) ? item : placedAt({ ...item }, placeOf(mention))
  }

  #folded(name: string): string {
    return this.#scope.caseSensitive ? name : name.toLowerCase()
  }

  #meaningOf(term: Extract<Term, { op: 'column' }>, subject: Term | undefined): Term {
    const { fields, caseSensitive } = this.#scope
    const [first, ...rest] = parsePath(term.column)
    const isColumn = this.#columns.has(this.#folded(first))
    const output = !isColumn && this.outputNamed(columnTerm(first))
    if (output) return rest.reduce((struct, name) => callTerm('.', struct, literalTerm(name)), output)
    const isQualified = !isColumn && rest.length > 0 && this.#qualifiers.includes(first.toLowerCase())
    const place = placeOf(term)
    try {
      if (!isColumn && rest.length === 0) throw this.#noSuchName(first)
      const column = columnTerm(
        ...namesOf(
          lookUpPerRow(fields, isQualified ? formatPath(rest) : term.column, caseSensitive, 'used in an expression'),
        ),
      )
      return placedAt(column, place)
    } catch (error) {
      throw pointedAt(term, subject ? withAdvice(error, term, this.#typeOf(subject)) : error)
    }
  }

  /** The nearest name may be an item's. */
  #noSuchName(name: string): InvalidArgumentError {
    const items = this.outputs.map(item => ({ name: item.name, type: { kind: '' }, children: [] }))
    return noSuchColumn([...this.#scope.fields, ...items], [name])
  }

  /** Unknown, unless the term can be bound to the table's rows, as an aggregate cannot. */
  #typeOf(term: Term): DataType {
    try {
      return new Binder(this.#scope).value(this.resolve(term)).type
    } catch {
      return { kind: 'null' }
    }
  }
}
