// Bundlers do not agree on how to find a worker's file, so it comes as text, and starts from a Blob URL.

import { countCores } from '../base/platform.js'
import type { Runtime } from './serve.js'
import { PARTS, SOURCE } from './worker-source.generated.js'

/** By the number of parts, since a pool's only ever grow. */
const urls: string[] = []

export const runtime: Runtime = {
  cores: countCores(),
  parts: new Map(PARTS),
  startThread(onMessage, onDeath, parts) {
    urls[parts.length] ??= URL.createObjectURL(new Blob([...parts, SOURCE], { type: 'text/javascript' }))
    const worker = new Worker(urls[parts.length], { name: 'marquet' })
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
