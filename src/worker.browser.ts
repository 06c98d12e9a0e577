// The entry point of a Web Worker, and the functions that it offers.

import { taskRunner } from './scan/execute/worker-task.js'
import { READY, serve } from './threads/serve.js'
import { compress } from './write/compress/compressors.js'

const take = serve({ task: taskRunner(), compress }, (report, transfer) => postMessage(report, { transfer }))

self.onmessageerror = () => {
  throw new Error('a message to it could not be read')
}
self.onmessage = ({ data }) => take(data)
postMessage(READY)
