// Turns a statement's clauses into the steps of a scan: the same ones that the builders make.

import { InvalidArgumentError } from '../base/errors.js'
import { AGGREGATE_NAMES, Binder, checkFunction, type Scope } from '../compute/bind.js'
import { Expr } from '../compute/expr.js'
import { bindSortKey, prepare } from '../compute/runtime.js'
import { type CallTerm, printTerm, rewritten } from '../compute/terms.js'
import type { Value } from '../expr/expression.js'
import type { Term } from '../expr/predicate.js'
import { pointedAt } from '../expr/tokens.js'
import type { Aggregate, AggregateFunction } from '../scan/aggregate/functions.js'
import type { OrderKey } from '../scan/order-keys.js'
import type { Scan } from '../scan/scan.js'
import type { Field } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import { type Path, parsePath } from '../schema/path.js'
import { columnTerm, freshName, Identities, Names, type Output } from './names.js'
import type { Clauses } from './statement.js'

const computedNamesOf = ({ description: { steps } }: Scan): Set<string> =>
  new Set(steps.columns?.flatMap(column => (typeof column === 'object' && 'term' in column ? column.name : [])))

/** A statement sees only the columns that its scan has selected, and only the rows that its filter passes. */
function scopeOf(scan: Scan): Scope {
  const { table, fields } = scan.output
  const computed = computedNamesOf(scan)
  return {
    ...table,
    fields,
    partitionValues: name => (computed.has(name) ? undefined : table.partitionValues?.(name)),
    hidesFolders: scan.description.steps.predicates.length > 0,
  }
}

/** Binding the terms of a clause together finds their faults, at their places, and bounds their size. */
async function check(terms: readonly { readonly term: Term }[], scope: Scope): Promise<void> {
  const binder = new Binder(scope)
  for (const { term } of terms) await prepared(term, binder.value(term))
}

/** Only preparing a value finds a fault in a regular expression. */
const prepared = (term: Term, value: Value): Promise<void> =>
  prepare([value]).catch(error => Promise.reject(pointedAt(term, error)))

/** The scan, in a form to which any step can be added, and in which no column has more than it shows. */
function asTable(scan: Scan): Scan {
  const { table, steps } = scan.description
  const computed = computedNamesOf(scan)
  const isWhole = (field: Field): boolean => computed.has(field.name) || field === fieldNamed(table.fields, field.name)
  return steps.slices.length === 0 && !steps.order && scan.output.fields.every(isWhole) ? scan : scan.asSource()
}

async function filtered(scan: Scan, term: Term | undefined, clause: string): Promise<Scan> {
  if (!term) return scan
  await prepared(term, new Binder(scopeOf(scan)).condition(term, clause))
  return scan.where(new Expr(term))
}

async function ordered(scan: Scan, keys: readonly OrderKey[]): Promise<Scan> {
  const scope = scopeOf(scan)
  await check(keys, scope)
  for (const key of keys) bindSortKey(key, scope)
  return keys.length > 0 ? scan.orderBy(...keys) : scan
}

async function selected(scan: Scan, outputs: readonly Output[]): Promise<Scan> {
  const { fields } = scan.output
  const isColumn = ({ name, term }: Output): boolean =>
    term.op === 'column' && String(term.column) === name && term.column.length === 1
  if (
    outputs.length === fields.length &&
    outputs.every((output, i) => isColumn(output) && output.name === fields[i].name)
  )
    return scan
  await check(outputs, scopeOf(scan))
  return scan.select(
    ...outputs.map(output => (isColumn(output) ? [output.name] : { [output.name]: new Expr(output.term) })),
  )
}

const isAggregate = (term: Term): boolean => term.op === 'call' && AGGREGATE_NAMES.has(term.name)

const hasPart = (term: Term, isWanted: (part: Term) => boolean): boolean =>
  isWanted(term) || (term.op === 'call' && term.operands.some(operand => hasPart(operand, isWanted)))

/** Whether GROUP BY ALL groups by it. */
const isKey = (term: Term): boolean => !hasPart(term, isAggregate) && hasPart(term, ({ op }) => op === 'column')

const argumentOf = (term: Term): Path | Expr => (term.op === 'column' ? term.column : new Expr(term))

function aggregateOf({ name, operands }: CallTerm): Aggregate {
  const isCallOf =
    (wanted: string) =>
    (term: Term): term is CallTerm =>
      term.op === 'call' && term.name === wanted
  const [filter, distinct] = ['filter', 'distinct'].map(wanted => operands.find(isCallOf(wanted)))
  const argument = distinct?.operands[0] ?? operands.find(operand => operand !== filter)
  return {
    fn: (distinct ? 'countDistinct' : name) as AggregateFunction,
    ...(argument && { column: argumentOf(argument) }),
    ...(filter && { where: new Expr(filter.operands[0]) }),
  }
}

/** Collects a statement's keys and aggregates, and rewrites what follows them in terms of the groups' columns. */
class Grouping {
  readonly #scan: Scan
  readonly #names: Names
  readonly #scope: Scope
  readonly #binder: Binder
  readonly #identities = new Identities()
  readonly #columns = new Map<number, Term>()
  readonly #taken = new Map<string, number>()
  readonly #keys: Output[] = []
  readonly #figures: Output[] = []

