// npm run bench -- [--only TEXT] [--runs N] [--contenders marquet,duckdb]
import { execFileSync } from 'node:child_process'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { dataPath, makeData } from './data.mjs'
import { sameAnswer } from './digest.mjs'
import { WORKLOADS } from './workloads.mjs'

const { values: options } = parseArgs({
  options: {
    only: { type: 'string', default: '' },
    runs: { type: 'string', default: '5' },
    contenders: { type: 'string', default: 'marquet,duckdb,parquet-wasm,hyparquet' },
  },
})

function measure(contender, workload) {
  const job = { contender, workload: { ...workload, path: dataPath(workload.file) }, runs: Number(options.runs) }
  const args = ['--max-old-space-size=8192', join(import.meta.dirname, 'measure.mjs'), JSON.stringify(job)]
  return JSON.parse(execFileSync(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] }))
}

await makeData()
console.log(`Node ${process.versions.node}, ${cpus()[0].model}, one thread, best of ${options.runs}\n`)
console.log('| Workload | Contender | Time (ms) | Our time over theirs | Peak memory (MB) | Our memory over theirs |')
console.log('| --- | --- | ---: | ---: | ---: | ---: |')

for (const workload of WORKLOADS.filter(({ name }) => name.includes(options.only))) {
  let ours
  for (const contender of options.contenders.split(',')) {
    const result = measure(contender, workload)
    if (!result) continue
    ours ??= result
    if (!sameAnswer(result.answer, ours.answer)) {
      const answers = [ours, result].map(({ answer }) => JSON.stringify(answer)).join('\n')
      throw new Error(`${contender} gives another answer to "${workload.name}":\n${answers}`)
    }
    const figures = ['ms', 'peakMb'].flatMap(key => [
      result[key].toFixed(0),
      result === ours ? '' : (ours[key] / result[key]).toFixed(3),
    ])
    console.log(`| ${result === ours ? workload.name : ''} | ${contender} | ${figures.join(' | ')} |`)
  }
}
