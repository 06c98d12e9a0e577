// Work on expressions as they are written: rewriting and printing.

import { invalidArgument } from '../base/arguments.js'
import { LimitExceededError } from '../base/errors.js'
import { COMPARISONS } from '../expr/lower.js'
import { type Depth, deeper, type Operand, type Predicate, type Term } from '../expr/predicate.js'
import { printOperand } from '../expr/print.js'
import { printColumn, printList } from '../expr/print-predicate.js'
import { placedAt, placeOf } from '../expr/tokens.js'
import { checkPath } from '../schema/path.js'

export type CallTerm = Extract<Term, { op: 'call' }>

export const callTerm = (name: string, ...operands: Term[]): Term => ({ op: 'call', name, operands })
export const literalTerm = (value: Operand): Term => ({ op: 'literal', value })

/** Terms and values can be shared, so each level of an expression could double the work. */
export const MOST_PARTS = 50_000
/** Of all the expressions in a clause, or in a `select`. */
export const MOST_PARTS_IN_ALL = 200_000

export function checkParts(parts: number, most: number): void {
  if (parts > most) throw new LimitExceededError(`the query has more than ${most} parts once it is written out`)
}

/** Of a term that is written out in full. */
interface Extent {
  readonly levels: number
  readonly calls: number
  readonly leaves: number
}

const LEAF: Extent = { levels: 0, calls: 0, leaves: 1 }
const extents = new WeakMap<Term, Extent>()

/** Throws for a term that is too deep or too large to walk. It visits a shared part only once. */
export function extentOf(term: Term, depth: Depth): Extent {
  if (term.op !== 'call') return LEAF
  const known = extents.get(term)
  const inner = deeper({ ...depth, levels: (depth.levels ?? 0) + (known?.levels ?? 1) - 1 })
  if (known) return known
  const extent = { levels: 1, calls: 1, leaves: 0 }
  for (const operand of term.operands) {
    const { levels, calls, leaves } = extentOf(operand, inner)
    extent.levels = Math.max(extent.levels, levels + 1)
    extent.calls += calls
    extent.leaves += leaves
  }
  checkParts(extent.calls, MOST_PARTS)
  extents.set(term, extent)
  return extent
}

/** The term, with each outermost part for which `replacement` gives another replaced by that. */
export function rewritten(root: Term, replacement: (term: Term) => Term | undefined, limits: Depth): Term {
  const done = new Map<Term, Term>()
  function rewrite(term: Term, depth: Depth): Term {
    let result = term.op === 'literal' ? term : (done.get(term) ?? replacement(term))
    if (result) return result
    result =
      term.op === 'call' ? { ...term, operands: term.operands.map(operand => rewrite(operand, deeper(depth))) } : term
    done.set(term, result)
    return result
  }
  const result = rewrite(root, limits)
  extentOf(result, limits)
  return result
}

const NAMES: Record<string, string> = { isNull: 'is null', isIn: 'in', startsWith: 'starts_with' }

/** The inverse of `lower`. */
export function termOf(predicate: Predicate, depth: Depth): Term {
  switch (predicate?.op) {
    case 'expression':
      return predicate.term
    case 'constant':
      return literalTerm(predicate.value)
    case 'not':
      return callTerm('not', termOf(predicate.operand, deeper(depth)))
    case 'and':
    case 'or': {
      const operands = predicate.operands.map(operand => termOf(operand, deeper(depth)))
      return operands.length > 0 ? { op: 'call', name: predicate.op, operands } : literalTerm(predicate.op === 'and')
    }
    case undefined:
      throw invalidArgument('a filter', 'SQL text, or a predicate made by eq, and, or the like', predicate)
  }
  const { op, column, ...given } = predicate as Extract<Predicate, { column: unknown }>
  const name = [...COMPARISONS].find(([, [own]]) => own === op)?.[0] ?? NAMES[op] ?? op
  const literals: Operand[] = 'low' in given ? [given.low, given.high] : Object.values(given).flat()
  return {
    op: 'call',
    name,
    operands: [placedAt<Term>({ op: 'column', column: checkPath(column) }, placeOf(predicate))].concat(
      literals.map(literalTerm),
    ),
  }
}

const isInfix = ({ name, operands }: CallTerm): boolean =>
  operands.length > 1 && /^([^a-z.[]+|and|or|i?like|is distinct from)$/.test(name)

/** As SQL text, for plans. Long lists and values are cut short. */
export function printTerm(term: Term): string {
  if (term.op !== 'call') return term.op === 'column' ? printColumn(term.column) : printOperand(term.value)
  const { name, operands } = term
  const nested = (operand: Term): string =>
    operand.op === 'call' && isInfix(operand) ? `(${printTerm(operand)})` : printTerm(operand)
  const word = (operand: Term): string =>
    operand.op === 'literal' && typeof operand.value === 'string' ? operand.value : printTerm(operand)
  const [first, ...rest] = operands
  const list = (terms: readonly Term[]): string => printList(terms, printTerm, ', ')
  if (/^i?like$/.test(name) && rest[1])
    return `${printTerm(callTerm(name, first, rest[0]))} ESCAPE ${printTerm(rest[1])}`
  const last = operands.at(-1)
  if (last?.op === 'call' && last.name === 'filter')
    return `${printTerm({ ...term, operands: operands.slice(0, -1) })} FILTER (WHERE ${list(last.operands)})`
  if (isInfix(term)) return printList(operands, nested, ` ${name.toUpperCase()} `)
  switch (name) {
    case '+':
    case '-':
      return `${name}(${printTerm(first)})`
    case 'not':
      return `NOT (${printTerm(first)})`
    case 'is null':
      return `${nested(first)} IS NULL`
    case 'in':
      return `${nested(first)} IN (${list(rest)})`
    case 'between':
      return `${nested(first)} BETWEEN ${nested(rest[0])} AND ${nested(rest[1])}`
    case '[]':
      return `${nested(first)}[${list(rest)}]`
    case '.':
      return `${nested(first)}.${word(rest[0])}`
    case 'cast':
      return `CAST(${printTerm(first)} AS ${word(rest[0])}${rest.length > 1 ? `(${list(rest.slice(1))})` : ''})`
    case 'distinct':
      return `DISTINCT ${printTerm(first)}`
    case 'extract':
      return `extract(${word(first)} FROM ${list(rest)})`
    case 'interval':
      return ['INTERVAL', nested(first), ...rest.map(word)].join(' ')
    case 'case': {
      const keywordAt = (i: number): string => (i % 2 === 1 ? 'THEN' : i === operands.length - 1 ? 'ELSE' : 'WHEN')
      return `CASE ${printList([...operands.keys()], i => `${keywordAt(i)} ${printTerm(operands[i])}`, ' ')} END`
    }
    default:
      return `${name}(${list(operands) || '*'})`
  }
}
