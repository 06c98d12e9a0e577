// The SQL that the command takes: a statement, and the flags that stand for its clauses. It is loaded only for those.

import { isObject } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { DEFAULT_LIMITS, limitsOf } from '../base/limits.js'
import { Expr } from '../compute/expr.js'
import { literalTerm } from '../compute/terms.js'
import type { SpelledLiteral, Term } from '../expr/predicate.js'
import { pointedAt } from '../expr/tokens.js'
import type { Scan } from '../index.js'
import type { OrderKey } from '../scan/order-keys.js'
import { lookUp, namesOf } from '../schema/lookup.js'
import type { Path } from '../schema/path.js'
import { columnTerm } from '../sql/names.js'
import { scanFor } from '../sql/plan.js'
import { type Clauses, type SelectItem, type Statement, StatementParser, wholeNumberOf } from '../sql/statement.js'
import { type Flags, readOptionsOf } from './flags.js'
import { emptyName, faultOfName, itemsOf } from './lists.js'

export { scanOfStatement } from '../sql/query.js'

/** Reads the whole of a flag's value. `subject` is for messages. */
function parsed<Result>(text: string, subject: string, scan: Scan, read: (parser: StatementParser) => Result): Result {
  const parser = new StatementParser(text, subject, scan.description.table.limits)
  const result = read(parser)
  parser.tokens.expectEnd('an operator, a comma')
  return result
}

/** `name=text`, or `name:=` and literals. A value's type never depends on what it looks like. */
function parameterOf(given: string): [name: string, value: unknown] {
  const [, name, typed, value] = /^\$?([\p{L}\p{M}\p{N}_]+)(:?)=(.*)$/su.exec(given) ?? []
  if (!name) throw new InvalidArgumentError('--param takes name=text, or name:=literal as in least:=9.50')
  if (!typed) return [name, value]
  const parser = new StatementParser(value, `--param ${name}`, DEFAULT_LIMITS)
  const values = parser.separated(() => {
    const { start } = parser.tokens.current
    const term = parser.expression()
    // A whole number as it is spelled would pass for a position in ORDER BY.
    if (wholeNumberOf(term) !== undefined) return BigInt((term as { value: SpelledLiteral }).value.text)
    if (term.op === 'literal') return new Expr(term)
    throw parser.tokens.errorAt(start, `expected a literal, such as 5 or TRUE; for text, write ${name}=…`)
  })
  parser.tokens.expectEnd('a comma')
  return [name, values.length === 1 ? values[0] : values]
}

export function statementOf(text: string, flags: Flags & { readonly param?: readonly string[] }): Statement {
  const parameters = Object.fromEntries((flags.param ?? []).map(parameterOf))
  return new StatementParser(text, 'the query', limitsOf(readOptionsOf(flags).limits), parameters).statement()
}

export interface Computed extends SelectItem {
  readonly term: Term
}

/** The item that `text` starts with, and where it ends. AS cannot be left out, or a misspelt `unit price` would rename `unit`. */
function computedAt(text: string, subject: string, scan: Scan): Computed & { readonly end: number } {
  const parser = new StatementParser(text, subject, scan.description.table.limits)
  const { tokens } = parser
  const term = parser.expression()
  const typed = text.slice(0, tokens.consumed).trim()
  const hasAlias = tokens.accept('AS')
  if (hasAlias && !/word|quoted/.test(tokens.current.kind)) throw tokens.unexpected('a name')
  const alias = hasAlias ? tokens.advance().text : undefined
  if (!tokens.isAt(',')) tokens.expectEnd(hasAlias ? 'a comma' : 'an operator, AS, a comma')
  return { term, alias, text: typed, end: tokens.current.start }
}

