// The entry point of a worker thread in Node.

import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import { blockingFileSource } from '../../io/file-source.js'
import { adoptKernels } from '../../wasm/reading-modules.js'
import { READY } from './messages.js'
import { serve } from './serve.js'

const port = parentPort as MessagePort
adoptKernels(workerData)
port.on(
  'message',
  serve({
    post: (report, transfer) => port.postMessage(report, transfer),
    soon: setImmediate,
    openLocal: blockingFileSource,
  }),
)
port.postMessage(READY)
