// Reads the pieces of surveyed inputs in order, on the pool's workers and, while they are busy, on the calling thread.

import { LimitExceededError } from '../base/errors.js'
import { areThreadsForced, LISTENING_MS, pace } from '../base/pace.js'
import { countRows, type RowRanges } from '../base/row-ranges.js'
import { hasChanged } from '../io/byte-source.js'
import type { TextRequest } from '../scan/table.js'
import { Call } from '../threads/call.js'
import { type PoolWorker, pool } from '../threads/pool.js'
import type { VectorBatch } from '../vector/vector.js'
import { openText, READ_BYTES, readStored, type TextStream } from './decode.js'
import type { ImportOptions } from './options.js'
import { type Piece, type PieceOrder, readPiece } from './pieces.js'
import { WORKERS_READ_PIECES } from './runtime.js'
import type { SurveyedInput } from './text-window.js'
import type { ColumnPlan } from './vectors.js'

export type PlannedInput = SurveyedInput & Partial<Pick<PieceOrder, 'csv'>>

export interface WantedPiece {
  readonly planned: PlannedInput
  readonly piece: Piece
  /** Counted from the piece's first. */
  readonly rows: RowRanges
}

type Request = TextRequest & Pick<ImportOptions, 'encoding' | 'nulls' | 'namesFlags'>

/** A worker is started for each so much text. */
const BYTES_PER_WORKER = 8 << 20
/** Enough for a worker to go on with while the caller is busy. */
const PIECES_PER_WORKER = 3
/** How far one piece's batches may get ahead of the caller. */
const PIECE_BUDGET_BYTES = 4 << 20
/** Roughly. It tells others who use the pool how busy a worker is. */
const BYTES_PER_MS = 300_000

/** Starts the workers that so much text repays, without waiting for them. Gives their number. */
export function startWorkers(bytes: number, threads: number = pool.defaultThreads): number {
  if (!WORKERS_READ_PIECES) return 0
  const count =
    areThreadsForced() && threads > 1 ? threads : Math.min(threads - 1, Math.floor(bytes / BYTES_PER_WORKER))
  pool.grow(count)
  return count
}

const endOf = ({ offset, length }: Piece): number => offset + length

/** Gives the text of wanted pieces, which are asked for in their order. */
class PieceTexts {
  readonly #wanted: readonly WantedPiece[]
  readonly #request: Request
  /** What was last read of an input that can be read anywhere. */
  #held: { readonly planned: PlannedInput; readonly offset: number; readonly bytes: Uint8Array } | undefined
  /** An input that can be read only from its start, and how much of its text has been. */
  #streamed: { readonly planned: PlannedInput; readonly stream: TextStream; offset: number } | undefined

  constructor(wanted: readonly WantedPiece[], request: Request) {
    this.#wanted = wanted
    this.#request = request
  }

  async at(position: number): Promise<PieceOrder['text']> {
    const { planned, piece } = this.#wanted[position]
    const { input, textStart } = planned
    const file = input.source.localFile
    this.#request.keeper.countFile(input, textStart === undefined ? 0 : piece.length)
    if (textStart === undefined) return this.#fromStream(planned, piece)
    if (file) return { file, offset: textStart + piece.offset }
    let held = this.#held
    if (held?.planned !== planned || endOf(piece) > held.offset + held.bytes.length) {
      const length = this.#endOfRun(position) - piece.offset
      const bytes = await readStored(input, textStart + piece.offset, length, this.#request.signal)
      held = this.#held = { planned, offset: piece.offset, bytes }
    }
    // A copy, since a worker would be sent all of a view's buffer.
    return held.bytes.slice(piece.offset - held.offset, endOf(piece) - held.offset)
  }

  /** Pieces that follow each other are read together, so that a remote file takes few requests. */
  #endOfRun(position: number): number {
    const { planned, piece: first } = this.#wanted[position]
    let end = endOf(first)
    for (let next = this.#wanted[++position]; next?.planned === planned; next = this.#wanted[++position]) {
      if (next.piece.offset !== end || endOf(next.piece) > first.offset + READ_BYTES) break
      end = endOf(next.piece)
    }
    return end
  }

