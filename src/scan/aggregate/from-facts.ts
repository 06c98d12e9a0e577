// Answers aggregates from a row group's statistics, where those are sound.

import type { Facts } from '../../expr/facts.js'
import type { ColumnRef } from '../../expr/filter.js'
import type { Aggregation } from './functions.js'
import type { Measure, MeasureState, PartialResult } from './partial.js'

type FactsOf = (column: ColumnRef) => Facts

/** The key that every row has, if there is one. Equal bounds leave no room for another value, even if they are cut. */
function sharedKey({ rows, nullCount, min, max, mayHoldNaN }: Facts): string | null | undefined {
  if (nullCount === rows) return null
  return nullCount === 0 && min !== undefined && min === max && !mayHoldNaN ? String(min) : undefined
}

function stateOf({ fn, column }: Measure, rows: number, factsOf: FactsOf): MeasureState | null {
  if (!column) return { counts: [rows] }
  const facts = factsOf(column)
  if (facts.nullCount === rows) return { counts: [0] }
  if (fn === 'count') return facts.nullCount === undefined ? null : { counts: [rows - facts.nullCount] }
  if ((fn !== 'min' && fn !== 'max') || facts.mayHoldNaN) return null
  // A bound may be a mere placeholder unless some row is known to have a value.
  const isExact = facts.nullCount !== undefined && (fn === 'min' ? facts.minIsExact : facts.maxIsExact)
  return isExact ? { counts: [1], totals: [String(facts[fn])] } : null
}

/** What facts about `rows` rows say of each measure. Undefined unless the rows are known to be in one group. */
export function partialFromFacts(aggregation: Aggregation, rows: number, factsOf: FactsOf): PartialResult | undefined {
  const keys = aggregation.groupBy.map(column => sharedKey(factsOf(column)))
  if (keys.includes(undefined)) return undefined
  const states = aggregation.measures.map(measure => stateOf(measure, rows, factsOf))
  return { groupCount: 1, keys: keys.map(key => [key ?? null]), states }
}