/** What is the path of a column is that, whatever it looks like. Any other item is SQL. */
export function pathsAndExpressions(list: string, flag: string, scan: Scan): (string | Computed)[] {
  const items: (string | Computed)[] = []
  for (let start = 0; start <= list.length; start++) {
    const [typed] = itemsOf(list.slice(start))
    const name = typed.trim()
    const fault = faultOfName(scan, name)
    if (name === '') throw emptyName(list, flag)
    if (!fault || name === '*') {
      items.push(name)
      start += typed.length
      continue
    }
    try {
      const item = computedAt(list.slice(start), `item ${items.length + 1} of ${flag}`, scan)
      items.push(item)
      start += item.end
    } catch (error) {
      // Without a sign of SQL, it is a misspelt name.
      throw /\bas\b|[([]|\s[^\w\s]+\s/i.test(name) ? error : fault
    }
  }
  return items
}

type Selection = (Path | Record<string, Expr>)[]

/** The arguments of `select`. `added` are the computed columns whose names no stored one has. */
export function selectionOf(scan: Scan, list: string): { selection: Selection; added: Selection } {
  const selection = pathsAndExpressions(list, '--columns', scan).flatMap((item): Selection => {
    if (item === '*' && faultOfName(scan, item)) return scan.output.fields.map(({ name }) => [name])
    if (typeof item === 'string') return [item]
    if (item.alias !== undefined) return [{ [item.alias]: new Expr(item.term) }]
    if (item.term.op === 'column') return [item.term.column]
    const reason = faultOfName(scan, item.text)?.message
    throw new InvalidArgumentError(`${reason} (an expression needs AS and a name)`)
  })
  return { selection, added: selection.filter(column => isObject(column) && faultOfName(scan, Object.keys(column))) }
}

const keysOf = (list: string, scan: Scan): OrderKey[] => parsed(list, '--order-by', scan, parser => parser.orderKeys())

/** A whole number is the position of a column of the result. `rows` is the scan before any `--distinct`. */
export function ordered(scan: Scan, list: string, rows: Scan): Scan {
  const { fields } = scan.output
  const keys = keysOf(list, scan).map(key => {
    if (key.term.op === 'column' && faultOfName(scan, key.term.column) && !faultOfName(rows, key.term.column))
      throw pointedAt(key.term, new InvalidArgumentError('with --distinct, --order-by can use only what is selected'))
    const position = wholeNumberOf(key.term)
    if (position === undefined) return key
    if (fields[position - 1]) return { ...key, term: columnTerm(fields[position - 1].name) }
    throw pointedAt(
      key.term,
      new InvalidArgumentError(`there is no column ${position}: the rows have ${fields.length}`),
    )
  })
  return scan.orderBy(...keys)
}

/** A key goes by its column's exact path, or else as it was typed. */
function groupKeysOf(list: string | undefined, scan: Scan): Required<Computed>[] {
  if (list === undefined) return []
  const { fields, caseSensitive } = scan.description.table
  return pathsAndExpressions(list, '--group-by', scan).map(item => {
    if (typeof item !== 'string') {
      if (item.term.op !== 'literal' || item.alias !== undefined) return { ...item, alias: item.alias ?? item.text }
      throw pointedAt(item.term, new InvalidArgumentError('a key is a column or an expression, not a position or text'))
    }
    const names = namesOf(lookUp(fields, item, caseSensitive))
    return { term: columnTerm(...names), alias: names.join('.'), text: item }
  })
}

export function grouped(scan: Scan, { select, groupBy, having, orderBy }: Flags): Promise<Scan> {
  const keys = groupKeysOf(groupBy, scan)
  const figures = select === undefined ? [] : parsed(select, '--select', scan, parser => parser.selectItems())
  // SQL has a key in both lists, so people write it in both.
  const isKey = ({ text, alias }: SelectItem): boolean =>
    keys.some(key => key.text === text && key.alias === (alias ?? key.alias))
  const clauses: Clauses = {
    items: [...keys, ...figures.filter(item => !isKey(item))],
    groupBy: keys.map((_, i) => literalTerm({ spelled: 'number', text: String(i + 1) })),
    having: having === undefined ? undefined : parsed(having, '--having', scan, parser => parser.expression()),
    orderBy: orderBy === undefined ? undefined : keysOf(orderBy, scan),
  }
  return scanFor(clauses, scan)
}
