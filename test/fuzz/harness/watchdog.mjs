// A thread that ends its own process when one input takes too much time or memory.

import { writeSync } from 'node:fs'
import { workerData } from 'node:worker_threads'

const { progress, caps, reports } = workerData
/** An input that waits for ever takes no CPU time. A busy machine must not look like one. */
const MOST_WALL_SECONDS = 120

function cpuSeconds() {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1e6
}

function end(reason) {
  writeSync(reports, `${JSON.stringify({ fatal: reason })}\n`)
  process.kill(process.pid, 'SIGKILL')
}

let watched = { input: -1 }
setInterval(() => {
  const input = Atomics.load(progress, 0)
  if (input !== watched.input) watched = { input, cpu: cpuSeconds(), wall: performance.now() }
  if (process.memoryUsage.rss() > caps.megabytes * 2 ** 20) end(`it took more than ${caps.megabytes} MB of memory`)
  if (cpuSeconds() - watched.cpu > caps.seconds) end(`it took more than ${caps.seconds} s of CPU time`)
  if (performance.now() - watched.wall > 1000 * MOST_WALL_SECONDS) end('it never ended')
}, 25)
