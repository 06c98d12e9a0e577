// The process that reads the inputs. It reports each on a pipe, so that its parent knows the culprit if it dies.

import { writeSync } from 'node:fs'
import { Worker } from 'node:worker_threads'
import { calledKernels, useInstrumented } from './checked-workspace.js'
import { type Target, Trials } from './trial.js'

const REPORTS = 3
/** It takes longer than this to fill much memory. */
const LONG_INPUT_MS = 100

const report = (message: object): void => void writeSync(REPORTS, `${JSON.stringify(message)}\n`)

const describe = (error: unknown): string => (error instanceof Error && error.stack) || String(error)

/** Stack traces are a large part of what a refusal costs, so only a finding is run again with one. */
async function attempt(trials: Trials, seed: number): Promise<object> {
  try {
    Error.stackTraceLimit = 0
    return { kind: await trials.run(seed) }
  } catch (error) {
    Error.stackTraceLimit = 12
    return {
      finding: await trials.run(seed).then(() => `${describe(error)}\n(only after the inputs before it)`, describe),
    }
  }
}

async function collectGarbage(): Promise<void> {
  if (process.memoryUsage.rss() < 256 << 20) return
  await new Promise(setImmediate)
  globalThis.gc?.()
}

export async function serve(targets: Readonly<Record<string, Target>>): Promise<void> {
  const { target, seed, count, caps, kernels, watchdog } = JSON.parse(process.argv[2])
  if (target === undefined) {
    return report({ shares: Object.fromEntries(Object.entries(targets).map(([name, { share }]) => [name, share])) })
  }
  useInstrumented(kernels)
  const progress = new Int32Array(new SharedArrayBuffer(4))
  new Worker(watchdog, { workerData: { progress, caps, reports: REPORTS } }).unref()

  const trials = new Trials(target, targets[target])
  for (let i = 0; i < count; i++) {
    const start = performance.now()
    report(await attempt(trials, seed + i))
    // One input's garbage must not count against the next.
    if (performance.now() - start > LONG_INPUT_MS) await collectGarbage()
    Atomics.add(progress, 0, 1)
    // Lets a stray rejection surface near its input, and weak references go.
    if (i % 16 === 0) await new Promise(setImmediate)
  }
  const { user, system } = process.cpuUsage()
  report({
    seconds: (user + system) / 1e6,
    megabytes: process.resourceUsage().maxRSS / 1024,
    called: [...calledKernels],
  })
}
