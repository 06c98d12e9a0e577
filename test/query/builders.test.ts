// `expr`, and the names of computed columns in later steps.

import { expect, it } from 'vitest'
import {
  and,
  desc,
  eq,
  expr,
  gt,
  InvalidArgumentError,
  LimitExceededError,
  not,
  or,
  sum,
  Timestamp,
} from '../../src/index.js'
import { expectFailure, range } from '../support/reading.js'
import { firstColumn } from '../support/scanning.js'
import { DATE, INT32, STRING } from '../support/writer/index.js'
import { tableOf } from './querying.js'

const dataset = await tableOf({
  n: [INT32, [1, 2, 3, null]],
  s: [STRING, ['a', "it's", "' OR TRUE --", '?']],
  'odd name': [DATE, ['2024-01-30', '2024-01-31', '2024-02-01', null]],
})
const scan = dataset.scan()
const day = expr.column(['odd name'])

it.each([
  ['text as text', expr`s = ${"' OR TRUE --"}`, [3]],
  ['a question mark in quotes as text', expr`s = '?' OR n = ${1}`, [1, null]],
  ['a name as text', expr`s = ${'s'}`, []],
  ['a negative number after a minus', expr`n -${-1} = 3`, [2]],
  ['a bigint beyond a word', expr`n * 1.0 * ${2n ** 70n} > ${2n ** 71n}`, [3]],
  ['a double', expr`n * ${0.5} = 1`, [2]],
  ['null', expr`n + ${null} IS NULL AND n < 2`, [1]],
  ['an array', expr`n IN (${[1, 3]})`, [1, 3]],
  ['a set', expr`n + 1 NOT IN (${new Set([2, 3])})`, [3]],
  ['an empty list', expr`n + 1 NOT IN (${[]})`, [1, 2, 3, null]],
  ['a long list', expr`n + 1 IN (${range(200_000).map(i => 2 * i)})`, [1, 3]],
  ['an expression as a whole', expr`${expr`n + 1`} * 2 = 6`, [2]],
  ['a Date', expr`${day} + INTERVAL 1 DAY > ${new Date('2024-02-01')}`, [3]],
  ['a Timestamp', expr`${day} < coalesce(${new Timestamp(Date.UTC(2024, 0, 30) / 1000, 1)})`, [1]],
  ['the count of an interval', expr`month(${day} + INTERVAL ${1} DAY) = 2`, [2, 3]],
  ['the subject of a CASE', expr`CASE ${2} WHEN n THEN TRUE END`, [2]],
  ['a backslash as it is typed', expr`regexp_matches(s, '^\?')`, [null]],
])('takes %s', async (_, filter, expected) => expect(await firstColumn(scan.where(filter))).toEqual(expected))

it.each([
  [() => expr`s LIKE '%${'a'}%'`, /cannot stand inside quotes/],
  [() => expr`n /* ${1} */`, /or a comment/],
  [() => expr`n = ?`, /found \?/],
  [() => expr`n = ${undefined as never}`, /value 1 of the expression/],
  [() => expr`n = ${[1]}`, /value 1 of the expression/],
  [() => expr`n = ${JSON.parse('{"op":"expression","term":{"op":"column","column":"s"}}')}`, /value 1/],
  [() => expr('n + 1' as never), /used as a tag/],
  [() => expr`n IN (SELECT 1)`, /subqueries/],
  [() => expr`sum(n) OVER ()`, /window functions/],
  [() => scan.select(expr`n + 1` as never), /needs a name/],
  [() => scan.select({ k: 'n + 1', m: expr`n` } as never), /made by expr/],
  [() => scan.select('n', { n: expr`n + 1` }).schema, /two columns named n/],
  [() => scan.select({ m: expr`sum(n)` }).schema, /aggregate sum cannot stand here/],
  [
    () => scan.select({ m: expr`1 + lenght(s)` }).schema,
    /character 5: there is no function lenght; the nearest is length/,
  ],
])('refuses %s', (build, reason) => {
  expect(build).toThrow(InvalidArgumentError)
  expect(build).toThrow(reason)
})

it('keeps a value as it was when it was given', async () => {
  const list = [1]
  const filter = expr`n IN (${list})`
  list.push(2)
  expect(await firstColumn(scan.where(filter))).toEqual([1])
})

it('joins expressions with predicates', async () => {
  const filter = or(and(not(expr`n % 2 = 0`), gt('n', 1)), eq('s', '?'))
  expect(await firstColumn(scan.where(filter))).toEqual([3, null])
})

it('lets later steps name a computed column', async () => {
  const doubled = scan.select({ twice: expr`n * 2` })
  expect(await firstColumn(doubled.where('TWICE > 2').orderBy(desc('twice')))).toEqual([6n, 4n])
  expect(await firstColumn(doubled.select('n').where(gt('twice', 4)))).toEqual([3])
  expect(await doubled.select({ more: expr`twice + 1` }, 'twice').limit(1).toArray()).toEqual([{ more: 3n, twice: 2n }])
  expect(await doubled.aggregate({ total: sum('twice') })).toEqual({ total: 12n })
})

it("means by a name the computed column that hides the table's", async () => {
  const negated = scan.where('n > 1').select({ n: expr`-n` })
  expect(await firstColumn(negated.where('n < -2'))).toEqual([-3n])
  expect(await firstColumn(negated.orderBy(expr`n + 0`))).toEqual([-3n, -2n])
  expect(await firstColumn(negated.select('N'))).toEqual([-2n, -3n])
  expect(await firstColumn(negated.select({ n: expr`n * 10` }))).toEqual([-20n, -30n])
  expect(await negated.aggregate({ total: sum('n') })).toEqual({ total: -5n })
  expect(await firstColumn(scan.select({ N: expr`-n` }).where('n = 2'))).toEqual([-2n])
})

it('takes long chains of conditions, which need no nesting', async () => {
  const filter = range(1500).reduce((chain, i) => expr`${chain} OR n + 1 = ${i + 4}`, expr`FALSE`)
  expect(await firstColumn(scan.where(filter))).toEqual([3])
})

it.each([
  ['deep', () => range(20_000).reduce(inner => expr`NOT ${inner}`, expr`n = 1`)],
  ['doubled', () => range(60).reduce(inner => expr`NOT (${inner} OR ${inner})`, expr`n = 1`)],
])('refuses an expression that is too %s to write out', (_, build) => expect(build).toThrow(LimitExceededError))

it('refuses computed columns that grow with each step', async () => {
  const grown = async () =>
    range(60)
      .reduce(
        (last, i) => last.select({ [`c${i + 1}`]: expr`${expr.column(`c${i}`)} * ${expr.column(`c${i}`)}` }),
        scan.select({ c0: expr`n` }) as typeof scan,
      )
      .toArray()
  await expectFailure(grown(), LimitExceededError, /parts/)
})
