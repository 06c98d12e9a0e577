import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { count, DecryptionError, MarquetError, open, sum, UnsupportedError } from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure, range, readRows } from '../support/reading.js'
import { filtered } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { encryptedFile, FOOTER, KEYS, ROWS } from './files.js'

const folder = tempFolder()
const sql = await startDuckDb()
const keys = KEYS

describe.each([false, true])('with a plaintext footer: %s', plaintextFooter => {
  describe.each([false, true])('and CTR pages: %s', ctr => {
    it.each([
      ['version 1 pages', {}, {}],
      ['compressed pages with checksums', {}, { codec: w.CODECS.snappy, crc: true }],
      ['pages with no index', {}, { pageIndex: false }],
      ['version 2 pages that are encrypted whole', {}, { pageVersion: 2, crc: true }],
      [
        'version 2 pages with plaintext levels',
        { plaintextLevels: true },
        { pageVersion: 2, crc: true, codec: w.CODECS.gzip },
      ],
    ] as const)('reads %s', async (_, encryption, options) => {
      const bytes = encryptedFile({ plaintextFooter, ctr, ...encryption }, options)
      for (const source of [bytes, folder.write('file.parquet', bytes), new Blob([bytes])]) {
        const scan = (await open(source, { keys })).scan()
        expect(await scan.toArray()).toEqual(ROWS)
        expect(await scan.offset(95).limit(7).toArray()).toEqual(ROWS.slice(95, 102))
        expect(await scan.where("name = 'name 3'").toArray()).toEqual(ROWS.filter(({ name }) => name === 'name 3'))
      }
    })
  })

  it('skips by encrypted statistics, indexes and Bloom filters', async () => {
    const file = await open(encryptedFile({ plaintextFooter }), { keys })
    const one = await filtered(file, 'salary = 1150')
    expect(one).toMatchObject({ result: [75], rowGroupsRead: 1 })
    expect(one.pagesRead).toBeLessThanOrEqual(4)
    expect(await filtered(file, 'salary = 1151')).toMatchObject({ result: [], pagesRead: 0 })
    expect((await filtered(file, 'salary = 1151', { bloomFilters: false })).pagesRead).toBe(1)
  })

  it('needs only the keys of the columns that it touches', async () => {
    const scan = (await open(encryptedFile({ plaintextFooter }), { keys: { footer: FOOTER } })).scan()
    expect(await scan.select('id', 'name').toArray()).toEqual(ROWS.map(({ id, name }) => ({ id, name })))
    expect(await scan.aggregate({ n: count() })).toEqual({ n: 120 })
    expect(await scan.select('id').explain()).toBeDefined()
    await expectFailure(scan.aggregate({ all: sum('salary') }), DecryptionError, /column salary.*key.*not given/)
    await expectFailure(scan.select('id').where('salary < 0').toArray(), DecryptionError, /column salary/)
  })

  it.each([
    ['GCM', {}, {}],
    ['CTR with checksums', { ctr: true }, { crc: true }],
  ])('never gives other rows for a changed byte under %s', async (_, encryption, options) => {
    const rows = ROWS.slice(0, 4)
    const bytes = encryptedFile(
      { plaintextFooter, columnKeys: {}, ...encryption },
      { ...options, bloomBlocks: 0, statistics: false, pageIndex: false },
      rows,
    )
    const outcomes = new Set<string>()
    // The magic at the start is never read.
    for (const at of range(bytes.length).slice(4)) {
      const changed = bytes.with(at, bytes[at] ^ (1 << (at % 8)))
      const read = await readRows(changed, { keys }).catch(
        error => expect(error).toBeInstanceOf(MarquetError) && undefined,
      )
      if (read) expect(read, `byte ${at}`).toEqual(rows)
      outcomes.add(read ? 'same' : 'refused')
      // Only the description of an encrypted footer, whose key metadata is unused here, is not authenticated.
      if (plaintextFooter) expect(read, `byte ${at}`).toBeUndefined()
    }
    expect(outcomes).toContain('refused')
  })
})

it('reads the plaintext columns under a plaintext footer with no key', async () => {
  const scan = (await open(encryptedFile({ plaintextFooter: true }))).scan()
  expect(await scan.select('id').tail(1).toArray()).toEqual([{ id: 119 }])
  await expectFailure(scan.toArray(), DecryptionError, /column name.*footer key/)
})

it.each(['columnIndex', 'offsetIndex', 'bloomFilter'] as const)('refuses a changed %s', async part => {
  const bytes = encryptedFile({ columnKeys: {} })
  const chunk = (await (await open(bytes, { keys })).metadata()).rowGroups[0].columns[2]
  const at = { ...chunk, ...chunk.metaData }[`${part}Offset`] + 20
  const scan = (await open(bytes.with(at, bytes[at] ^ 1), { keys })).scan().where('salary = 1050')
  await expectFailure(scan.toArray(), DecryptionError, /column salary, row group 0: the .* cannot be decrypted/)
})

it('refuses a page that stands in for another', async () => {
  const bytes = encryptedFile({ columnKeys: {} })
  const { dataPageOffset: start, totalCompressedSize } = (await (await open(bytes, { keys })).metadata()).rowGroups[0]
    .columns[0].metaData
  bytes.copyWithin(start + totalCompressedSize / 6, start, start + totalCompressedSize / 6)
  await expectFailure(readRows(bytes, { keys }), DecryptionError, /column id, row group 0, page 1/)
})

it('refuses GCM pages that are passed off as CTR ones', async () => {
  const bytes = encryptedFile({ columnKeys: {} })
  const footerStart = bytes.length - 8 - Buffer.from(bytes).readUInt32LE(bytes.length - 8)
  expect(bytes[footerStart + 1]).toBe(0x1c)
  await expectFailure(readRows(bytes.with(footerStart + 1, 0x2c), { keys }), DecryptionError, /was changed/)
})

it("names DuckDB's own scheme", async () => {
  const [path, text] = [join(folder.path, 'duckdb.parquet'), '0123456789112345']
  await sql(`pragma add_parquet_key('k', '${text}'); set force_mbedtls_unsafe = 'true'`)
  await sql(`copy (select 1) to '${path}' (encryption_config {footer_key: 'k'})`)
  await expectFailure(readRows(path, { keys: { footer: Buffer.from(text) } }), UnsupportedError, /DuckDB/)
})
