import { describe, expect, it } from 'vitest'
import { type ByteSource, count, open } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { range, readValues, recordingSource } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { pageHeader } from '../support/writer/parquet-thrift.js'

const MB = 1 << 20

/** The bytes, with zeros that take no memory inserted at `holeStart`. */
function sourceWithHole(bytes: Uint8Array, holeStart: number, holeBytes: number): ByteSource {
  const byteAt = (at: number): number =>
    at < holeStart ? bytes[at] : at < holeStart + holeBytes ? 0 : bytes[at - holeBytes]
  return {
    size: bytes.length + holeBytes,
    read(offset, length) {
      if (length > 4 * MB) throw new Error('the hole is being read')
      return new Uint8Array(length).map((_, i) => byteAt(offset + i))
    },
  }
}

describe('large offsets', () => {
  const field = w.required('n', w.INT32)

  it.each([2 ** 31 - 100, 2 ** 32 - 100, 2 ** 40])('work for chunks that start %d bytes in', async holeBytes => {
    const options = { holeBytes, rowGroupRows: 50, pageSlots: 10, dictionary: 'RLE_DICTIONARY' } as const
    const dataset = await open(sourceWithHole(fileOf(field, range(200), options), 4, holeBytes))
    expect((await dataset.metadata()).rowGroups[0].columns[0].metaData?.dictionaryPageOffset).toBe(holeBytes + 4)
    expect(await dataset.scan().toArray()).toEqual(range(200).map(n => ({ n })))
  })

  it('work inside a chunk of more than 2 GB', async () => {
    const holeBytes = 2 ** 31 - 1
    const header = { type: 'INDEX_PAGE', compressed_page_size: holeBytes, uncompressed_page_size: holeBytes } as const
    const bytes = fileOf(field, range(20), {
      pageSlots: 5,
      editPages: pages => [{ header, body: new Uint8Array(0) }, ...pages],
      editChunk: metadata => {
        metadata.data_page_offset = 4
        metadata.total_compressed_size += holeBytes
      },
    })
    expect(await readValues(sourceWithHole(bytes, 4 + pageHeader.encode(header).length, holeBytes))).toEqual(range(20))
  })
})

describe('a chunk of 32 MB', () => {
  const PAGES = 512
  const pageValues = Int32Array.from(range(16_384))
  const page = w.rawV1Page(pageValues.length, 'PLAIN', new Uint8Array(pageValues.buffer))
  const rowCount = PAGES * pageValues.length
  const bytes = w.writePages([w.required('n', w.INT32)], [{ rowCount, chunks: [new Array(PAGES).fill(page)] }])

  async function openRecorded() {
    const source = recordingSource(bytes)
    const bytesRead = (): number => source.reads.reduce((sum, { length }) => sum + length, 0)
    return { dataset: await open(source), reads: source.reads, bytesRead }
  }

  it('is read once, in small pieces, and only a little ahead of its batches', async () => {
    const { dataset, reads, bytesRead } = await openRecorded()
    let rows = 0
    for await (const batch of dataset.scan({ batchSize: 50_000 }).batches()) {
      rows += batch.length
      expect(batch.column('n').at(-1)).toBe((rows - 1) % pageValues.length)
      expect(bytesRead() - 4 * rows).toBeLessThan(6 * MB)
    }
    expect(rows).toBe(rowCount)
    expect(Math.max(...reads.map(({ length }) => length))).toBeLessThanOrEqual(4 * MB)
    expect(bytesRead()).toBeLessThan(bytes.length + MB / 4)
  })

  it('costs about a page under a small limit, as its statistics say', async () => {
    const { dataset, bytesRead } = await openRecorded()
    const reported: unknown[] = []
    const scan = dataset.scan({ onStats: stats => reported.push(stats) })
    expect(await scan.limit(3).toArray()).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }])
    expect(bytesRead()).toBeLessThan(MB / 2)
    expect(reported).toEqual([{ rows: 3, bytesRead: bytesRead(), filesRead: 1, rowGroupsRead: 1, pagesRead: 1 }])
  })

  it('is not read to count its rows, or for a limit of 0', async () => {
    const { dataset, reads } = await openRecorded()
    reads.length = 0
    expect(await dataset.scan().aggregate({ n: count() })).toEqual({ n: rowCount })
    expect(await dataset.scan().limit(0).toArray()).toEqual([])
    expect(reads).toEqual([])
  })
})

it('makes batches of wide rows shorter than the batch size', async () => {
  const page = w.rawV1Page(1, 'PLAIN', w.lengthPrefixed(new Uint8Array(MB)), { codec: w.CODECS.lz4Raw })
  const chunks = [new Array(100).fill(page)]
  const bytes = w.writePages([w.required('blob', w.BINARY)], [{ rowCount: 100, chunks }], { codec: w.CODECS.lz4Raw })
  const sizes: number[] = []
  for await (const batch of (await open(bytes)).scan().batches()) sizes.push(batch.column('blob').values.length)
  expect(sizes.reduce((sum, size) => sum + size)).toBe(100 * MB)
  expect(Math.max(...sizes)).toBeLessThanOrEqual(64 * MB)
})
