import { appendFileSync, renameSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs'
import { relative } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, it } from 'vitest'
import { type ByteSource, InvalidArgumentError, open, type Source, SourceError } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { collect, expectFailure, range, readValues, recordingSource } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const field = w.required('n', w.INT32)
const values = range(100)
const bytes = fileOf(field, values, { rowGroupRows: 25 })
const path = folder.write('naïve 100% #1.parquet', bytes)
const slice = (offset: number, length: number): Uint8Array => bytes.subarray(offset, offset + length)

it.each<[string, Source]>([
  ['a path', path],
  ['a relative path', relative(process.cwd(), path)],
  ['a file URL', pathToFileURL(path)],
  ['a file URL as text', pathToFileURL(path).href],
  ['bytes', bytes],
  ['a Buffer', Buffer.from(bytes)],
  ['an unaligned view into a larger buffer', w.concat([[1, 2, 3], bytes, [4]]).subarray(3, -1)],
  ['an ArrayBuffer', bytes.slice().buffer],
  ['a Blob', new Blob([bytes.slice(0, 50), bytes.slice(50)])],
  ['a ByteSource that answers at once', { size: bytes.length, read: slice }],
  ['a ByteSource that answers later', recordingSource(bytes)],
])('reads %s', async (_, source) => {
  expect(await readValues(source)).toEqual(values)
})

it.each([[undefined], [null], [42], [''], [{ size: 3 }], [{ size: -1, read: slice }]])('refuses %j', async source => {
  await expect(open(source as Source)).rejects.toBeInstanceOf(InvalidArgumentError)
})

it("neither changes the caller's bytes nor hands out views of them", async () => {
  const own = bytes.slice()
  const batches = await collect((await open(own)).scan().batches())
  expect(own).toEqual(bytes)
  own.fill(0)
  expect(batches.flatMap(batch => batch.column('n').toArray())).toEqual(values)
})

describe('a ByteSource', () => {
  /** Sound until the footer has been read. */
  async function scanWith(read: ByteSource['read']): Promise<unknown> {
    const source: ByteSource = { name: 'my-store', size: bytes.length, read: slice }
    const dataset = await open(source)
    source.read = read
    return dataset.scan().toArray()
  }

  it('is never asked for bytes that it does not have', async () => {
    const source = recordingSource(fileOf(field, values, { createdBy: 'parquet-mr version 1.0.0' }))
    expect(await readValues(source)).toEqual(values)
    expect(source.reads.filter(({ offset, length }) => offset < 0 || offset + length > source.size)).toEqual([])
  })

  it.each([-1, 1])('fails if a read is off by %i bytes', async error => {
    const read = (_: number, length: number) => new Uint8Array(length + error)
    await expectFailure(open({ name: 'my-store', size: bytes.length, read }), SourceError, /my-store.*gave/)
    await expectFailure(scanWith(read), SourceError, /my-store, column n, row group 0.*gave/)
  })

  it('has its failure passed on as the cause', async () => {
    const cause = new Error('the disk is gone')
    const scanning = scanWith(() => Promise.reject(cause))
    await expectFailure(scanning, SourceError, /my-store.*the disk is gone/)
    await expect(scanning).rejects.toHaveProperty('cause', cause)
  })

  it('can be scanned again after a failure', async () => {
    let failures = 0
    const dataset = await open({
      size: bytes.length,
      read: (offset, length) => (failures-- > 0 ? Promise.reject(new Error('busy')) : slice(offset, length)),
    })
    failures = 1
    await expect(dataset.scan().toArray()).rejects.toBeInstanceOf(SourceError)
    expect(await dataset.scan().toArray()).toHaveLength(values.length)
  })
})

describe('a file that changes during a scan', () => {
  const sameSize = fileOf(field, values.toReversed(), { rowGroupRows: 25 })

  it.each<[string, (path: string) => void, RegExp]>([
    ['overwritten', path => writeFileSync(path, sameSize), /changed/],
    ['replaced', path => renameSync(folder.write('next.parquet', sameSize), path), /changed/],
    ['truncated', path => truncateSync(path, 10), /changed/],
    ['appended to', path => appendFileSync(path, 'more'), /changed/],
    ['removed', path => rmSync(path), /no such file/],
  ])('is a SourceError when it is %s', async (name, change, message) => {
    const path = folder.write(`${name}.parquet`, bytes)
    // File times are coarse, so the change could otherwise get the same one.
    utimesSync(path, 1000, 1000)
    const batches = (await open(path)).scan().batches()
    await batches.next()
    change(path)
    await expectFailure(collect(batches), SourceError, message)
  })
})
