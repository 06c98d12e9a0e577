import type { Area } from '../data/row-cache.js'
import { clamp } from '../ui/format.js'
import type { Position } from '../ui/moves.js'
import type { GridModel } from './model.js'

/** A block of cells between two corners. It may span every column or every row, also rows that are still being counted. */
export interface Selection {
  readonly anchor: Position
  /** The corner that Shift and a drag move. */
  readonly reach: Position
  readonly hasAllColumns?: boolean
  readonly hasAllRows?: boolean
}

export const cellSelection = (position: Position): Selection => ({ anchor: position, reach: position })

export function areaOf({ anchor, reach, hasAllColumns, hasAllRows }: Selection, model: GridModel): Area {
  const span = (a: number, b: number, count: number, isAll = false): number[] =>
    isAll ? [0, count] : [Math.min(a, b), Math.max(a, b) + 1].map(end => clamp(end, 0, count))
  const [top, bottom] = span(anchor.row, reach.row, model.rowCount, hasAllRows)
  const [left, right] = span(anchor.column, reach.column, model.columns.length, hasAllColumns)
  return { top, bottom, left, right }
}

export const cellsIn = ({ top, bottom, left, right }: Area): number => (bottom - top) * (right - left)
