// node bench/memory.mjs: streams row groups of 1 GB, and of a tenth of that, through rows() in a small heap.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { DATA } from './data.mjs'

const NUMBERS = Array.from({ length: 10 }, (_, n) => `hash(i + ${n}) % 1000000000000 AS n${n}`)
const SHAPES = [
  { name: 'text', rows: 1_000_000, columns: 'i, repeat(md5(i::VARCHAR), 32) AS text', codec: 'snappy' },
  { name: 'numbers', rows: 12_500_000, columns: NUMBERS, codec: 'zstd' },
]

async function consume(path) {
  const { open } = await import('../dist/index.js')
  const start = performance.now()
  let count = 0
  for await (const _ of (await open(path)).scan().rows()) {
    // A consumer that stalls gives workers every chance to run ahead.
    if (count++ % 100_000 === 0) await new Promise(resume => setTimeout(resume, 50))
  }
  const seconds = ((performance.now() - start) / 1000).toFixed(1)
  console.log(`${count} rows, ${seconds} s, ${process.resourceUsage().maxRSS >> 10} MB resident`)
}

async function write(path, { columns, codec }, rows) {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const connection = await (await DuckDBInstance.create()).connect()
  await connection.run(
    `COPY (SELECT ${columns} FROM range(${rows}) t(i)) TO '${path}' (COMPRESSION ${codec}, ROW_GROUP_SIZE ${rows})`,
  )
}

async function measureAll() {
  mkdirSync(DATA, { recursive: true })
  for (const shape of SHAPES) {
    for (const rows of [shape.rows / 10, shape.rows]) {
      const path = join(DATA, `${shape.name}-${rows}.parquet`)
      if (!existsSync(path)) await write(path, shape, rows)
      // Through a shell, since a child that Node starts itself inherits its figure for peak memory.
      const node = [process.execPath, '--max-old-space-size=128', import.meta.filename, path]
      console.log(`${shape.name}: ${execFileSync('sh', ['-c', '"$@"; exit $?', 'sh', ...node])}`.trim())
    }
  }
}

await (process.argv[2] ? consume(process.argv[2]) : measureAll())
