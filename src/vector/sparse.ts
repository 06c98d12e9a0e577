// Columns that few rows have. The writer takes them, so that such a column costs nothing for the rows that lack it.

import { nullVector, type Vector } from './vector.js'

/**
 * An optional column, or a struct's field, that has entries only at some ascending `positions` among its parent's, and is null
 * at the others. Its `length` counts those entries. Nothing but the writer may be given one.
 */
export type SparseVector = Vector & { readonly positions: Int32Array }

/** A column is worth making sparse if it has at most one entry for so many rows. */
export const ROWS_PER_SPARSE_ENTRY = 16

/** Stands for any number of nulls. */
export const NO_ENTRIES: SparseVector = { ...nullVector(0), positions: new Int32Array(0) }

export const positionsOf = (vector: Vector): Int32Array | undefined => (vector as Partial<SparseVector>).positions

export const sparse = (entries: Vector, positions: Int32Array): SparseVector => ({ ...entries, positions })
