// Runs one contender on one workload, in a process of its own so that its peak memory is its own.
import { Digest } from './digest.mjs'

const { contender, workload, runs, checks } = JSON.parse(process.argv[2])
const { [workload.job]: job, isSingleThreaded } = await import(`./contenders/${contender}.mjs`)

/** A quick job is repeated for longer, until its best time has settled. */
const LEAST_MS = 1500

let ms = Number.POSITIVE_INFINITY
for (let run = 0, end = performance.now() + LEAST_MS; run < runs || performance.now() < end; run++) {
  const start = performance.now()
  await job(workload)
  ms = Math.min(ms, performance.now() - start)
}
const peakMb = process.resourceUsage().maxRSS / 1024
const digest = new Digest()
if (checks) await job(workload, digest)
console.log(JSON.stringify({ ms, peakMb, isSingleThreaded, answer: digest.columns }))
