// Runs scans by the thousand, and prints what the process holds before and after.

import { countDescriptors, holdings } from './holdings.mjs'

const { places, warmUp, inARow, atOnce } = JSON.parse(process.argv[2])
const { everyScan } = await import('./scans.mjs')
const { open } = await import('../../dist/index.js')
const { signal } = new AbortController()

// Workers have descriptors of their own, so they are started before those are counted.
await (await open(places.file.good)).scan({ threads: 2 }).toArray()
const usualDescriptors = countDescriptors()
const scans = await everyScan(places, signal)

async function runInARow(count) {
  for (let i = 0; i < count; i++) await scans[i % scans.length]()
}

const runAtOnce = count => Promise.all(Array.from({ length: count }, (_, i) => scans[i % scans.length]()))

await runInARow(warmUp)
const before = await holdings(signal, usualDescriptors)
await runInARow(inARow)
const afterInARow = await holdings(signal, before.descriptors)
await runAtOnce(atOnce)
const afterAtOnce = await holdings(signal, before.descriptors)
console.log(JSON.stringify({ cpu: process.cpuUsage(), usualDescriptors, before, afterInARow, afterAtOnce }))
