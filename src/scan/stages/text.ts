// What a query reads of imported text. Its rows have no statistics, but their positions are known.

import { UnsupportedError } from '../../base/errors.js'
import type { RowRanges } from '../../base/row-ranges.js'
import { columnsIn, columnsReadBy } from '../../expr/expression.js'
import type { Field } from '../../schema/field.js'
import { fieldsReadBy, type Query, type Slice } from '../query.js'
import { windowOf } from '../slices.js'
import type { TextRows } from '../table.js'

export interface TextPlan {
  readonly fields: readonly Field[]
  readonly rows: RowRanges
  /** Those that `rows` has not settled. */
  readonly slices: readonly Slice[]
}

export function planText(query: Query, { rowCount }: TextRows): TextPlan {
  const { outputs, order = [], filter, impossible, slices, byteRange } = query
  if (byteRange) throw new UnsupportedError('byteRange keeps row groups, and text has none; use offset and limit')
  const fields = fieldsReadBy(query, outputs, [
    ...columnsIn(filter),
    ...order.flatMap(({ value }) => columnsReadBy(value)),
  ])
  const isPlaced = filter.length + order.length === 0
  const { start, end } = windowOf(isPlaced ? slices : [], impossible.length > 0 ? 0 : rowCount)
  return { fields, rows: start < end ? [start, end] : [], slices: isPlaced ? [] : slices }
}
