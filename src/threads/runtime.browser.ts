// Bundlers do not agree on how to find a worker's file, so it comes as text, and starts from a Blob URL.

import { countCores } from '../base/platform.js'
import type { Runtime } from './serve.js'
import { WORKER_SOURCE } from './worker-source.generated.js'

let workerUrl: string | undefined

export const runtime: Runtime = {
  cores: countCores(),
  startThread(onMessage, onDeath) {
    workerUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }))
    const worker = new Worker(workerUrl, { name: 'marquet' })
    worker.onmessage = ({ data }) => onMessage(data)
    worker.onmessageerror = () => onDeath(new Error('a message from it could not be read'))
    worker.onerror = event => {
      event.preventDefault()
      onDeath(new Error(event.message ?? 'it could not start'))
    }
    return {
      post: (order, transfer = []) => worker.postMessage(order, transfer),
      keepProcessAlive() {},
      terminate: () => worker.terminate(),
    }
  },
}
