// npm run bench -- [--only PATTERN] [--threads 1,2] [--runs N] [--peers duckdb,polars] [--no-check] [--chart FILE.svg]
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { chart } from './chart.mjs'
import { DATA, makeData } from './data.mjs'
import { sameAnswer } from './digest.mjs'
import { WORKLOADS } from './workloads.mjs'

const { values: options } = parseArgs({
  options: {
    only: { type: 'string', default: '' },
    threads: { type: 'string', default: '1,2' },
    runs: { type: 'string', default: '5' },
    peers: { type: 'string' },
    'no-check': { type: 'boolean' },
    chart: { type: 'string' },
  },
})

function measure(contender, workload) {
  const job = { contender, workload, runs: Number(options.runs), checks: !options['no-check'] }
  const args = ['--max-old-space-size=8192', join(import.meta.dirname, 'measure.mjs'), JSON.stringify(job)]
  const env = { ...process.env, POLARS_MAX_THREADS: workload.threads }
  return JSON.parse(execFileSync(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] }))
}

/** Our result, and then each peer's. A peer that has only one thread is measured once. */
function compare(workload, singleThreaded) {
  const ours = measure('marquet', workload)
  const peers = workload.peers.filter(peer => options.peers?.split(',').includes(peer) ?? true)
  const theirs = peers.map(peer => {
    const result = singleThreaded.get(peer) ?? measure(peer, workload)
    if (result.isSingleThreaded) singleThreaded.set(peer, result)
    if (sameAnswer(result.answer, ours.answer)) return { peer, ...result }
    const answers = [ours, result].map(({ answer }) => JSON.stringify(answer)).join('\n')
    throw new Error(`${peer} gives another answer to "${workload.name}":\n${answers}`)
  })
  return { ours, theirs }
}

function describe({ ms, peakMb }, { job }) {
  const isChildProcess = job === 'print' || job === 'start'
  return `${ms.toFixed(ms < 10 ? 1 : 0)} ms${isChildProcess ? '' : `, ${peakMb.toFixed(0)} MB`}`
}

await makeData()
console.log(
  `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}, best of ${options.runs} or more\n`,
)
console.log('| Workload | Threads | Marquet | Our time over theirs (their time and peak memory) |')
console.log('| --- | ---: | ---: | --- |')

const bars = []
for (const workload of WORKLOADS.filter(({ name }) => new RegExp(options.only).test(name))) {
  const singleThreaded = new Map()
  for (const [i, threads] of options.threads.split(',').map(Number).entries()) {
    const { ours, theirs } = compare({ ...workload, path: join(DATA, workload.file), threads }, singleThreaded)
    const ratios = theirs.map(
      other => `${other.peer} **${(ours.ms / other.ms).toFixed(2)}** (${describe(other, workload)})`,
    )
    console.log(`| ${i === 0 ? workload.name : ''} | ${threads} | ${describe(ours, workload)} | ${ratios.join('; ')} |`)
    if (theirs[0]) bars.push({ name: workload.name, peer: theirs[0].peer, threads, ratio: ours.ms / theirs[0].ms })
  }
}
if (options.chart) writeFileSync(options.chart, chart(bars))