  constructor(scan: Scan, names: Names, keys: readonly Term[]) {
    this.#scan = scan
    this.#names = names
    this.#scope = scopeOf(scan)
    this.#binder = new Binder(this.#scope)
    for (const key of keys) this.#columnFor(key, this.#keys)
  }

  /** With `takesAliases`, the name of a column that is not grouped may be that of an item instead. */
  over(root: Term, takesAliases: boolean): Term {
    const replacement = (term: Term): Term | undefined => {
      const column = this.#columns.get(this.#identities.of(term))
      if (column) return column
      if (isAggregate(term)) return this.#columnFor(term, this.#figures)
      if (term.op === 'call') checkFunction(term)
      if (term.op !== 'column') return undefined
      const item = takesAliases && this.#names.outputNamed(term)
      if (item) return this.over(item, false)
      throw pointedAt(
        term,
        new InvalidArgumentError(`the column ${printTerm(term)} must be in GROUP BY, or inside an aggregate`),
      )
    }
    return rewritten(root, replacement, this.#scope.limits)
  }

  async groups(): Promise<Scan> {
    try {
      return await this.#groupsOf(this.#keys, this.#figures)
    } catch (error) {
      // Each on its own, to point at the one that is at fault.
      for (const one of [...this.#keys, ...this.#figures]) {
        const alone = this.#keys.includes(one) ? this.#groupsOf([one], []) : this.#groupsOf([], [one])
        await alone.catch(own => Promise.reject(pointedAt(one.term, own)))
      }
      throw error
    }
  }

  #groupsOf(keys: readonly Output[], figures: readonly Output[]): Promise<Scan> {
    const groupBy = keys.map(({ name, term }) =>
      term.op === 'column' && parsePath(term.column).join('.') === name ? term.column : { [name]: new Expr(term) },
    )
    return this.#scan.groups(
      Object.fromEntries(figures.map(({ name, term }) => [name, aggregateOf(term as CallTerm)])),
      { groupBy },
    )
  }

  #columnFor(term: Term, among: Output[]): Term {
    const id = this.#identities.of(term)
    if (!this.#columns.has(id)) {
      const { column, where } =
        among === this.#keys ? { column: new Expr(term), where: undefined } : aggregateOf(term as CallTerm)
      for (const part of [column, where]) if (part instanceof Expr) this.#binder.value(part.term)
      const name = freshName(term.op === 'column' ? parsePath(term.column).join('.') : printTerm(term), this.#taken)
      among.push({ name, term })
      this.#columns.set(id, columnTerm(name))
    }
    return this.#columns.get(id) as Term
  }
}

/** Distinct rows have only the selected columns to be ordered by. */
function keysAmong(outputs: readonly Output[], keys: readonly OrderKey[], scope: Scope): OrderKey[] {
  const identities = new Identities()
  const columns = new Map(outputs.map(({ name, term }) => [identities.of(term), columnTerm(name)]))
  return keys.map(key => {
    function replacement(term: Term): Term | undefined {
      const column = columns.get(identities.of(term))
      if (column || term.op !== 'column') return column
      throw pointedAt(key.term, new InvalidArgumentError('with DISTINCT, ORDER BY can use only what is selected'))
    }
    return { ...key, term: rewritten(key.term, replacement, scope.limits) }
  })
}

/** A column may have one of the `qualifiers` before it. */
export async function scanFor(clauses: Clauses, source: Scan, qualifiers: readonly string[] = []): Promise<Scan> {
  const { groupBy, limit, offset } = clauses
  await source.ready()
  let scan = asTable(source)
  const names = new Names(scopeOf(scan), clauses.items, qualifiers)
  scan = await filtered(scan, clauses.where && names.resolve(clauses.where), 'WHERE')

  let { outputs } = names
  let keys = (clauses.orderBy ?? []).map(key => ({
    ...key,
    term: names.outputAt(key.term) ?? names.outputNamed(key.term) ?? names.resolve(key.term),
  }))
  if (groupBy || clauses.having || [...outputs, ...keys].some(({ term }) => hasPart(term, isAggregate))) {
    const grouped =
      groupBy === 'all'
        ? outputs.map(({ term }) => term).filter(isKey)
        : (groupBy ?? []).map(term => names.outputAt(term) ?? names.resolve(term))
    const grouping = new Grouping(scan, names, grouped)
    const having = clauses.having && grouping.over(names.resolve(clauses.having), true)
    outputs = outputs.map(output => ({ ...output, term: grouping.over(output.term, false) }))
    keys = keys.map(key => ({ ...key, term: grouping.over(key.term, true) }))
    scan = await filtered(await grouping.groups(), having, 'HAVING')
  }

  // Keys are given before the items, so that an item's name cannot hide a column from them.
  scan = clauses.isDistinct
    ? await ordered((await selected(scan, outputs)).distinct(), keysAmong(outputs, keys, scopeOf(scan)))
    : await selected(await ordered(scan, keys), outputs)
  if (offset !== undefined) scan = scan.offset(offset)
  return limit === undefined ? scan : scan.limit(limit)
}
