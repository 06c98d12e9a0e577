// Reads the pieces of surveyed inputs in order, on the pool's workers and, while they are busy, on the calling thread.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { LimitExceededError, locate } from '../base/errors.js'
import { areThreadsForced } from '../base/pace.js'
import type { FileSchema } from '../schema/file-schema.js'
import { Call } from '../threads/call.js'
import { type PoolWorker, pool } from '../threads/pool.js'
import type { VectorBatch } from '../vector/vector.js'
import { openText } from './decode.js'
import type { ImportOptions, TextTable } from './options.js'
import { type PieceOrder, readPiece } from './pieces.js'
import type { SurveyedInput } from './text-window.js'
import { type ColumnPlan, changed } from './vectors.js'

type PlannedInput = SurveyedInput & Partial<Pick<PieceOrder, 'csv'>>

/** A worker is started for each so much text. */
const BYTES_PER_WORKER = 8 << 20
/** Enough for a worker to go on with while the caller is busy. */
const PIECES_PER_WORKER = 3
/** How far one piece's batches may get ahead of the caller. */
const PIECE_BUDGET_BYTES = 4 << 20
/** Roughly. It tells others who use the pool how busy a worker is. */
const BYTES_PER_MS = 300_000

/** Starts the workers that so much text repays, without waiting for them. Gives their number. */
export function startWorkers(bytes: number, { threads = pool.defaultThreads }: ImportOptions): number {
  const count =
    areThreadsForced() && threads > 1 ? threads : Math.min(threads - 1, Math.floor(bytes / BYTES_PER_WORKER))
  pool.grow(count)
  return count
}

async function* ordersOf(
  columns: readonly ColumnPlan[],
  inputs: readonly PlannedInput[],
  options: ImportOptions,
  mayBeSparse: boolean,
): AsyncGenerator<PieceOrder, void, void> {
  for (const { input, local, pieces, csv } of inputs) {
    const common = { file: input.name, columns, nulls: options.nulls, csv, mayBeSparse }
    if (local) {
      for (const piece of pieces) {
        options.onBytes?.(piece.length)
        yield { ...common, piece, text: { file: local.file, offset: local.offset + piece.offset } }
      }
      continue
    }
    const stream = await openText(input, options)
    let offset = 0
    for (const piece of pieces) {
      const bytes = new Uint8Array(piece.offset + piece.length - offset)
      if ((await stream.readInto(bytes)) < bytes.length) throw locate(changed(), { file: input.name })
      offset += bytes.length
      yield { ...common, piece, text: bytes.subarray(bytes.length - piece.length) }
    }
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

async function* batchesOf(orders: AsyncIterator<PieceOrder>, workers: number): AsyncGenerator<VectorBatch, void, void> {
  const queue: Reading[] = []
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
        yield* queue[0].batches
        queue.shift()
      }
      // Workers' batches and Ctrl-C are heard only between turns of the event loop.
      await nextTurn()
    }
  } finally {
    for (const reading of queue) reading.cancel?.()
  }
}

export function textTable(
  schema: FileSchema,
  columns: readonly ColumnPlan[],
  inputs: readonly PlannedInput[],
  options: ImportOptions,
): TextTable {
  const bytes = inputs.flatMap(({ pieces }) => pieces).reduce((sum, { length }) => sum + length, 0)
  return {
    schema,
    batches: ({ sparse = false } = {}) =>
      batchesOf(ordersOf(columns, inputs, options, sparse), startWorkers(bytes, options)),
  }
}
