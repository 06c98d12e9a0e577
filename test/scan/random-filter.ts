// Random filters, each as a predicate, as SQL text, and as a function of a row in three-valued logic.

import * as m from '../../src/index.js'
import { type Random, times } from '../kernels/random.js'
import { isLike } from '../support/like.js'
import type { Row } from '../support/writer/index.js'
import { compare, type Literal, quote } from './kinds.js'
import { type Node, type Place, placesIn, sampleAt, valueAt } from './random-table.js'

/** Null is SQL's "unknown". */
type Truth = boolean | null

export interface RandomFilter {
  readonly predicate: m.Predicate
  readonly sql: string
  truthOf(row: Row): Truth
}

/** Stands in the text for a literal that it cannot spell. */
const UNSPELLED = '<bytes>'

const not = (truth: Truth): Truth => (truth === null ? null : !truth)
const any = (truths: readonly Truth[]): Truth => truths.includes(true) || (truths.includes(null) ? null : false)
const all = (truths: readonly Truth[]): Truth => not(any(truths.map(not)))

const COMPARISONS = [
  { build: m.eq, sql: '=', swapped: '=', signs: [0] },
  { build: m.eq, sql: '=', swapped: '=', signs: [0] },
  { build: m.notEq, sql: '!=', swapped: '<>', signs: [-1, 1] },
  { build: m.lt, sql: '<', swapped: '>', signs: [-1] },
  { build: m.ltEq, sql: '<=', swapped: '>=', signs: [-1, 0] },
  { build: m.gt, sql: '>', swapped: '<', signs: [1] },
  { build: m.gtEq, sql: '>=', swapped: '<=', signs: [0, 1] },
]

function drawTest(random: Random, place: Place): RandomFilter {
  const { path, node } = place
  const column = random.pick([path, path.join('.')])
  const name = random.pick([path.join('.'), path.join('.').toUpperCase(), path.map(part => `"${part}"`).join('.')])
  const isNegated = random.chance(0.3)
  const NOT = isNegated ? 'NOT ' : ''
  const negatable = (predicate: m.Predicate, sql: string, truthOf: RandomFilter['truthOf']): RandomFilter =>
    isNegated ? { predicate: m.not(predicate), sql, truthOf: row => not(truthOf(row)) } : { predicate, sql, truthOf }

  const forms = ['null', 'compare', 'compare', 'compare', 'in', 'in', 'between', 'distinct']
  const form = node.kind
    ? random.pick(node.kind.isText ? [...forms, 'like', 'like', 'prefix', 'prefix'] : forms)
    : 'null'
  if (form === 'null') return negatable(m.isNull(column), `${name} IS ${NOT}NULL`, row => valueAt(row, place) === null)

  const drawLiteral = (): Required<Literal> =>
    random.chance(0.03)
      ? { value: null, sql: 'NULL', rank: null }
      : (({ sql = UNSPELLED, ...rest }) => ({ ...rest, sql }))(random.pick(node.samples).literal())
  function holds(row: Row, signs: readonly number[], { rank }: Literal): Truth {
    const sample = sampleAt(row, place)
    return sample === null || rank === null ? null : signs.includes(compare(sample.rank, rank))
  }
  const [a, b] = times(2, drawLiteral)
  const [first, second] = [a.value as string, b.value as string]
  if (form === 'compare') {
    const { build, sql, swapped, signs } = random.pick(COMPARISONS)
    const text = random.pick([`${name} ${sql} ${a.sql}`, `${a.sql} ${swapped} ${name}`])
    return negatable(build(column, first), NOT + text, row => holds(row, signs, a))
  }
  if (form === 'between') {
    const truthOf = (row: Row): Truth => all([holds(row, [0, 1], a), holds(row, [-1, 0], b)])
    return negatable(m.between(column, first, second), `${name} ${NOT}BETWEEN ${a.sql} AND ${b.sql}`, truthOf)
  }
  if (form === 'distinct') {
    const truthOf = (row: Row): Truth => holds(row, [-1, 1], a) ?? (a.rank !== null || valueAt(row, place) !== null)
    return negatable(m.isDistinctFrom(column, first), `${name} IS ${NOT}DISTINCT FROM ${a.sql}`, truthOf)
  }
  if (form === 'in') {
    const list = times(random.between(1, 5), drawLiteral)
    const values = list.map(({ value }) => value as string)
    const sql = `${name} ${NOT}IN (${list.map(({ sql }) => sql).join(', ')})`
    return negatable(m.isIn(column, values), sql, row => any(list.map(item => holds(row, [0], item))))
  }

  const units = [...(random.pick(node.samples).value as string)]
  const ofText = (test: (text: string) => boolean) => (row: Row) =>
    valueAt(row, place) === null ? null : test(valueAt(row, place) as string)
  if (form === 'prefix') {
    const prefix = units.slice(0, random.size(units.length)).join('')
    const sql = `${name} ${NOT}LIKE ${/[%_]/.test(prefix) ? UNSPELLED : quote(`${prefix}%`)}`
    const truthOf = ofText(text => text.startsWith(prefix))
    return negatable(m.startsWith(column, prefix), sql, truthOf)
  }
  for (let edits = random.between(0, 2); edits > 0; edits--) {
    units.splice(random.between(0, units.length), random.between(0, 2), random.pick(['%', '%', '_']))
  }
  const pattern = units.join('')
  const truthOf = ofText(text => isLike(text, pattern))
  return negatable(m.like(column, pattern), `${name} ${NOT}LIKE ${quote(pattern)}`, truthOf)
}

export function drawFilter(random: Random, root: Node, depth = random.pick([0, 0, 1, 1, 2, 3])): RandomFilter {
  if (depth === 0) {
    const places = placesIn(root, false)
    const leaves = places.filter(({ node }) => node.kind)
    return drawTest(random, random.pick(leaves.length > 0 && random.chance(0.7) ? leaves : places))
  }
  const operands = times(random.between(2, 3), () => drawFilter(random, root, random.between(0, depth - 1)))
  const isAnd = random.chance(0.5)
  const predicate = (isAnd ? m.and : m.or)(...operands.map(({ predicate }) => predicate))
  const sql = `(${operands.map(({ sql }) => sql).join(isAnd ? ' and ' : ' OR ')})`
  const truthOf = (row: Row): Truth => (isAnd ? all : any)(operands.map(operand => operand.truthOf(row)))
  if (random.chance(0.7)) return { predicate, sql, truthOf }
  return { predicate: m.not(predicate), sql: `NOT ${sql}`, truthOf: row => not(truthOf(row)) }
}

/** The predicate or its text, at random. */
export const eitherForm = (random: Random, { predicate, sql }: RandomFilter): m.Predicate | string =>
  random.chance(0.5) && !sql.includes(UNSPELLED) ? sql : predicate
