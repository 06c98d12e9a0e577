// Statistics and column indexes, by the rules for TYPE_ORDER in parquet.thrift.

import type { LeafType } from './leaf-types.js'
import type { ColumnIndex, Statistics } from './parquet-thrift.js'
import { type Slot, valuesOf } from './shred.js'

interface Summary {
  readonly nulls: number
  readonly nans: number
  readonly bounds?: { readonly min: Uint8Array; readonly max: Uint8Array }
}

const isFloat = ({ element }: LeafType): boolean =>
  element.type === 'FLOAT' || element.type === 'DOUBLE' || element.logicalType?.FLOAT16 !== undefined

function summarise(type: LeafType, slots: readonly Slot[]): Summary {
  const { sortKey } = type
  const values = valuesOf(slots)
  const ordered = sortKey ? values.filter(value => !Number.isNaN(sortKey(value))) : values
  const counts = { nulls: slots.length - values.length, nans: values.length - ordered.length }
  if (!sortKey || ordered.length === 0) return counts
  const withZeroAs = (zero: number, bound: Uint8Array): Uint8Array =>
    isFloat(type) && sortKey(bound) === 0 ? type.store(zero) : bound
  const min = ordered.reduce((a, b) => (sortKey(b) < sortKey(a) ? b : a))
  const max = ordered.reduce((a, b) => (sortKey(b) > sortKey(a) ? b : a))
  return { ...counts, bounds: { min: withZeroAs(-0, min), max: withZeroAs(0, max) } }
}

export function statisticsOf(type: LeafType, slots: readonly Slot[], nanCounts = false): Statistics {
  const { nulls, nans, bounds } = summarise(type, slots)
  return {
    null_count: nulls,
    nan_count: nanCounts && isFloat(type) ? nans : undefined,
    ...(bounds && { min_value: bounds.min, max_value: bounds.max, is_min_value_exact: true, is_max_value_exact: true }),
  }
}

/** Undefined where none may be written: for a type without an order, or if a page's values are all NaN. */
export function columnIndexOf(
  type: LeafType,
  pages: readonly (readonly Slot[])[],
  nanCounts = false,
): ColumnIndex | undefined {
  const { sortKey } = type
  const summaries = pages.map(slots => summarise(type, slots))
  if (!sortKey || summaries.some(({ nans, bounds }) => nans > 0 && !bounds)) return undefined

  const bounded = summaries.flatMap(({ bounds }) => bounds ?? [])
  const ascends = (list: typeof bounded): boolean =>
    list
      .slice(1)
      .every(({ min, max }, i) => sortKey(list[i].min) <= sortKey(min) && sortKey(list[i].max) <= sortKey(max))
  return {
    null_pages: summaries.map(({ bounds }) => !bounds),
    min_values: summaries.map(({ bounds }) => bounds?.min ?? []),
    max_values: summaries.map(({ bounds }) => bounds?.max ?? []),
    boundary_order: ascends(bounded) ? 'ASCENDING' : ascends(bounded.toReversed()) ? 'DESCENDING' : 'UNORDERED',
    null_counts: summaries.map(({ nulls }) => nulls),
    nan_counts: nanCounts && isFloat(type) ? summaries.map(({ nans }) => nans) : undefined,
  }
}
