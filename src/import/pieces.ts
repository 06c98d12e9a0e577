// Reads a piece of text as vectors, on whichever thread. The survey has found where its rows start and end.

import { locate } from '../base/errors.js'
import { countRows, intersection, type RowRanges, runsOf } from '../base/row-ranges.js'
import { type FileIdentity, hasChanged } from '../io/byte-source.js'
import type { Output } from '../threads/serve.js'
import { take } from '../vector/take.js'
import type { VectorBatch } from '../vector/vector.js'
import { firstCellAt, type RowRules, splitRows } from './csv/records.js'
import { JsonColumn, splitObjects } from './json/objects.js'
import type { Wording } from './options.js'
import { readLocal } from './runtime.js'
import { type Cell, NO_CELL, type Split, Splitter, type TextRange } from './splitter.js'
import { type ColumnPlan, type LeafPlan, VectorMaker } from './vectors.js'

/** Whole rows of an input's text in UTF-8. */
export interface Piece {
  readonly offset: number
  readonly length: number
  readonly line: number
  readonly rows: number
  /** Of its bytes. Text that still has it is what the survey saw, whatever its source can tell of versions. */
  readonly checksum: bigint
  /** Whether it starts within an array of JSON rows. */
  readonly isInArray: boolean
}

/** A piece, and all that it takes to read it. It is plain data. */
export interface PieceOrder extends Wording {
  readonly file: string
  readonly piece: Piece
  /** Those that are wanted, counted from the piece's first. */
  readonly rows: RowRanges
  /** Its bytes, or where a local file has them. */
  readonly text: Uint8Array | { readonly file: FileIdentity; readonly offset: number }
  readonly columns: readonly ColumnPlan[]
  readonly nulls: readonly string[] | undefined
  readonly mayBeSparse: boolean
  /** Absent for JSON. */
  readonly csv: { readonly names: readonly string[]; readonly rules: RowRules } | undefined
}

/** Unless it is sparse, a vector has an entry also for each row that lacks its column. A batch has at most about so many in all. */
const BATCH_ENTRIES = 1 << 22

function leafCount(plans: readonly ColumnPlan[]): number {
  const countOf = (plan: ColumnPlan): number =>
    'decision' in plan ? 1 : leafCount('fields' in plan ? plan.fields : [plan.element])
  return plans.reduce((sum, plan) => sum + countOf(plan), 0)
}

/** The row of JSON that holds a cell. */
function rowOf(splitter: Splitter, cell: Cell): Cell {
  let row = new JsonColumn(splitter).first
  while (splitter.nextOf(row) <= cell) row = splitter.nextOf(row)
  return row
}

/** `line` is the one on which the range starts. */
function readBatch(
  splitter: Splitter,
  order: PieceOrder,
  range: TextRange,
  line: number,
): [Output<VectorBatch>, Split] {
  const { columns, csv, mayBeSparse } = order
  const most = mayBeSparse && !csv ? undefined : Math.ceil(BATCH_ENTRIES / Math.max(leafCount(columns), 1))
  const split = csv ? splitRows(splitter, range, csv.rules, most) : splitObjects(splitter, range, most)
  const length = split.rows
  const maker = new VectorMaker(splitter, split, split.position - range.start, !csv, mayBeSparse)
  const firstCells = new Map(csv?.names.map((name, position) => [name, firstCellAt(splitter, position)]))
  const vectors = csv
    ? columns.map(plan => maker.leaf(plan as LeafPlan, firstCells.get(plan.name) ?? NO_CELL, length))
    : maker.fields(columns, new JsonColumn(splitter), length)
  maker.check(order, cell => ({ line: line + splitter.lineOf(csv ? cell : rowOf(splitter, cell)) - 1 }))
  const bytes = maker.buffers.reduce((sum, { byteLength }) => sum + byteLength, 0)
  return [{ value: { length, vectors }, bytes, transfer: maker.buffers }, split]
}

/** Some rows of a batch that starts at the row `first`. */
function narrowed({ value, bytes }: Output<VectorBatch>, rows: RowRanges, first: number): Output<VectorBatch> {
  const positions = new Int32Array(countRows(rows))
  let length = 0
  for (const [start, end] of runsOf(rows)) for (let row = start; row < end; row++) positions[length++] = row - first
  return { value: { length, vectors: value.vectors.map(vector => take(vector, positions)) }, bytes, transfer: [] }
}

/** Gives one batch, or several where most entries would be null. */
export async function* readPiece(order: PieceOrder): AsyncGenerator<Output<VectorBatch>, void, void> {
  const { file, piece, text, nulls } = order
  const splitter = await Splitter.acquire(nulls)
  try {
    let start = splitter.text.reserve(piece.length)
    const end = start + piece.length
    const bytes = splitter.slice(start, piece.length)
    if (text instanceof Uint8Array) bytes.set(text)
    else readLocal(text.file, text.offset, bytes)
    if (splitter.kernels.xxHash64(start, piece.length) !== piece.checksum) throw hasChanged()

    let row = 0
    for (let { line, isInArray } = piece; start < end; ) {
      const [output, split] = readBatch(splitter, order, { start, end, isLast: true, isInArray }, line)
      start = split.position
      line += split.line - 1
      isInArray = split.isInArray === 1
      // The next piece may start before the caller comes back.
      if (start === end) splitter.release()
      const wanted = intersection(order.rows, [row, row + split.rows])
      if (wanted.length > 0) yield countRows(wanted) === split.rows ? output : narrowed(output, wanted, row)
      row += split.rows
    }
  } catch (error) {
    throw locate(error, { file })
  }
}
