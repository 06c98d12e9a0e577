import type { Field } from '../../src/schema/field.js'
import type { Area } from '../data/row-cache.js'

export interface GridColumn {
  readonly name: string
  /** A second line for the header. */
  readonly detail?: string
  readonly isNumeric?: boolean
  /** Of the values that the model reads. */
  readonly field?: Field
  /** The most characters that it widens itself to. */
  readonly mostCharacters?: number
  /** Gives its header a control for sorting, which `onSort` hears of. */
  readonly sort?: 'none' | 'ascending' | 'descending'
  /** Its place among several columns that are sorted by, from 1. */
  readonly sortRank?: number
}

export interface Cell {
  readonly text: string
  /** Classes. */
  readonly tone?: string
  /** Whether those put a swatch before the text. */
  readonly hasSwatch?: boolean
  /** What a list copies, where `text` is cut or rounded. */
  readonly value?: unknown
}

export interface GridModel {
  readonly columns: readonly GridColumn[]
  readonly rowCount: number
  /** Whether each row starts with its number. */
  readonly isNumbered?: boolean
  /** Undefined while it is being read. */
  cellAt(row: number, column: number): Cell | undefined
  /** Hears what is in view, each time that is drawn. */
  want?(area: Area): void
  /** For each column of an area, its whole values, in view or not. */
  read(area: Area, signal: AbortSignal): Promise<unknown[][]>
}

export interface ListColumn<Item> extends GridColumn {
  cellOf(item: Item): Cell | string
}

export function listModel<Item>(items: readonly Item[], columns: readonly ListColumn<Item>[]): GridModel {
  function cellAt(row: number, column: number): Cell {
    const cell = columns[column].cellOf(items[row])
    return typeof cell === 'string' ? { text: cell } : cell
  }
  /** A count loses its commas, which a spreadsheet may take for a decimal mark. */
  function valueAt(row: number, column: number): unknown {
    const { text, value } = cellAt(row, column)
    return value ?? (columns[column].isNumeric && /^\d[\d,]*$/.test(text) ? BigInt(text.replaceAll(',', '')) : text)
  }
  const read = async ({ top, bottom, left, right }: Area): Promise<unknown[][]> =>
    columns.slice(left, right).map((_, i) => items.slice(top, bottom).map((_, j) => valueAt(top + j, left + i)))
  return { columns, rowCount: items.length, cellAt, read }
}
