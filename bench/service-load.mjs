// node service-load.mjs LOAD ARGUMENTS…: runs one load, and prints its time, peak memory and longest stall as JSON.
import { writeSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { count, isIn, open, sum } from '../dist/index.js'

const MILLION = 1_000_000
const times = (length, make) => Array.from({ length }, (_, i) => make(i))

const LOADS = {
  /** Runs the command in this process, so that its memory is this one's. */
  async command(...args) {
    process.argv.splice(2, Number.POSITIVE_INFINITY, ...args)
    await import('../dist/cli.js')
  },
  async stalledStreams(path) {
    const file = await open(path)
    const readers = times(40, () => file.scan().jsonLines().getReader())
    await Promise.all(readers.map(reader => reader.read()))
    await sleep(3000)
    await Promise.all(readers.map(reader => reader.cancel()))
  },
  async listOfIntegers(path) {
    const filter = isIn(
      'trip_id',
      times(MILLION, i => (i * 7919) % 6_000_000),
    )
    await (await open(path)).scan().where(filter).aggregate({ n: count() })
  },
  async rows(path) {
    for await (const _ of (await open(path)).scan().rows());
  },
  async manyScans(path) {
    const file = await open(path)
    const drain = async () => {
      for await (const _ of file.scan().limit(MILLION).batches());
    }
    await Promise.all(times(50, drain))
  },
  async manyGroups(path) {
    await (await open(path)).scan().aggregate({ total: sum('price') }, { groupBy: ['order_id'] })
  },
}

const [name, ...args] = process.argv.slice(2)
const start = performance.now()
let [tick, stallMs] = [start, 0]
function noteStall() {
  stallMs = Math.max(stallMs, performance.now() - tick)
  tick = performance.now()
}
setInterval(noteStall, 2).unref()
process.on('exit', () => {
  const seconds = (performance.now() - start) / 1000
  writeSync(3, JSON.stringify({ seconds, stallMs, peakMb: process.resourceUsage().maxRSS / 1024 }))
})
await LOADS[name](...args)
noteStall()
