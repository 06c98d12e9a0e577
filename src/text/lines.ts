// Batches as lines of UTF-8.

import { locate } from '../base/errors.js'
import { MemoryLimitError } from '../base/limits.js'
import { LISTENING_MS, pace } from '../base/pace.js'
import type { Batch } from '../vector/batch.js'
import type { FieldView } from '../vector/column.js'
import type { Vector } from '../vector/vector.js'
import { csvCells, type Formatter, joined, jsonCells, objectGlue } from './cells.js'
import { type CsvDialect, csvField } from './csv.js'
import { endWithin, LONG_BYTES, LongRows, sizeOf } from './long-rows.js'
import { asTextLimit } from './text-buffer.js'
import { TextWorkspace } from './workspace.js'

/** So much text is made at a time, which stays in the cache. */
const CHUNK_BYTES = 256 << 10
/** But each column should have enough to repay the calls of its kernels. */
const COLUMN_BYTES = 2 << 10

/** The text around rows. `between` is ASCII. */
export interface Framing {
  readonly start: string
  readonly between: string
  readonly after: string
  readonly end: string
  /** The whole text where there are no rows. */
  readonly empty: string
}

export function framingOf(
  format: 'jsonl' | 'json' | 'csv' | 'tsv',
  names: readonly string[],
  dialect: CsvDialect | undefined,
): Framing {
  if (format === 'json') return { start: '[\n', between: ',\n', after: '', end: '\n]\n', empty: '[]\n' }
  const header = dialect ? `${names.map(name => csvField(name, dialect)).join(dialect.delimiter)}\n` : ''
  return { start: header, between: '', after: '\n', end: '', empty: header }
}

const utf8 = new TextEncoder()

const leavesOf = (views: readonly FieldView[]): number =>
  views.reduce((sum, { children }) => sum + (leavesOf(children) || 1), 0)

/** Makes each row's text, with the framing's `between` before it. */
class Lines {
  readonly space: TextWorkspace
  readonly #views: readonly FieldView[]
  readonly #format: Formatter<readonly Vector[]>
  readonly #long: LongRows
  readonly #budget: number
  /** About how many rows make a chunk. */
  #rows = 1024

  constructor(space: TextWorkspace, views: readonly FieldView[], framing: Framing, dialect: CsvDialect | undefined) {
    const glue = dialect ? [...views.map((_, i) => (i > 0 ? dialect.delimiter : '')), ''] : objectGlue(views)
    glue[0] = framing.between + glue[0]
    glue[views.length] += framing.after
    const columns = views.map(view => (dialect ? csvCells(space, view, dialect) : jsonCells(space, view)))
    this.space = space
    this.#views = views
    this.#format = joined(space, columns, glue)
    this.#long = new LongRows(space, views, glue, dialect)
    const wanted = Math.max(CHUNK_BYTES, COLUMN_BYTES * leavesOf(views))
    this.#budget = Math.min(wanted, LONG_BYTES, space.limits.memoryBytes / 16)
  }

  *chunksOf(vectors: readonly Vector[], length: number): Generator<Uint8Array, void, void> {
    for (let start = 0, end = 0, size = 0; start < length; start = end) {
      const sizeTo = (to: number): number =>
        (size = this.#views.reduce((sum, view, i) => sum + sizeOf(view, vectors[i], start, to), 0))
      end = endWithin(sizeTo, start, Math.min(length, start + this.#rows), this.#budget)
      this.#rows = Math.ceil((0.9 * (end - start) * this.#budget) / Math.max(size, end - start))
      if (size <= LONG_BYTES) yield* this.#whole(vectors, start, end)
      else for (const piece of this.#long.piecesOf(vectors, start)) yield utf8.encode(piece)
    }
  }

  /** The text of variants is known only once it is made, so some rows may turn out too long to go together. */
  *#whole(vectors: readonly Vector[], start: number, end: number): Generator<Uint8Array, void, void> {
    const { space } = this
    space.scratch.clear()
    try {
      const { address, bytes } = this.#format(vectors, start, end)
      yield space.copyOut(Uint8Array, space.textAt(address, 0).address, bytes)
    } catch (error) {
      if (!(error instanceof MemoryLimitError) || end - start === 1) throw error
      for (let row = start; row < end; row++) yield* this.#whole(vectors, row, row + 1)
    }
  }
}

/** The rows as JSON, or with a `dialect` as CSV. Each chunk is the caller's, and ends between characters. */
export async function* textOf(
  batches: AsyncIterable<Batch<unknown>>,
  framing: Framing,
  dialect?: CsvDialect,
): AsyncGenerator<Uint8Array, void, void> {
  let lines: Lines | undefined
  // It is never aborted, and only tells this stream from other work that waits for the thread.
  const { signal } = new AbortController()
  let hasRows = false
  try {
    for await (const batch of batches) {
      const { views, vectors, origin } = batch.contents
      lines ??= new Lines(await TextWorkspace.acquire(views[0]?.options.limits), views, framing, dialect)
      try {
        for (let chunk of lines.chunksOf(vectors, batch.length)) {
          if (!hasRows && framing.start) yield utf8.encode(framing.start)
          if (!hasRows && framing.between) chunk = chunk.slice(framing.between.length)
          hasRows = true
          if (chunk.length > 0) yield chunk
          await pace(signal, LISTENING_MS)
        }
      } catch (error) {
        throw locate(asTextLimit(error), origin)
      }
    }
  } finally {
    lines?.space.release()
  }
  const last = hasRows ? framing.end : framing.empty
  if (last) yield utf8.encode(last)
}
