// What a dataset keeps of its remote files, and that a changed file is never read by it.

import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { count, type Dataset, type OpenOptions, open, SourceError } from '../../src/index.js'
import { idFile, treeMaker } from '../dataset/trees.js'
import { isSuffix, rangeServer } from '../support/range-server.js'
import { expectFailure, range } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { type MockBucket, startMockS3 } from './mock-s3.js'

const mock = await startMockS3()
const tree = treeMaker()

const FILES = 20
const ROWS = 200

const rowOf = (id: number) => ({ id, text: String(id).padEnd(1000, '.') })

/** Larger than the first request, with a page index. Files of any `first` have the same size. */
const fileFrom = (first: number): Uint8Array =>
  w.writeParquet(
    [w.required('id', w.INT32), w.required('text', w.STRING)],
    range(ROWS).map(i => rowOf(first + i)),
    { statistics: true, pageIndex: true, pageSlots: 50 },
  )

const keyOf = (file: number): string => `t/${String(file).padStart(2, '0')}.parquet`
const OBJECTS = Object.fromEntries(range(FILES).map(file => [keyOf(file), fileFrom(file * ROWS)]))

const lookUp = (dataset: Dataset, id: number): Promise<unknown[]> => dataset.scan().where(`id = ${id}`).toArray()

async function folder(settings: MockBucket = { pageKeys: 1000 }, options: OpenOptions = {}) {
  const bucket = await mock.bucket(OBJECTS, settings)
  const dataset = await open(`${bucket}/t/`, { s3: mock.s3, ...options })
  await lookUp(dataset, 1010)
  return { dataset, objects: mock.objectsOf(bucket) }
}

async function requestsOf(dataset: Dataset, id: number) {
  mock.requests.length = 0
  expect(await lookUp(dataset, id)).toEqual([rowOf(id)])
  const counts = { listings: 0, checks: 0, openings: 0, others: 0 }
  for (const { url, headers } of mock.requests) {
    if (url?.includes('list-type')) counts.listings++
    else if (headers.range === 'bytes=0-0') counts.checks++
    else counts[headers.range?.startsWith('bytes=-') ? 'openings' : 'others']++
  }
  return counts
}

describe('a second lookup in an S3 folder', () => {
  it('costs a listing and its pages', async () => {
    const { dataset } = await folder()
    expect(await requestsOf(dataset, 1011)).toEqual({ listings: 1, checks: 0, openings: 0, others: 1 })
  })

  it('asks single files where the listing is long', async () => {
    const { dataset } = await folder({ pageKeys: 3 })
    expect(await requestsOf(dataset, 1011)).toEqual({ listings: 0, checks: FILES, openings: 0, others: 1 })
  })

  it('asks single files where the listing has no ETags', async () => {
    const { dataset } = await folder({ pageKeys: 1000, listsNoEtags: true })
    expect(await requestsOf(dataset, 1011)).toMatchObject({ checks: FILES, openings: 0 })
  })

  it('keeps nothing without a budget', async () => {
    const { dataset } = await folder(undefined, { http: { maxCacheBytes: 0 } })
    expect(await requestsOf(dataset, 1011)).toMatchObject({ listings: 0, checks: 0, openings: FILES })
  })

  it('keeps the same part of what does not all fit', async () => {
    const { dataset } = await folder(undefined, { http: { maxCacheBytes: 30_000 } })
    await lookUp(dataset, 1011)
    const { openings } = await requestsOf(dataset, 1011)
    expect(openings).toBeGreaterThan(0)
    expect(openings).toBeLessThan(FILES - 4)
  })
})

describe.each<MockBucket>([{ pageKeys: 1000 }, { pageKeys: 3 }])('with listings of $pageKeys keys', settings => {
  it('reads a replaced file anew, whether its old footer ruled it out or in', async () => {
    const { dataset, objects } = await folder(settings)
    objects.set(keyOf(5), fileFrom(9000))
    objects.set(keyOf(9), fileFrom(1005))
    expect(await lookUp(dataset, 9001)).toEqual([rowOf(9001)])
    expect(await lookUp(dataset, 1001)).toEqual([])
    expect(await lookUp(dataset, 1010)).toEqual([rowOf(1010)])
  })

  it('fails for a deleted file, and for a replaced first one', async () => {
    const { dataset, objects } = await folder(settings)
    objects.delete(keyOf(7))
    await expectFailure(lookUp(dataset, 1010), SourceError, /07\.parquet.*no such key/)
    objects.set(keyOf(0), fileFrom(9000))
    await expectFailure(lookUp(dataset, 9001), SourceError, /00\.parquet.*changed/)
  })
})

describe('a list of URLs', () => {
  it('tells apart files that differ only in their queries', async () => {
    const server = await rangeServer({ a: fileFrom(0), b: fileFrom(1000) }, ({ url }) =>
      url.search
        ? { status: 302, headers: { location: `/${url.search.slice(1)}` } }
        : { headers: { etag: '"the same"' } },
    )
    const dataset = await open([`${server.url('get')}?a`, `${server.url('get')}?b`])
    for (const id of [1, 1001, 1, 1001]) expect(await lookUp(dataset, id)).toEqual([rowOf(id)])
  })

  it.each([
    ['"strong"', 0],
    ['W/"weak"', 2],
    [null, 2],
  ])('under the ETag %s is opened %i times by a second scan', async (etag, openings) => {
    const server = await rangeServer({ a: fileFrom(0), b: fileFrom(1000) }, () => ({ headers: { etag } }))
    const dataset = await open([server.url('a'), server.url('b')])
    await lookUp(dataset, 1001)
    server.hits.length = 0
    expect(await lookUp(dataset, 1001)).toEqual([rowOf(1001)])
    expect(server.hits.filter(isSuffix)).toHaveLength(openings)
  })
})

it('does not count the rows of a local file by a footer that it no longer has', async () => {
  const path = join(tree({ 'a.parquet': idFile(1) }), 'a.parquet')
  const scan = (await open(path)).scan()
  writeFileSync(path, fileFrom(0))
  await expectFailure(scan.aggregate({ n: count() }), SourceError, /changed/)
  rmSync(path)
  await expectFailure(scan.aggregate({ n: count() }), SourceError, /no such file/)
})
