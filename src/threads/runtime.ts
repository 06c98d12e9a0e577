import { Worker } from 'node:worker_threads'
import { countCores } from '../base/platform.js'
import { addressLimit, cpuQuota } from './process-limits.js'
import type { Runtime } from './serve.js'

/** WebAssembly memories reserve gigabytes each, and V8 aborts the process if a new worker then finds no addresses left. */
const ADDRESSES_PER_THREAD = 16 * 2 ** 30

export const runtime: Runtime = {
  cores: Math.min(countCores(), cpuQuota(), Math.floor(addressLimit() / ADDRESSES_PER_THREAD) || 1),
  startThread(onMessage, onDeath) {
    // The name is one that nothing beside a user's bundle has. The process's flags, such as --input-type, are not for it.
    const worker = new Worker(new URL('./marquet-worker.js', import.meta.url), { execArgv: [] })
    worker.on('message', onMessage)
    worker.on('messageerror', onDeath)
    worker.on('error', onDeath)
    worker.on('exit', code => onDeath(new Error(`it exited with code ${code}`)))
    return {
      post: (order, transfer) => worker.postMessage(order, transfer),
      keepProcessAlive: isNeeded => (isNeeded ? worker.ref() : worker.unref()),
      terminate: () => void worker.terminate(),
    }
  },
}
