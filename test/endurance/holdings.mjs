// What this process holds, its workers included.

import { getEventListeners } from 'node:events'
import { readdirSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import threads from 'node:worker_threads'
import { measureThreads } from './gauge.cjs'

/** Idle connections are kept for a few seconds. */
const PATIENCE_MS = 25_000

const workers = new Set()
threads.Worker = class extends threads.Worker {
  constructor(file, options) {
    super(file, { ...options, execArgv: ['--require', fileURLToPath(new URL('gauge.cjs', import.meta.url))] })
    workers.add(this)
    this.on('exit', () => workers.delete(this))
  }
}
syncBuiltinESMExports()

/** Files and sockets alike. */
export const countDescriptors = () => readdirSync('/dev/fd').length

export const measureMemory = () => measureThreads(() => workers.size)

/** It waits for the descriptors to come down to `usualDescriptors`, but not for ever. */
export async function holdings(signal, usualDescriptors) {
  await measureMemory()
  const deadline = Date.now() + PATIENCE_MS
  while (countDescriptors() > usualDescriptors && Date.now() < deadline) await sleep(100)
  return {
    ...(await measureMemory()),
    descriptors: countDescriptors(),
    workers: workers.size,
    listeners: getEventListeners(signal, 'abort').length,
  }
}
