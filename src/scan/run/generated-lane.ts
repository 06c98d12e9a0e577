// The lane of a column that no file stores: a row number or a constant.

import { type RowSelection, selectedCount } from '../../decode/selection.js'
import { constantVector } from '../../expr/constants.js'
import { halvesOf, noNulls, type Vector } from '../../vector/vector.js'
import type { GeneratedColumn } from '../task.js'
import { Lane } from './lane.js'

function rowNumbers(first: number, selection: RowSelection): Vector {
  const values = new BigInt64Array(selectedCount(selection))
  const halves = halvesOf(values)
  for (let i = 0; i < values.length; i++) {
    const row = first + (selection.rows?.[i] ?? i)
    halves[2 * i] = row
    halves[2 * i + 1] = row / 2 ** 32
  }
  return { kind: 'fixed', ...noNulls(values.length), values }
}

export class GeneratedLane extends Lane {
  readonly #column: GeneratedColumn

  constructor(column: GeneratedColumn) {
    super(column.field)
    this.#column = column
  }

  protected produce(start: number, selection: RowSelection): Vector {
    const column = this.#column
    if ('firstRow' in column) return rowNumbers(column.firstRow + start, selection)
    return constantVector(column.constant, column.field, noNulls(selectedCount(selection)))
  }
}
