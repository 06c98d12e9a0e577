// Every way to run and end a scan. Each checks its own outcome.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { openTable } from '../../dist/iceberg.js'
import { CorruptFileError, open, sum } from '../../dist/index.js'

const REASON = new Error('enough')

/** Each gives an iterable, and says how many rows one of its items stands for. */
const SHAPES = {
  rows: [scan => scan.rows(), () => 1],
  batches: [scan => scan.batches(), batch => batch.length],
  lines: [scan => scan.jsonLines(), bytes => Buffer.from(bytes).toString().split('\n').length - 1],
  aggregate: [
    async function* (scan) {
      yield scan.where("c0 like '%.'").aggregate({ total: sum('id') })
    },
    // The ids count from 0.
    ({ total }) => (1 + Math.sqrt(1 + 8 * Number(total))) / 2,
  ],
}

async function countRows([iterate, rowsIn], scan) {
  let rows = 0
  for await (const item of iterate(scan)) rows += rowsIn(item)
  return rows
}

const ENDINGS = {
  async finished({ good, rows }, shape, options) {
    assert.equal(await countRows(shape, (await good()).scan(options)), rows)
  },
  async failed({ damaged }, shape, options) {
    await assert.rejects(countRows(shape, (await damaged()).scan(options)), CorruptFileError)
  },
  async aborted({ stalling }, shape, options) {
    const controller = new AbortController()
    const own = { ...options, signal: controller.signal, onProgress: () => controller.abort(REASON) }
    await assert.rejects(countRows(shape, (await stalling()).scan(own)), error => error === REASON)
  },
  async left({ stalling }, [iterate], options) {
    for await (const _ of iterate((await stalling()).scan(options))) break
  },
  async dropped({ good }, [iterate], options) {
    const iterator = iterate((await good()).scan(options))[Symbol.asyncIterator]()
    assert.equal((await iterator.next()).done, false)
  },
}

/** `signal` is shared by all but the scans that are aborted. */
export async function everyScan({ rows, remoteRows, file, url, table }, signal) {
  const options = { signal, http: { stallMs: 600_000 } }
  const anew = (opener, place) => () => opener(place, options)
  async function kept(opener, place) {
    const opened = await opener(place, options)
    return () => opened
  }
  // A service may open a source for each scan, or once for all.
  const onDisk = { good: anew(open, file.good), damaged: await kept(open, file.damaged) }
  const inMemory = { good: await kept(open, readFileSync(file.good)), damaged: anew(open, readFileSync(file.damaged)) }
  const remote = {
    rows: remoteRows,
    good: await kept(open, url.good),
    damaged: anew(open, url.damaged),
    stalling: anew(open, url.stalling),
  }
  const iceberg = { good: await kept(openTable, table.good), damaged: await kept(openTable, table.damaged) }
  // The quick ones come more often.
  const quick = [inMemory, onDisk, inMemory, onDisk]
  const sources = [...quick, remote, ...quick, iceberg]
  const ways = Object.entries(SHAPES).flatMap(([name, shape]) =>
    // A promise cannot be left half-way.
    Object.entries(ENDINGS)
      .filter(([ending]) => name !== 'aggregate' || !['left', 'dropped'].includes(ending))
      .map(([, end]) => ({ shape, end })),
  )
  return ways.flatMap(({ shape, end }) =>
    sources.flatMap(source =>
      [1, 2].map(threads => () => end({ rows, stalling: source.good, ...source }, shape, { threads, signal })),
    ),
  )
}
