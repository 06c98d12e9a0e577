import { describe, expect, it } from 'vitest'
import { count, InvalidArgumentError, open, type Scan, type ScanStats, sum } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { range, recordingSource } from '../support/reading.js'
import { firstColumn, measure } from '../support/scanning.js'
import * as w from '../support/writer/index.js'

const midpoints: number[] = []
/** Four row groups of five pages, with nothing to skip by. */
const file = fileOf(w.required('id', w.INT32), range(40), {
  rowGroupRows: 10,
  pageSlots: 2,
  editChunk: chunk => midpoints.push(chunk.data_page_offset + Math.floor(chunk.total_compressed_size / 2)),
})
const dataset = await open(file)

describe('slices', () => {
  it.each<[string, (scan: Scan) => Scan, number[], number]>([
    ['limit', scan => scan.limit(3), [0, 1, 2], 2],
    ['limit 0', scan => scan.limit(0), [], 0],
    ['offset', scan => scan.offset(37), [37, 38, 39], 2],
    ['offset past the end', scan => scan.offset(41), [], 0],
    ['tail', scan => scan.tail(3), [37, 38, 39], 2],
    ['tail 0', scan => scan.tail(0), [], 0],
    ['offset, limit', scan => scan.offset(19).limit(2), [19, 20], 2],
    ['tail, offset', scan => scan.tail(22).offset(20), [38, 39], 1],
    ['limit, tail', scan => scan.limit(24).tail(2), [22, 23], 1],
    ['tail, limit', scan => scan.tail(24).limit(2), [16, 17], 1],
    ['offset, a longer tail', scan => scan.offset(38).tail(5), [38, 39], 1],
  ])('%s decodes only the pages of its rows', async (_, build, result, pagesRead) => {
    expect(await measure(dataset, scan => firstColumn(build(scan)))).toMatchObject({ result, pagesRead })
  })

  it.each<[string, (scan: Scan) => Scan, number[], number]>([
    ['limit', scan => scan.limit(2), [3, 13], 2],
    ['offset, limit', scan => scan.offset(2).limit(1), [14], 2],
    ['tail', scan => scan.tail(1), [33], 1],
    ['a longer tail', scan => scan.tail(2), [14, 33], 3],
  ])('%s follows the filter, and stops at the row group that fills it', async (_, build, result, rowGroupsRead) => {
    const run = await measure(dataset, scan => firstColumn(build(scan.where('id in (3, 13, 14, 33)'))))
    expect(run).toMatchObject({ result, rowGroupsRead, rows: result.length })
  })

  it.each(['limit', 'offset', 'tail'] as const)('%s takes a count, and comes last', async kind => {
    for (const wrong of [-1, 1.5, Number.NaN, '1'])
      expect(() => dataset.scan()[kind](wrong as number)).toThrow(InvalidArgumentError)
    const sliced = dataset.scan()[kind](1)
    expect(() => sliced.where('id > 0')).toThrow(`where cannot follow ${kind}`)
    expect(() => sliced.byteRange(0, 1)).toThrow(`byteRange cannot follow ${kind}`)
    await expect(sliced.explain({ aggregate: { n: count() } })).rejects.toThrow(`aggregate cannot follow ${kind}`)
  })
})

describe('byteRange', () => {
  const idsIn = (start: number, end: number): Promise<unknown[]> => firstColumn(dataset.scan().byteRange(start, end))

  it('keeps the row groups whose midpoint is at its start or before its end', async () => {
    expect(await idsIn(midpoints[1], midpoints[2])).toEqual(range(20).slice(10))
    expect(await idsIn(midpoints[1] + 1, midpoints[2] + 1)).toEqual(range(30).slice(20))
    expect(await idsIn(midpoints[3], Number.POSITIVE_INFINITY)).toEqual(range(40).slice(30))
  })

  it.each([7, 100, 333])('covers the file once in steps of %i bytes', async step => {
    const parts = await Promise.all(range(Math.ceil(file.length / step)).map(i => idsIn(i * step, (i + 1) * step)))
    expect(parts.flat()).toEqual(range(40))
  })

  it('narrows an earlier range, and comes before slices and aggregates', async () => {
    const scan = dataset.scan().byteRange(midpoints[1], file.length).byteRange(0, midpoints[3])
    expect(await firstColumn(scan.tail(1))).toEqual([29])
    expect(await firstColumn(scan.offset(1).limit(1))).toEqual([11])
    expect(await scan.aggregate({ n: count() })).toEqual({ n: 20 })
  })

  it.each([
    [-1, 5],
    [5, 4],
    [0, Number.NaN],
  ])('refuses %d to %d', (start, end) => {
    expect(() => dataset.scan().byteRange(start, end)).toThrow(InvalidArgumentError)
  })
})

const RUNS: [string, (scan: Scan) => Promise<unknown>][] = [
  ['a filter that passes nothing', scan => scan.where('id < 0').toArray()],
  ['the count behind a tail', scan => scan.where('id < 0').tail(1).toArray()],
  ['an aggregate', scan => scan.aggregate({ total: sum('id') })],
]

describe('a signal', () => {
  it.each(RUNS)('stops the decoding of %s', async (_, run) => {
    const controller = new AbortController()
    const ends: ScanStats[] = []
    const onProgress = (): void => controller.abort('enough')
    const scan = dataset.scan({ signal: controller.signal, batchSize: 2, onProgress, onStats: end => ends.push(end) })
    await expect(run(scan)).rejects.toBe('enough')
    expect(ends).toMatchObject([{ pagesRead: 1 }])
  })

  it('stops an aggregate that footers answer', async () => {
    const controller = new AbortController()
    const scan = dataset.scan({ signal: controller.signal, onProgress: () => controller.abort('enough') })
    await expect(scan.aggregate({ n: count() })).rejects.toBe('enough')
  })
})

describe('onProgress', () => {
  it.each(RUNS)('reports on %s as it goes', async (_, run) => {
    const reports: ScanStats[] = []
    const { pagesRead } = await measure(dataset, run, { onProgress: report => reports.push(report) })
    expect(pagesRead).toBe(20)
    expect([...new Set(reports.map(report => report.pagesRead))]).toEqual([5, 10, 15, 20])
  })

  it('counts the rows returned, and the bytes that the source gave', async () => {
    const source = recordingSource(fileOf(w.required('id', w.INT32), range(40), { rowGroupRows: 10, pageIndex: true }))
    const reports: ScanStats[] = []
    await (await open(source))
      .scan({ onProgress: report => reports.push(report) })
      .where('id != 15')
      .toArray()
    expect(reports.map(({ rows }) => rows)).toEqual([10, 19, 29, 39])
    expect(reports.at(-1)?.bytesRead).toBe(source.reads.reduce((sum, { length }) => sum + length, 0))
  })
})
