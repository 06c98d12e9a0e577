import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { CorruptFileError, MarquetError, open, SourceError } from '../../src/index.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, range, readRows } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const field = w.required('n', w.INT32)
const good = fileOf(field, range(40))

const footerLengthOf = (bytes: Uint8Array): number => w.asBuffer(bytes).readUInt32LE(bytes.length - 8)
const withTrailer = (length: number, magic: string): Uint8Array =>
  w.concat([good.subarray(0, -8), w.littleEndian(length, 4), w.utf8(magic)])

it('a missing file is a SourceError that names it', async () => {
  const path = join(folder.path, 'missing.parquet')
  await expectFailure(open(path), SourceError, /missing\.parquet: no such file/)
  await expect(open(path)).rejects.toMatchObject({ code: 'SOURCE', place: { file: path } })
})

describe('a CorruptFileError names the file and says what it is:', () => {
  it.each<[string, string | Uint8Array, RegExp]>([
    ['empty', '', /empty/],
    ['CSV', 'id,name\n1,Ada\n', /not a Parquet file.*CSV/],
    ['long CSV', `id,name\n${'1,Ada\n'.repeat(50_000)}`, /not a Parquet file.*CSV/],
    ['CSV in UTF-16', Buffer.from('\ufeffid,name\n1,Ada\n', 'utf16le'), /CSV/],
    ['JSON Lines', '{"id":1,"name":"Ada"}\n', /JSON/],
    ['an error page', '<!DOCTYPE html><html><body>Not found</body></html>', /HTML/],
    ['an LFS pointer', `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`, /Git LFS/],
    ['gzipped', gzipSync(good), /gzip/],
    ['unknown bytes', Uint8Array.from(range(100)), /not a Parquet file/],
    ['only begun', 'PAR1', /not finished/],
    ['without its footer yet', good.subarray(0, -8 - footerLengthOf(good)), /not finished/],
    ['short of its last byte', good.subarray(0, -1), /truncated/],
    ['short of its start', good.subarray(-20), /cut off/],
    ['with a footer length of 4 GB', withTrailer(2 ** 32 - 1, 'PAR1'), /footer claims/],
    ['with a footer length of 0', withTrailer(0, 'PAR1'), /footer is damaged/],
  ])('%s', async (_, content, message) => {
    const path = folder.write('data.parquet', content)
    await expectFailure(open(path), CorruptFileError, message)
    await expect(open(path)).rejects.toMatchObject({ code: 'CORRUPT_FILE', message: expect.stringContaining(path) })
  })
})

it('a file cut at any length, from either end, is a CorruptFileError', async () => {
  for (let length = 0; length < good.length; length++) {
    await expect(readRows(good.subarray(0, length))).rejects.toBeInstanceOf(CorruptFileError)
    await expect(readRows(good.subarray(good.length - length))).rejects.toBeInstanceOf(CorruptFileError)
  }
})

it('damage names its file, column, row group and page, after the rows before it have come', async () => {
  const bytes = fileOf(w.required('outer', w.group(field)), new Array(12).fill({ n: 1 }), {
    rowGroupRows: 6,
    pageSlots: 2,
    editPages: (pages, _, rowGroup) => (rowGroup === 1 ? pages.with(2, w.rawV1Page(2, 'PLAIN', [0])) : pages),
  })
  const path = folder.write('damaged.parquet', bytes)
  let delivered = 0
  const read = async (): Promise<void> => {
    for await (const _ of (await open(path)).scan({ batchSize: 2 }).rows()) delivered++
  }
  await expect(read()).rejects.toMatchObject({
    place: { file: path, column: 'outer.n', rowGroup: 1, page: 2 },
    message: expect.stringContaining(`${path}, column outer.n, row group 1, page 2: `),
  })
  expect(delivered).toBe(10)
})

it('changed bytes give rows or a MarquetError, and never spoil a later read', async () => {
  // Checksums would catch most changes before any decoder saw them.
  const options = { verifyChecksums: false, values: { timestamp: 'bigint' } } as const
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff))
  const change = fc.record({ place: fc.noBias(fc.nat()), byte, length: fc.constantFrom(1, 1, 1, 2, 5) })
  const damages = fc.sample(fc.array(change, { minLength: 1, maxLength: 2 }), { seed: 1, numRuns: 3000 })
  const files = fc.sample(arbitraryFile({ depth: 2, maxColumns: 2, minRows: 10, maxRows: 60 }), {
    seed: 1,
    numRuns: 60,
  })
  const outcomes = { rows: 0, errors: 0 }

  for (const [index, changes] of damages.entries()) {
    const bytes = files[index % files.length].bytes.slice()
    for (const { place, byte, length } of changes)
      bytes.fill(byte, place % bytes.length, (place % bytes.length) + length)
    try {
      await readRows(bytes, options)
      outcomes.rows++
    } catch (error) {
      if (!(error instanceof MarquetError)) throw new Error(`damage ${index} gave a foreign error`, { cause: error })
      outcomes.errors++
    }
  }
  expect(Math.min(outcomes.rows, outcomes.errors)).toBeGreaterThan(damages.length / 10)
  for (const { bytes, rows } of files) expect(await readRows(bytes, options)).toStrictEqual(rows)
})
