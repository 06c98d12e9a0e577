// The entry point of a worker thread in Node, and the functions that it offers.

import { type MessagePort, parentPort } from 'node:worker_threads'
import type { PieceOrder } from './import/pieces.js'
import { blockingFileSource } from './io/file-source.js'
import { taskRunner } from './scan/execute/worker-task.js'
import { READY, serve } from './threads/serve.js'
import type { CompressOrder } from './write/compress/compressor.js'

// These are loaded on first use, since most workers only read.

async function* compress(order: CompressOrder) {
  yield* (await import('./write/compress/compressors.js')).compress(order)
}

async function* importPiece(order: PieceOrder) {
  yield* (await import('./import/pieces.js')).readPiece(order)
}

const port = parentPort as MessagePort
port.on(
  'message',
  serve({ task: taskRunner(blockingFileSource), compress, importPiece }, (report, transfer) =>
    port.postMessage(report, transfer),
  ),
)
port.postMessage(READY)
