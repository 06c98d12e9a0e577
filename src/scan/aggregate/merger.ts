// Joins partial results, and turns the whole into rows.

import { LimitExceededError } from '../../base/errors.js'
import type { ColumnRef } from '../../expr/filter.js'
import { type Key, keyKindOf, parseKey, vectorOfKeys } from '../../expr/keys.js'
import { converterFor } from '../../vector/convert.js'
import { formatDecimal } from '../../vector/numbers.js'
import { objectBuilder, type PlainObject } from '../../vector/objects.js'
import type { ValueOptions } from '../../vector/value-options.js'
import type { Aggregation } from './functions.js'
import type { Measure, MeasureState, PartialResult } from './partial.js'

/** A `Map` holds no more. */
const MAX_GROUPS = 2 ** 24 - 1
/** Enough that a quotient of a count of rows keeps every digit that a double has. */
const MEAN_DIGITS = 40

function valuesOfKeys(keys: readonly (Key | null)[], { names, type }: ColumnRef, options: ValueOptions): unknown[] {
  const field = { name: names[names.length - 1], type, nullable: true, children: [] }
  return converterFor(field, options, names.slice(0, -1))(vectorOfKeys(keys, type), 0, keys.length)
}

/** One measure's state for every group. */
interface Totals {
  merge(groups: readonly number[], state: MeasureState): void
  state(groupCount: number): MeasureState
  finish(groupCount: number): unknown[]
}

interface Fold<Total> {
  parse(text: string): Total
  print(total: Total): string
  join(a: Total, b: Total): Total
  /** `totals` is null for a group without values. */
  finish(totals: (Total | null)[], counts: readonly number[]): unknown[]
}

function totalsOf<Total>(fold?: Fold<Total>): Totals {
  const counts: number[] = []
  const totals: (Total | null)[] = []
  const extend = (groupCount: number): void => {
    while (counts.length < groupCount) totals[counts.push(0) - 1] = null
  }
  return {
    merge(groups, state) {
      for (const [i, group] of groups.entries()) {
        extend(group + 1)
        counts[group] += state.counts[i]
        if (!fold || !state.totals || state.counts[i] === 0) continue
        const [before, added] = [totals[group], fold.parse(state.totals[i])]
        totals[group] = before === null ? added : fold.join(before, added)
      }
    },
    state(groupCount) {
      extend(groupCount)
      return fold ? { counts, totals: totals.map(total => (total === null ? '' : fold.print(total))) } : { counts }
    },
    finish(groupCount) {
      extend(groupCount)
      return fold ? fold.finish(totals, counts) : counts
    },
  }
}

function eachGroup<Total>(finish: (total: Total, count: number) => unknown): Fold<Total>['finish'] {
  return (totals, counts) => totals.map((total, group) => (total === null ? null : finish(total, counts[group])))
}

function floatFold(isMean: boolean): Fold<[sum: number, error: number]> {
  return {
    parse: text => text.split(' ').map(Number) as [number, number],
    print: parts => parts.map(part => (Object.is(part, -0) ? '-0' : part)).join(' '),
    join([a, errorA], [b, errorB]) {
      const sum = a + b
      const fromB = sum - a
      return [sum, errorA + errorB + (a - (sum - fromB) + (b - fromB))]
    },
    // Once a sum is infinite, its error is NaN and means nothing.
    finish: eachGroup(([sum, error], count) => (Number.isFinite(error) ? sum + error : sum) / (isMean ? count : 1)),
  }
}

function integerFold(isMean: boolean, scale: number | undefined): Fold<bigint> {
  const shift = 10n ** BigInt(MEAN_DIGITS)
  const mean = (sum: bigint, count: number): number =>
    Number(`${(sum * shift) / BigInt(count)}e${-MEAN_DIGITS - (scale ?? 0)}`)
  return {
    parse: BigInt,
    print: String,
    join: (a, b) => a + b,
    finish: eachGroup(isMean ? mean : sum => (scale === undefined ? sum : formatDecimal(sum, scale))),
  }
}

function totalsFor({ fn, column }: Measure, options: ValueOptions): Totals {
  if (fn === 'count' || !column) return totalsOf()
  const { type } = column
  if (fn === 'min' || fn === 'max') {
    const kind = keyKindOf(type)
    return totalsOf<Key>({
      parse: text => parseKey(text, kind),
      print: String,
      join: (a, b) => (a < b === (fn === 'min') ? a : b),
      finish: keys => valuesOfKeys(keys, column, options),
    })
  }
  if (type.kind === 'float') return totalsOf(floatFold(fn === 'avg'))
  return totalsOf(integerFold(fn === 'avg', type.kind === 'decimal' ? type.scale : undefined))
}

export class Merger {
  readonly #aggregation: Aggregation
  readonly #options: ValueOptions
  readonly #groups = new Map<string | null, number>()
  readonly #keys: (string | null)[][]
  readonly #totals: readonly Totals[]

  constructor(aggregation: Aggregation, options: ValueOptions) {
    this.#aggregation = aggregation
    this.#options = options
    this.#keys = aggregation.groupBy.map(() => [])
    this.#totals = aggregation.measures.map(measure => totalsFor(measure, options))
  }

  add({ groupCount, keys, states }: PartialResult): void {
    const groups = Array.from({ length: groupCount }, (_, position) => this.#groupOf(keys, position))
    for (const [i, state] of states.entries()) if (state) this.#totals[i].merge(groups, state)
  }

  /** All that was added, as one. */
  partial(): PartialResult {
    const groupCount = this.#groups.size
    return { groupCount, keys: this.#keys, states: this.#totals.map(totals => totals.state(groupCount)) }
  }

  /** A row for each group. Without grouping there is one, even over no rows. */
  rows(): PlainObject[] {
    const { groupBy, names } = this.#aggregation
    const count = groupBy.length > 0 ? this.#groups.size : 1
    const groupValues = groupBy.map((column, i) => {
      const kind = keyKindOf(column.type)
      const keys = this.#keys[i].map(key => (key === null ? null : parseKey(key, kind)))
      return valuesOfKeys(keys, column, this.#options)
    })
    return objectBuilder(names)([...groupValues, ...this.#totals.map(totals => totals.finish(count))], count)
  }

  #groupOf(keys: PartialResult['keys'], position: number): number {
    // No key holds a character above U+00FF.
    const identity =
      keys.length === 1 ? keys[0][position] : keys.map(column => column[position] ?? '\u0100').join('\u0101')
    const known = this.#groups.get(identity)
    if (known !== undefined) return known
    const group = this.#groups.size
    if (group === MAX_GROUPS) throw new LimitExceededError(`the rows fall in more than ${MAX_GROUPS} groups`)
    this.#groups.set(identity, group)
    for (const [i, column] of keys.entries()) this.#keys[i].push(column[position])
    return group
  }
}
