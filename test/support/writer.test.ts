// The reference writer is the oracle of other tests, so it needs its own: DuckDB, and the specification's examples.

import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { arbitraryFile } from './arbitrary-file.js'
import { startDuckDb } from './duckdb.js'
import { tempFolder } from './temp-folder.js'
import * as w from './writer/index.js'
import { columnIndexOf, statisticsOf } from './writer/statistics.js'

const folder = tempFolder()
const sql = await startDuckDb()

/** Leaves out what DuckDB does not read. */
function withinDuckDb(options: w.ChunkOptions, { type }: w.Column): w.ChunkOptions {
  const holdsBytes = type.element.type.endsWith('BYTE_ARRAY')
  const isNumber = type.element.converted_type === 'DECIMAL' || type === w.UUID
  const onlyPlain = holdsBytes && (isNumber || options.encoding === 'BYTE_STREAM_SPLIT')
  return {
    ...options,
    encoding: onlyPlain ? 'PLAIN' : options.encoding,
    levelEncoding: 'RLE',
    codec: options.codec?.name === 'LZ4' ? w.CODECS.lz4Raw : options.codec,
  }
}

describe('DuckDB', () => {
  it('reads the rows that were written', async () => {
    let files = 0
    await fc.assert(
      fc.asyncProperty(arbitraryFile({ adjustColumn: withinDuckDb }), async ({ bytes, rows }) => {
        const path = folder.write(`${files++}.parquet`, bytes)
        expect(await sql(`from '${path}'`)).toStrictEqual(rows)
      }),
      { seed: 1, numRuns: 80, endOnFailure: true },
    )
  })

  it("sees each chunk's bounds in the order of its type", async () => {
    const schema = [
      w.optional('signed', w.INT32),
      w.required('unsigned', w.UINT32),
      w.required('text', w.STRING),
      w.required('price', w.decimal(11, 2, 'FIXED_LEN_BYTE_ARRAY')),
      w.required('real', w.DOUBLE),
    ]
    const rows = [
      { signed: 5, unsigned: 4_000_000_000, text: '😀', price: '-1.50', real: Number.NaN },
      { signed: null, unsigned: 7, text: '\uffee', price: '2.56', real: 2.5 },
      { signed: -5, unsigned: 8, text: 'z', price: '1.01', real: -1.5 },
    ]
    const path = folder.write('bounds.parquet', w.writeParquet(schema, rows, { statistics: true, pageIndex: true }))
    const found = await sql(
      `select stats_min_value, stats_max_value, stats_null_count from parquet_metadata('${path}')`,
    )
    expect(found.map(Object.values)).toEqual([
      ['-5', '5', 1n],
      ['7', '4000000000', 0n],
      ['z', '😀', 0n],
      ['-1.50', '2.56', 0n],
      ['-1.5', '2.5', 0n],
    ])
  })
})

describe('as the specification says', () => {
  const zeroToSeven = [0, 1, 2, 3, 4, 5, 6, 7]
  const doubles = (...values: (number | null)[]): w.Slot[] => {
    const rows = values.map(x => ({ x }))
    return w.shred([w.optional('x', w.DOUBLE)], rows)[0]
  }

  it('packs bits in both orders', () => {
    expect(w.packBits(zeroToSeven, 3)).toEqual([0b10001000, 0b11000110, 0b11111010])
    expect(w.legacyBitPacked(zeroToSeven, 3)).toEqual([0b00000101, 0b00111001, 0b01110111])
  })

  it("gives CRC-32's check value", () => {
    expect(w.crc32(w.utf8('123456789')) >>> 0).toBe(0xcbf43926)
  })

  it('widens zero bounds, and counts NaN apart', () => {
    expect(statisticsOf(w.DOUBLE, doubles(0, Number.NaN, null), true)).toMatchObject({
      min_value: w.DOUBLE.store(-0),
      max_value: w.DOUBLE.store(0),
      null_count: 1,
      nan_count: 1,
    })
  })

  it('gives a null page empty bounds in the column index', () => {
    expect(columnIndexOf(w.DOUBLE, [doubles(9, 7), doubles(null, null), doubles(1, Number.NaN, 8)], true)).toEqual({
      null_pages: [false, true, false],
      min_values: [w.DOUBLE.store(7), [], w.DOUBLE.store(1)],
      max_values: [w.DOUBLE.store(9), [], w.DOUBLE.store(8)],
      boundary_order: 'DESCENDING',
      null_counts: [0, 2, 0],
      nan_counts: [0, 0, 1],
    })
  })

  it('writes no column index where a page has only NaN', () => {
    expect(columnIndexOf(w.DOUBLE, [doubles(1), doubles(Number.NaN, null)])).toBeUndefined()
  })
})
