// Loads that a service meets, each once and in a new process: what matters is their memory, and how long they stall it.
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DATA, makeFiles } from './data.mjs'

const OUTPUT = ['written-by-marquet.parquet', '--force']

// biome-ignore format: a line for each
const LOADS = {
  'agg, with 4,000,000 groups': ['command', 'agg', 'lines.snappy.parquet', '--select=count(*), sum(price)', '--group-by=order_id,part_id'],
  '40 jsonLines() streams that stall for 3 s': ['stalledStreams', 'trips.snappy.parquet'],
  'convert JSON Lines with 3,000 keys, one to a row': ['command', 'convert', 'sparse.jsonl', ...OUTPUT],
  'isIn of 1,000,000 values': ['listOfIntegers', 'trips.snappy.parquet'],
  'a string of 200 MB, by rows()': ['rows', 'long-string.parquet'],
  'the same by cat': ['command', 'cat', 'long-string.parquet'],
  'the same by convert': ['command', 'convert', 'long-string.parquet', ...OUTPUT],
  '50 scans at once': ['manyScans', 'trips.zstd.parquet'],
  '1,000,000 groups as objects': ['manyGroups', 'lines.snappy.parquet'],
  'convert --order-by, of 30,000,000 trips (over 2 GB)': ['command', 'convert', '{trips,shuffled}.*.parquet', ...OUTPUT, '--order-by=total_amount'],
}

const LONG_STRING =
  "COPY (SELECT string_agg(md5(i::VARCHAR), '') AS text FROM range(6250000) t(i)) TO 'long-string.parquet'"

function writeSparseLines() {
  const lines = Array.from({ length: 30_000 }, (_, i) => `{"key${i % 3000}":${i}}\n`)
  writeFileSync('sparse.jsonl', lines.join(''))
}

export async function measureService(isChosen) {
  const chosen = Object.entries(LOADS).filter(([name]) => isChosen({ name: `Service: ${name}` }))
  if (chosen.length === 0) return
  await makeFiles('service', LONG_STRING, writeSparseLines)
  console.log('\n| Load | Time | Peak memory | Longest stall |\n| --- | ---: | ---: | ---: |')
  for (const [name, args] of chosen) {
    // Through a shell, since a child that Node starts itself inherits its figure for peak memory.
    const node = [process.execPath, join(import.meta.dirname, 'service-load.mjs'), ...args]
    const options = { cwd: DATA, stdio: ['ignore', 'ignore', 'pipe', 'pipe'], encoding: 'utf8' }
    const { status, output } = spawnSync('sh', ['-c', '"$@"; exit $?', 'sh', ...node], options)
    if (status !== 0) throw new Error(`"${name}" failed: ${output[2]}`)
    const { seconds, peakMb, stallMs } = JSON.parse(output[3])
    console.log(`| ${name} | ${seconds.toFixed(1)} s | ${peakMb.toFixed(0)} MB | ${stallMs.toFixed(0)} ms |`)
  }
}
