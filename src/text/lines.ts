// Batches as lines of UTF-8.

import { locate } from '../base/errors.js'
import type { Batch } from '../vector/batch.js'
import type { FieldView } from '../vector/column.js'
import type { Vector } from '../vector/vector.js'
import { type CsvDialect, csvCells, jsonObjects, type WriteCell } from './cells.js'
import { asTextLimit, Snippet, TextBuffer } from './text-buffer.js'

/** About what a pipe holds, and little enough to stay in the cache. */
const CHUNK_BYTES = 60 << 10

export type RowWriters = (views: readonly FieldView[]) => (vectors: readonly Vector[]) => WriteCell

export const jsonRows: RowWriters = jsonObjects

export const csvRows =
  (dialect: CsvDialect): RowWriters =>
  views => {
    const columns = views.map(view => csvCells(view, dialect))
    const delimiter = dialect.delimiter.charCodeAt(0)
    return vectors => {
      const writers = columns.map((writerFor, i) => writerFor(vectors[i]))
      return (row, out) => {
        for (let i = 0; i < writers.length; i++) {
          out.reserve(1)
          if (i > 0) out.byte(delimiter)
          writers[i](row, out)
        }
      }
    }
  }

/** The text around rows. */
export interface Framing {
  readonly start: string
  readonly between: string
  readonly after: string
  readonly end: string
  /** The whole text where there are no rows. */
  readonly empty: string
}

export async function* textOf(
  batches: AsyncIterable<Batch<unknown>>,
  rowWriters: RowWriters,
  framing: Framing,
): AsyncGenerator<Uint8Array, void, void> {
  const [between, after] = [new Snippet(framing.between), new Snippet(framing.after)]
  let before = new Snippet(framing.start)
  let writerFor: ReturnType<RowWriters> | undefined
  let out: TextBuffer | undefined

  function fill(out: TextBuffer, writeRow: WriteCell, row: number, end: number): number {
    for (; row < end && out.length < CHUNK_BYTES; row++) {
      out.snippet(before)
      before = between
      writeRow(row, out)
      out.snippet(after)
    }
    return row
  }

  for await (const batch of batches) {
    const { views, vectors, origin } = batch.contents
    writerFor ??= rowWriters(views)
    out ??= new TextBuffer(views[0]?.options.limits)
    const writeRow = writerFor(vectors)
    for (let row = 0; row < batch.length; ) {
      try {
        row = fill(out, writeRow, row, batch.length)
      } catch (error) {
        throw locate(asTextLimit(error), origin)
      }
      yield out.flush()
    }
  }
  const last = out ? framing.end : framing.empty
  if (last) yield new TextEncoder().encode(last)
}
