// `npm run fuzz`: reads damaged inputs, and fails unless each ends in a result or a MarquetError, within the caps.

import { parseArgs } from 'node:util'
import { kernelNames } from './harness/instrument.mjs'
import { CAPS, fuzz } from './harness/supervise.mjs'

const USAGE = 'usage: npm run fuzz -- [--count N] [--seed N] [--target NAME]... [--seconds N] [--megabytes N]'
const CODES = { read: 'read', corrupt: 'CORRUPT_FILE', unsupported: 'UNSUPPORTED', limit: 'LIMIT_EXCEEDED' }
const HEADINGS = ['inputs', ...Object.keys(CODES), 'other error', 'findings', 'CPU s', 'peak MB']

const text = { type: 'string' }
const { values: flags } = parseArgs({
  options: { count: text, seed: text, seconds: text, megabytes: text, target: { ...text, multiple: true } },
})

function numberOf(name, fallback) {
  if (flags[name] === undefined) return fallback
  if (/^\d{1,9}$/.test(flags[name])) return Number(flags[name])
  console.error(USAGE)
  process.exit(2)
}

function printRow(name, cells) {
  console.log(name.padEnd(14) + cells.map(cell => cell.toLocaleString('en').padStart(12)).join(''))
}

function figuresOf({ inputs, outcomes, findings, seconds, megabytes }) {
  const counts = Object.values(CODES).map(code => outcomes[code] ?? 0)
  const others = counts.reduce((left, count) => left - count, inputs - findings.length)
  return [inputs, ...counts, others, findings.length, Math.round(10 * seconds) / 10, Math.round(megabytes)]
}

function onFinding({ target, seed, finding }) {
  console.error(`\nnpm run fuzz -- --target ${target} --seed ${seed} --count 1\n${finding}\n`)
  process.exitCode = 1
}

const seed = numberOf('seed', Math.floor(Math.random() * 1e8))
const caps = { seconds: numberOf('seconds', CAPS.seconds), megabytes: numberOf('megabytes', CAPS.megabytes) }
console.log(`Seeds from ${seed}. An input may take ${caps.seconds} s of CPU time and ${caps.megabytes} MB.\n`)
printRow('target', HEADINGS)
const rows = []
const called = new Set()
for await (const totals of fuzz({ count: numberOf('count', 100_000), seed, targets: flags.target, caps, onFinding })) {
  rows.push(figuresOf(totals))
  printRow(totals.target, rows.at(-1))
  for (const name of totals.called) called.add(name)
}
const totalOf = (heading, i) =>
  rows.reduce((sum, row) => (heading === 'peak MB' ? Math.max(sum, row[i]) : sum + row[i]), 0)
printRow('all', HEADINGS.map(totalOf))
const missed = (await kernelNames()).filter(name => !called.has(name))
if (!flags.target) console.log(`\nKernels that never ran with their accesses checked: ${missed.join(', ') || 'none'}.`)
