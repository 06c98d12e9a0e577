// Runs the same programs on @dsnp/parquetjs and on marquet/compat/parquetjs, and prints a table of their times.
//   npm run build && npm --prefix test/compat/peers ci --ignore-scripts && node bench/parquetjs.mjs [rows] [runs]

import { mkdtempSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import ours from '../dist/parquetjs.js'

const real = createRequire(new URL('../test/compat/peers/', import.meta.url))('@dsnp/parquetjs')
const [ROWS = 200_000, RUNS = 3] = process.argv.slice(2).map(Number)

const column = (type, options) => ({ type, compression: 'SNAPPY', ...options })

const definition = () => ({
  id: column('INT64'),
  pickup_at: column('TIMESTAMP_MILLIS'),
  passengers: column('INT32', { optional: true }),
  distance: column('DOUBLE'),
  fare: column('DOUBLE'),
  payment: column('UTF8'),
  reference: column('UTF8'),
  is_shared: column('BOOLEAN'),
  tags: column('UTF8', { repeated: true }),
})

const trips = Array.from({ length: ROWS }, (_, i) => {
  const noise = Math.imul(i, 0x9e3779b1) >>> 0
  return {
    id: BigInt(i),
    pickup_at: new Date(1_700_000_000_000 + 1000 * i + (noise % 1000)),
    passengers: noise % 11 === 0 ? null : 1 + (noise % 5),
    distance: (noise % 3000) / 100,
    fare: (noise % 9973) / 100,
    payment: ['card', 'cash', 'voucher'][noise % 3],
    reference: `trip-${noise.toString(36)}`,
    is_shared: noise % 7 === 0,
    tags: ['night', 'airport'].slice(noise % 3),
  }
})

async function write(parquet, path) {
  const writer = await parquet.ParquetWriter.openFile(new parquet.ParquetSchema(definition()), path)
  for (const trip of trips) await writer.appendRow(trip)
  await writer.close()
}

async function totalFare(parquet, path, columns) {
  const reader = await parquet.ParquetReader.openFile(path)
  const cursor = reader.getCursor(columns)
  let total = 0
  for (let row = await cursor.next(); row; row = await cursor.next()) total += row.fare
  await reader.close()
  return total
}

const expected = trips.reduce((total, trip) => total + trip.fare, 0)

async function read(parquet, path, columns) {
  const total = await totalFare(parquet, path, columns)
  if (total !== expected) throw new Error(`the fares add up to ${total}, not ${expected}`)
}

/** The medians of the time that passed and of the processor time, in milliseconds. */
async function measure(program) {
  const runs = []
  while (runs.length < RUNS) {
    const [start, startUsage] = [performance.now(), process.cpuUsage()]
    await program()
    const { user, system } = process.cpuUsage(startUsage)
    runs.push([performance.now() - start, (user + system) / 1000])
  }
  return [0, 1].map(kind => runs.map(run => run[kind]).sort((a, b) => a - b)[RUNS >> 1])
}

const folder = mkdtempSync(join(tmpdir(), 'marquet-bench-'))
const fileOf = parquet => join(folder, parquet === real ? 'real.parquet' : 'ours.parquet')

// Both read the file that the real package wrote.
const PROGRAMS = {
  'Write with `appendRow`': parquet => write(parquet, fileOf(parquet)),
  'Read all columns with `cursor.next()`': parquet => read(parquet, fileOf(real)),
  'Read two columns': parquet => read(parquet, fileOf(real), ['fare', 'payment']),
}

try {
  console.log(`| ${ROWS.toLocaleString('en')} rows | @dsnp/parquetjs | Marquet | Speed-up | In processor time |`)
  console.log('| --- | ---: | ---: | ---: | ---: |')
  for (const [name, program] of Object.entries(PROGRAMS)) {
    const [theirs, mine] = [await measure(() => program(real)), await measure(() => program(ours))]
    const ratios = [0, 1].map(kind => `${(theirs[kind] / mine[kind]).toFixed(1)}×`)
    console.log(`| ${name} | ${theirs[0].toFixed(0)} ms | ${mine[0].toFixed(0)} ms | ${ratios.join(' | ')} |`)
  }
  await read(real, fileOf(ours))
} finally {
  rmSync(folder, { recursive: true })
}
