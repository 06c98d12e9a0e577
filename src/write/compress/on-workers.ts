// Compresses blocks on the pool's workers. It is loaded only once a file is large enough to use them.

import { Call } from '../../threads/call.js'
import { type PoolWorker, pool } from '../../threads/pool.js'
import type { CompressOrder, CompressResult } from './compressor.js'

export { pool }

/** A worker is sent no more once it has this much to do, in estimated milliseconds. That covers a turn of the caller's. */
const MOST_BACKLOG_MS = 16

/** Undefined if none of the first `count` is ready, or they have enough to do. */
export function idlestOf(count: number): PoolWorker | undefined {
  const [idlest] = pool.ready(count).sort((a, b) => a.backlog - b.backlog)
  return idlest?.backlog < MOST_BACKLOG_MS ? idlest : undefined
}

export async function compressOn(
  worker: PoolWorker,
  order: CompressOrder,
  work: number,
  signal: AbortSignal,
): Promise<CompressResult> {
  const options = { work, budget: 1, signal, transfer: [order.buffer] }
  const call = new Call<CompressResult>(worker, 'compress', order, options)
  try {
    return (await call.outputs().next()).value as CompressResult
  } finally {
    call.cancel()
  }
}
