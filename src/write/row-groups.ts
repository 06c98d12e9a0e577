// Divides vectors into row groups.

import type { StoredField } from '../schema/stored-field.js'
import type { VectorBatch } from '../vector/vector.js'
import { ColumnEncoder } from './encode/column-encoder.js'
import type { EncodeContext } from './encode/context.js'
import { Shredder } from './encode/shred.js'
import type { FileLayout } from './file-layout.js'
import type { WrittenCategories } from './options.js'
import type { Leaf } from './schema/leaves.js'

/** A row group's memory is looked at about this many times as it fills. */
const CHECKS_PER_GROUP = 8

/** What the rows showed of the details that the schema has from Arrow. */
export interface Observations {
  readonly categories: ReadonlyMap<StoredField, WrittenCategories | undefined>
  readonly irregularLists: ReadonlySet<StoredField>
}

export class RowGroups {
  maxRows: number
  readonly #maxBytes: number
  readonly #layout: FileLayout
  readonly #leaves: readonly Leaf[]
  readonly #columns: readonly ColumnEncoder[]
  #rows = 0

  constructor(context: EncodeContext, leaves: readonly Leaf[], layout: FileLayout, maxRows: number, maxBytes: number) {
    const shredder = new Shredder(context)
    this.#columns = leaves.map(leaf => new ColumnEncoder(context, shredder, leaf))
    this.#leaves = leaves
    this.#layout = layout
    this.maxRows = maxRows
    this.#maxBytes = maxBytes
  }

  get observations(): Observations {
    const columns = this.#columns
    return {
      categories: new Map(
        this.#leaves.map(({ chain }, i) => [chain[chain.length - 1], columns[i].categories?.written]),
      ),
      irregularLists: new Set(columns.flatMap(column => [...column.irregularLists])),
    }
  }

  /** An error's row is one of the batch. */
  append({ vectors, length }: VectorBatch): void {
    const columns = this.#columns
    const parts = columns.map(column => column.rowsOf(vectors))
    const stepBytes = this.#maxBytes / CHECKS_PER_GROUP
    const bytes = parts.reduce(
      (sum, part) => sum + part.bytesIn({ start: 0, end: length }, stepBytes / parts.length),
      1,
    )
    const step = Math.ceil((length * stepBytes) / bytes)
    for (let start = 0; start < length; ) {
      const end = Math.min(length, start + step, start + Math.max(this.maxRows - this.#rows, 0))
      for (const [i, column] of columns.entries()) column.append(parts[i], { start, end })
      this.#rows += end - start
      start = end
      const held = columns.reduce((sum, column) => sum + column.heldBytes, 0)
      if (this.#rows >= this.maxRows || held >= this.#maxBytes) this.endGroup()
    }
  }

  endGroup(): void {
    if (this.#rows === 0) return
    this.#layout.addRowGroup(
      this.#columns.map(column => column.finish()),
      this.#rows,
    )
    this.#rows = 0
  }
}
