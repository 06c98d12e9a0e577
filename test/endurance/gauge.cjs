// Measures one thread's memory. It is loaded before Marquet, on the main thread and on each worker.

const { setTimeout: sleep } = require('node:timers/promises')
const { getHeapCodeStatistics } = require('node:v8')
const { BroadcastChannel, isMainThread } = require('node:worker_threads')

const memories = new Set()
const { instantiate } = WebAssembly
WebAssembly.instantiate = async (...parameters) => {
  const result = await instantiate(...parameters)
  // The instance that `fetch` parses HTTP with is not ours.
  if (result.exports?.memory && !result.exports.llhttp_alloc) memories.add(new WeakRef(result.exports.memory))
  return result
}

async function measure() {
  // A finalizer runs after one collection, and what it lets go of is freed by the next.
  for (let round = 0; round < 4; round++) {
    await sleep(10)
    globalThis.gc()
  }
  for (const memory of memories) if (!memory.deref()) memories.delete(memory)
  const wasmBytes = [...memories].reduce((sum, memory) => sum + memory.deref().buffer.byteLength, 0)
  const { heapUsed, external } = process.memoryUsage()
  // Compiled code comes and goes by megabytes.
  const code = getHeapCodeStatistics()
  const heapBytes = heapUsed - code.code_and_metadata_size - code.bytecode_and_metadata_size
  return { heapBytes, externalBytes: external, wasmBytes, wasmMemories: memories.size }
}

const channel = new BroadcastChannel('gauge')
if (!isMainThread) channel.onmessage = async ({ data }) => data === 'measure' && channel.postMessage(await measure())
channel.unref()

/** The sums over this thread and its workers. */
exports.measureThreads = async workerCount => {
  const readings = []
  channel.onmessage = ({ data }) => readings.push(data)
  channel.unref()
  // This thread comes first, since it cancels the runs of the iterators that it collects.
  const own = await measure()
  channel.postMessage('measure')
  while (readings.length < workerCount()) await sleep(10)
  const sumOf = name => readings.reduce((sum, reading) => sum + reading[name], own[name])
  return Object.fromEntries(Object.keys(own).map(name => [name, sumOf(name)]))
}
