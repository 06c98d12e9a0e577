// Runs one contender on one workload, in a process of its own so that its peak memory is its own.
import { Digest } from './digest.mjs'

const { contender, workload, runs } = JSON.parse(process.argv[2])
const job = (await import(`./contenders/${contender}.mjs`))[workload.job]

async function measure() {
  let ms = Number.POSITIVE_INFINITY
  for (let run = 0; run < runs; run++) {
    const start = performance.now()
    await job(workload)
    ms = Math.min(ms, performance.now() - start)
  }
  const peakMb = process.resourceUsage().maxRSS / 1024
  const digest = new Digest()
  await job(workload, digest)
  return { ms, peakMb, answer: digest.columns }
}

console.log(JSON.stringify(job ? await measure() : null))
