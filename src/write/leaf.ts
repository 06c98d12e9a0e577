import type { ScalarType } from '../schema/field.js'
import type { StoredColumn, StoredField } from '../schema/stored-field.js'
import type { ColumnOptions } from './options.js'

/** A column that has chunks, and how the user wants it written. */
export interface Leaf {
  /** The fields from a top-level one down to the leaf. */
  readonly chain: readonly StoredField[]
  /** The position of each among its siblings. */
  readonly positions: readonly number[]
  readonly type: ScalarType
  readonly column: StoredColumn
  readonly maxDefinition: number
  readonly maxRepetition: number
  /** Whether Arrow knows it as a dictionary, and its encoding allows for one. */
  readonly isCategorical: boolean
  readonly options: ColumnOptions
}