  async #fromStream(planned: PlannedInput, piece: Piece): Promise<Uint8Array> {
    const { input } = planned
    if (this.#streamed?.planned !== planned) {
      const onBytes = (count: number): void => this.#request.keeper.countFile(input, count)
      this.#streamed = { planned, stream: await openText(input, { ...this.#request, onBytes }), offset: 0 }
    }
    const streamed = this.#streamed
    const bytes = new Uint8Array(piece.length)
    await streamed.stream.skip(piece.offset - streamed.offset)
    if ((await streamed.stream.readInto(bytes)) < bytes.length) throw hasChanged(input.name)
    streamed.offset = endOf(piece)
    return bytes
  }
}

async function* ordersOf(
  wanted: readonly WantedPiece[],
  columns: readonly ColumnPlan[],
  request: Request,
): AsyncGenerator<PieceOrder, void, void> {
  const { nulls, namesFlags, mayBeSparse = false } = request
  const texts = new PieceTexts(wanted, request)
  for (const [i, { planned, piece, rows }] of wanted.entries()) {
    const { input, csv } = planned
    yield { file: input.name, piece, rows, text: await texts.at(i), columns, nulls, namesFlags, csv, mayBeSparse }
  }
}

/** A piece that is being read. */
interface Reading {
  /** Present until its first batch has come from there. */
  worker?: PoolWorker
  readonly batches: AsyncIterable<VectorBatch>
  cancel?(): void
}

/** Makes the first batch at once. A failure surfaces only when its turn comes. */
async function readHere(order: PieceOrder): Promise<Reading> {
  const outputs = readPiece(order)
  const first = outputs.next()
  await first.catch(() => {})
  async function* batches(): AsyncGenerator<VectorBatch, void, void> {
    for (let next = await first; !next.done; next = await outputs.next()) yield next.value.value
  }
  return { batches: batches() }
}

function readOn(worker: PoolWorker, order: PieceOrder): Reading {
  const call = new Call<VectorBatch>(worker, 'importPiece', order, {
    work: order.piece.length / BYTES_PER_MS,
    budget: PIECE_BUDGET_BYTES,
    onArrival: () => (reading.worker = undefined),
  })
  async function* batches(): AsyncGenerator<VectorBatch, void, void> {
    try {
      yield* call.outputs()
    } catch (error) {
      // A process with a cap on its addresses may have no memory left for a worker's kernels.
      if (!(reading.worker && error instanceof LimitExceededError)) throw error
      yield* (await readHere(order)).batches
    }
  }
  const reading: Reading = { worker, batches: batches(), cancel: () => call.cancel() }
  return reading
}

/** Gives each batch with the position of its order. */
async function* batchesOf(
  orders: AsyncIterator<PieceOrder>,
  workers: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<[VectorBatch, number], void, void> {
  const queue: Reading[] = []
  let position = 0
  const most = PIECES_PER_WORKER * (workers + 1)
  const piecesOn = (worker: PoolWorker): number => queue.filter(reading => reading.worker === worker).length
  if (areThreadsForced()) await pool.settle(workers)
  try {
    for (let next = await orders.next(); !next.done || queue.length > 0; ) {
      const [idlest] = pool.ready(workers).sort((a, b) => piecesOn(a) - piecesOn(b))
      const isHungry = idlest !== undefined && (areThreadsForced() || piecesOn(idlest) < PIECES_PER_WORKER)
      const wouldWait = queue.length === 0 || queue[0].worker !== undefined
      if (!next.done && queue.length < most && (isHungry || wouldWait)) {
        queue.push(isHungry ? readOn(idlest, next.value) : await readHere(next.value))
        next = await orders.next()
      } else {
        for await (const batch of queue[0].batches) yield [batch, position]
        queue.shift()
        position++
      }
      // Workers' batches and Ctrl-C are heard only between turns of the event loop.
      await pace(signal, LISTENING_MS)
    }
  } finally {
    for (const reading of queue) reading.cancel?.()
  }
}

/** Gives each batch with the input that it is from. Without columns, the survey has the answer. */
export async function* readPieces(
  wanted: readonly WantedPiece[],
  columns: readonly ColumnPlan[],
  request: Request,
): AsyncGenerator<[VectorBatch, PlannedInput], void, void> {
  if (columns.length === 0) {
    for (const { rows, planned } of wanted) yield [{ length: countRows(rows), vectors: [] }, planned]
    return
  }
  const bytes = wanted.reduce((sum, { piece }) => sum + piece.length, 0)
  const batches = batchesOf(ordersOf(wanted, columns, request), startWorkers(bytes, request.threads), request.signal)
  for await (const [batch, position] of batches) yield [batch, wanted[position].planned]
}
