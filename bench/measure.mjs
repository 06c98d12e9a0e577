// Serves one contender on one workload, in a process of its own so that its peak memory is its own.
import { Digest } from './digest.mjs'

const { contender, workload } = JSON.parse(process.argv[2])
const job = (await import(`./contenders/${contender}.mjs`))[workload.job]

/** A quick job is repeated within its turn. */
const TURN_MS = 300

async function time() {
  let ms = Number.POSITIVE_INFINITY
  let result
  for (const end = performance.now() + TURN_MS; performance.now() < end; ) {
    const start = performance.now()
    result = await job(workload)
    ms = Math.min(ms, performance.now() - start)
  }
  return { ms, fileBytes: result?.fileBytes, peakMb: process.resourceUsage().maxRSS / 1024 }
}

async function answer() {
  const digest = new Digest()
  await job(workload, digest)
  return digest.columns
}

async function once() {
  await job(workload)
  return {}
}

process.on('message', async request => process.send(await { time, answer, once }[request]()))
process.on('disconnect', () => process.exit())
process.send('ready')
