// What some rows contribute to an aggregation. Plain JSON, and any two can be merged in any order.

import type { ColumnRef } from '../../expr/filter.js'

export const AGGREGATE_FUNCTIONS = ['count', 'min', 'max', 'sum', 'avg'] as const
export type AggregateFunction = (typeof AGGREGATE_FUNCTIONS)[number]

export interface Measure {
  readonly fn: AggregateFunction
  /** Absent for a count of rows. */
  readonly column?: ColumnRef
}

/** One measure, for each group. */
export interface MeasureState {
  /** How many values there were. For `min` and `max`, only whether that is 0 matters. */
  readonly counts: readonly number[]
  /**
   * Absent for `count`. For `min` and `max`, a key; for a sum of integers, its digits; for one of floats, the sum and
   * its rounding error, with a space between.
   */
  readonly totals?: readonly string[]
}

export interface PartialResult {
  readonly groupCount: number
  /** For each grouping column, each group's key. */
  readonly keys: readonly (readonly (string | null)[])[]
  /** Null for a measure to which it contributes nothing. */
  readonly states: readonly (MeasureState | null)[]
}

/** The most rows that a tally may count. Half a double's digits times this is exact. */
export const MAX_WEIGHT = 2 ** 26
