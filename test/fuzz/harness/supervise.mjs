// Runs each target in a process of its own, and starts another after an input that ends one.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { cachePathOf, instrumentedKernels, publish } from './instrument.mjs'

/** For one input: the CPU time of all threads, and the resident memory of the whole process. */
export const CAPS = { seconds: 10, megabytes: 1024 }

/** Collections are rarer, and need no helpers, which would take more CPU time than they save. */
const ENGINE_FLAGS = ['--expose-gc', '--single-threaded-gc', '--min-semi-space-size=32', '--max-semi-space-size=32']

const beside = path => fileURLToPath(new URL(path, import.meta.url))

/** Some of the files that make specimens also hold assertions, which are not used here. */
const withoutVitest = {
  name: 'without-vitest',
  setup: ({ onResolve }) => onResolve({ filter: /^vitest$/ }, () => ({ external: true, sideEffects: false })),
}

async function bundle(entry) {
  const options = { bundle: true, format: 'esm', platform: 'node', packages: 'external', write: false }
  const [{ text }] = (await build({ ...options, entryPoints: [entry], plugins: [withoutVitest] })).outputFiles
  return publish(cachePathOf(text, 'mjs'), text)
}

/** Gives each report to `hear`. Returns how the process ended. */
async function run(program, job, hear) {
  const child = spawn(process.execPath, [...ENGINE_FLAGS, program, JSON.stringify(job)], {
    stdio: ['ignore', 'inherit', 'pipe', 'pipe'],
  })
  let complaints = ''
  child.stderr.on('data', text => {
    complaints += text
  })
  createInterface(child.stdio[3]).on('line', line => hear(JSON.parse(line)))
  const [code, signal] = await once(child, 'close')
  return `the process ended with ${signal ?? `code ${code}`}\n${complaints.slice(0, 2000)}`
}

async function runTarget(program, job, onFinding) {
  const totals = { target: job.target, inputs: 0, outcomes: {}, findings: [], seconds: 0, megabytes: 0, called: [] }
  function note(finding) {
    totals.findings.push({ target: job.target, seed: job.seed + totals.inputs++, finding })
    onFinding?.(totals.findings.at(-1))
  }
  for (let isDone = false; !isDone; ) {
    let cause
    const rest = { ...job, seed: job.seed + totals.inputs, count: job.count - totals.inputs }
    const ending = await run(program, rest, ({ kind, finding, fatal, ...summary }) => {
      if (cause) return
      if (kind) {
        totals.outcomes[kind] = (totals.outcomes[kind] ?? 0) + 1
        totals.inputs++
      } else if (finding) note(finding)
      else if (fatal) cause = fatal
      else isDone = Boolean(Object.assign(totals, summary))
    })
    if (!isDone) note(cause ?? ending)
    isDone ||= totals.inputs >= job.count
  }
  return totals
}

/** Shares `count` inputs among the targets, each of which takes the seeds from `seed` on. Yields the totals of each. */
export async function* fuzz({
  count,
  seed,
  targets = [],
  caps = CAPS,
  entry = beside('../targets/index.ts'),
  onFinding,
}) {
  const [program, kernels] = await Promise.all([bundle(entry), instrumentedKernels()])
  let shares
  const ending = await run(program, {}, report => ({ shares } = report))
  if (!shares) throw new Error(`the targets did not load: ${ending}`)
  const unknown = targets.find(name => !(name in shares))
  if (unknown) throw new Error(`there is no target ${unknown}, only ${Object.keys(shares).join(', ')}`)

  const chosen = targets.length > 0 ? targets : Object.keys(shares)
  let sharesLeft = chosen.reduce((sum, name) => sum + shares[name], 0)
  for (const target of chosen) {
    const own = Math.round((count * shares[target]) / sharesLeft)
    count -= own
    sharesLeft -= shares[target]
    const job = { target, seed, count: own, caps, kernels, watchdog: beside('watchdog.mjs') }
    if (own > 0) yield await runTarget(program, job, onFinding)
  }
}
