import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { ReadableStream as WebStream } from 'node:stream/web'
import { setImmediate } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { toArrowStream } from '../../src/arrow/index.js'
import { InvalidArgumentError, open, type Scan, type ScanOptions, type ScanStats } from '../../src/index.js'
import { everyType } from '../arrow/every-type.js'
import { outputOf } from '../cli/marquet.js'
import { fileOf } from '../support/one-column.js'
import { collect, expectFailure, range } from '../support/reading.js'
import { INT32, required } from '../support/writer/index.js'

const ROWS = 20_000
const file = fileOf(required('n', INT32), range(ROWS), { rowGroupRows: 1000 })
const dataset = await open(file)

/** A scan, and the figures of its runs that have ended. */
function watched(options: ScanOptions = {}, source = dataset): { scan: Scan; ended: ScanStats[] } {
  const ended: ScanStats[] = []
  return { scan: source.scan({ threads: 1, batchSize: 100, ...options, onStats: stats => ended.push(stats) }), ended }
}

describe.each([
  ['Readable.from', <T>(items: AsyncIterable<T>): AsyncIterable<T> => Readable.from(items)],
  ['ReadableStream.from', <T>(items: AsyncIterable<T>): AsyncIterable<T> => WebStream.from(items)],
])('%s', (_, from) => {
  test('gives every row and batch', async () => {
    const rows = range(ROWS).map(n => ({ n }))
    expect(await collect(from(dataset.scan().rows()))).toEqual(rows)
    expect((await collect(from(dataset.scan().batches()))).flatMap(batch => batch.toRows())).toEqual(rows)
  })

  test.each(['rows', 'batches'] as const)('ends a scan of %s that is left, and passes on errors', async kind => {
    const { scan, ended } = watched()
    for await (const _ of from<unknown>(scan[kind]())) break
    await vi.waitFor(() => expect(ended).toHaveLength(1), 30_000)
    expect(ended[0].rows).toBeLessThan(ROWS)
    await expectFailure(collect(from<unknown>(scan.select('m')[kind]())), InvalidArgumentError, /no column m/)
  })
})

describe.each([
  ['jsonLines', (scan: Scan) => scan.jsonLines()],
  ['toArrowStream', (scan: Scan) => toArrowStream(scan)],
])('%s', (_, streamOf) => {
  test('reads no further than its reader, and ends the scan when cancelled', async () => {
    const { scan, ended } = watched()
    const reader = streamOf(scan).getReader()
    await reader.read()
    for (let turn = 0; turn < 50; turn++) await setImmediate()
    await reader.cancel()
    expect(ended.map(stats => stats.rows)).toEqual([100])
  })

  test('can be cancelled while no row passes the filter', async () => {
    let cancelled: Promise<void> | undefined
    const onProgress = (): void => {
      cancelled ??= reader.cancel()
    }
    const { scan, ended } = watched({ pushdown: false, onProgress })
    const reader = streamOf(scan.where(`n = ${ROWS - 1}`)).getReader()
    expect((await reader.read()).done).toBe(true)
    await cancelled
    expect(ended).toMatchObject([{ rows: 0 }])
  })

  test('starts nothing until it is read', async () => {
    const { scan, ended } = watched()
    const stream = streamOf(scan)
    await setImmediate()
    await stream.cancel()
    expect(ended).toEqual([])
  })

  test("fails with the scan's error, or its signal's reason", async () => {
    await expectFailure(text(streamOf(dataset.scan().where('m = 1'))), InvalidArgumentError, /no column m/)
    const controller = new AbortController()
    const reader = streamOf(watched({ signal: controller.signal }).scan).getReader()
    await reader.read()
    controller.abort(new Error('enough'))
    await expect(reader.read()).rejects.toThrow('enough')
  })
})

describe('JSON Lines over HTTP', () => {
  async function serve(scan: Scan): Promise<string> {
    const server = createServer((_, response) => {
      // It rejects when the client hangs up.
      pipeline(scan.jsonLines(), response).catch(() => {})
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => {
      server.close().closeAllConnections()
    })
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
  }
  const bodyOf = async (scan: Scan): Promise<string> => (await fetch(await serve(scan))).text()

  test('has a line for each row', async () => {
    expect(await bodyOf(dataset.scan())).toBe(
      range(ROWS)
        .map(n => `{"n":${n}}\n`)
        .join(''),
    )
    expect(await bodyOf(dataset.scan().limit(0))).toBe('')
  })

  test('has the text of the command', async () => {
    const input = everyType()
    const body = await bodyOf((await open(input)).scan())
    expect(body).toContain('"u64":18446744073709551615,')
    expect(body).toBe(await outputOf(['cat', '-'], { input }))
  })

  test('ends the scan when the client hangs up', async () => {
    // Far more text than sockets hold.
    const { scan, ended } = watched({}, await open(new Array(1000).fill(file)))
    const reader = (await fetch(await serve(scan))).body?.getReader()
    await reader?.read()
    await reader?.cancel()
    await vi.waitFor(() => expect(ended).toHaveLength(1), 30_000)
    expect(ended[0].rows).toBeLessThan(1000 * ROWS)
  })
})
