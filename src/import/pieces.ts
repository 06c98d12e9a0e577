// Reads a piece of text as vectors, on whichever thread. The survey has found where its rows start and end.

import { isUtf8 } from 'node:buffer'
import { locate } from '../base/errors.js'
import type { DirectReader, FileIdentity } from '../io/byte-source.js'
import { blockingFileSource } from '../io/file-source.js'
import type { Output } from '../threads/serve.js'
import type { VectorBatch } from '../vector/vector.js'
import { firstCellAt, type RowRules, splitRows } from './csv/records.js'
import { JsonColumn, splitObjects } from './json/objects.js'
import { type Cell, NO_CELL, type Split, Splitter, STATUS, type TextRange } from './splitter.js'
import { type ColumnPlan, changed, type LeafPlan, VectorMaker } from './vectors.js'

/** Whole rows of an input's text in UTF-8. */
export interface Piece {
  readonly offset: number
  readonly length: number
  readonly line: number
  /** Whether it starts within an array of JSON rows. */
  readonly isInArray: boolean
}

/** A piece, and all that it takes to read it. It is plain data. */
export interface PieceOrder {
  readonly file: string
  readonly piece: Piece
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

export function readLocal(file: FileIdentity, offset: number, target: Uint8Array): void {
  const reader = blockingFileSource(file).directReader?.(target.length) as DirectReader
  try {
    reader.readInto(target, offset)
  } finally {
    reader.pause()
  }
}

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
  { columns, csv, mayBeSparse }: PieceOrder,
  range: TextRange,
  line: number,
): [Output<VectorBatch>, Split] {
  const most = mayBeSparse && !csv ? undefined : Math.ceil(BATCH_ENTRIES / leafCount(columns))
  const split = csv ? splitRows(splitter, range, csv.rules, most) : splitObjects(splitter, range, most)
  if (split.longLine || (split.status !== STATUS.paused && split.position < range.end)) throw changed()
  const length = split.rows
  const maker = new VectorMaker(splitter, split, split.position - range.start, !csv, mayBeSparse)
  const firstCells = new Map(csv?.names.map((name, position) => [name, firstCellAt(splitter, position)]))
  const vectors = csv
    ? columns.map(plan => maker.leaf(plan as LeafPlan, firstCells.get(plan.name) ?? NO_CELL, length))
    : maker.fields(columns, new JsonColumn(splitter), length)
  maker.check(cell => ({ line: line + splitter.lineOf(csv ? cell : rowOf(splitter, cell)) - 1 }))
  const bytes = maker.buffers.reduce((sum, { byteLength }) => sum + byteLength, 0)
  return [{ value: { length, vectors }, bytes, transfer: maker.buffers }, split]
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
    if (!isUtf8(bytes)) throw changed()

    for (let { line, isInArray } = piece; start < end; ) {
      const [output, split] = readBatch(splitter, order, { start, end, isLast: true, isInArray }, line)
      start = split.position
      line += split.line - 1
      isInArray = split.isInArray === 1
      // The next piece may start before the caller comes back.
      if (start === end) splitter.release()
      if (split.rows > 0) yield output
    }
  } catch (error) {
    throw locate(error, { file })
  }
}
