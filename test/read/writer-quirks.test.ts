// What particular writers get wrong, or do their own way.

import { describe, expect, it } from 'vitest'
import { CorruptFileError, open } from '../../src/index.js'
import { driveField } from '../support/field-driver.js'
import { expectFailure, range, readRows, readValues } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { pageHeader } from '../support/writer/parquet-thrift.js'

describe('a DELTA_BYTE_ARRAY prefix taken from the page before', () => {
  const words = ['apple', 'applet', 'apply', 'apricot', 'april', 'apron']

  function chainedFile(createdBy: string | null): Uint8Array {
    const pages = w.inPartsOf(2, words.map(w.utf8)).map((values, i, parts) => {
      return w.rawV1Page(values.length, 'DELTA_BYTE_ARRAY', w.deltaByteArray(values, {}, parts[i - 1]?.at(-1)))
    })
    return w.writePages([w.required('word', w.STRING)], [{ rowCount: words.length, chunks: [pages] }], { createdBy })
  }

  it.each(['parquet-mr version 1.7.0 (build abc)', 'parquet-mr', 'no version here', null])(
    'is carried over when the writer is %s',
    async createdBy => {
      expect(await readValues(chainedFile(createdBy), { batchSize: 3 })).toEqual(words)
    },
  )

  it('is carried over pages that are skipped', async () => {
    const { reads } = await driveField(chainedFile('parquet-mr version 1.7.0'), [
      { action: 'read', span: 1 },
      { action: 'skip', span: 4 },
      { action: 'read', span: 1 },
    ])
    expect(reads).toEqual([['apple'], ['apron']])
  })

  it('is damage from DuckDB, whose version starts with a letter', async () => {
    const file = chainedFile('DuckDB version v1.5.1 (build 7dbb2e646f)')
    await expectFailure(readRows(file), CorruptFileError, /page 1.*DELTA_BYTE/)
  })

  it.each(['1.8.0', '1.10.0'])('is damage from parquet-mr %s', async version => {
    await expectFailure(readRows(chainedFile(`parquet-mr version ${version}`)), CorruptFileError, /page 1.*DELTA_BYTE/)
  })
})

describe('a chunk size that leaves out the dictionary header', () => {
  const schema = [w.required('a', w.INT32), w.required('b', w.INT32)]
  const rows = range(20).map(i => ({ a: i % 3, b: i % 2 }))

  function shortChunks(createdBy: string): Uint8Array {
    const omitted = pageHeader.encode(w.dictionaryPage(3, new Uint8Array(12)).header).length
    return w.writeParquet(schema, rows, {
      createdBy,
      dictionary: 'PLAIN_DICTIONARY',
      pageSlots: 2,
      editChunk: metadata => {
        metadata.total_compressed_size -= omitted
      },
    })
  }

  it('is read past for parquet-mr before 1.2.9, as far as the value count', async () => {
    expect(await readRows(shortChunks('parquet-mr version 1.2.8'))).toEqual(rows)
  })

  it('is damage from a later version', async () => {
    await expectFailure(readRows(shortChunks('parquet-mr version 1.2.9')), CorruptFileError, /column a.*chunk/)
  })
})

describe('a version 2 page that says it is not compressed', () => {
  const schema = [w.optional('n', w.INT32)]
  const rows = range(50).map(i => ({ n: i % 4 || null }))
  const options = { pageVersion: 2, codec: w.CODECS.snappy } as const

  it('is compressed all the same by parquet-cpp before 2.0', async () => {
    const bytes = w.writeParquet(schema, rows, {
      ...options,
      createdBy: 'parquet-cpp version 1.5.1-SNAPSHOT',
      editPages(pages) {
        for (const { header } of pages) Object.assign(header.data_page_header_v2 ?? {}, { is_compressed: false })
        return pages
      },
    })
    expect(await readRows(bytes)).toEqual(rows)
  })

  it.each(['parquet-cpp version 2.0.0', 'parquet-cpp-arrow version 1.0.0'])('is believed from %s', async createdBy => {
    expect(await readRows(w.writeParquet(schema, rows, { ...options, createdBy, isCompressed: false }))).toEqual(rows)
  })
})

describe("Spark's hybrid calendar", () => {
  // The day that the Julian calendar calls 1000-01-01 is 1000-01-06 in the proleptic Gregorian one.
  const STORED = '1000-01-06'
  const REBASED = '1000-01-01'
  const schema = [w.required('day', w.DATE), w.required('micros', w.TIMESTAMP_MICROS), w.required('int96', w.INT96)]
  const noonMicros = (day: string): bigint => BigInt(Date.parse(`${day}T12:00Z`)) * 1000n
  const rowOf = (day: string, int96Day = day) => ({ day, micros: noonMicros(day), int96: noonMicros(int96Day) * 1000n })

  function readWith(sparkKeys: Record<string, string>, rows: w.Row[]): Promise<w.Row[]> {
    const entries = Object.entries(sparkKeys).map(([key, value]) => [`org.apache.spark.${key}`, value])
    const bytes = w.writeParquet(schema, rows, { keyValues: Object.fromEntries(entries) })
    return readRows(bytes, { values: { timestamp: 'bigint' } })
  }

  it.each<[Record<string, string>, string, string]>([
    [{}, STORED, STORED],
    [{ version: '2.4.8' }, REBASED, REBASED],
    [{ version: '3.0.0' }, STORED, REBASED],
    [{ version: '3.1.0' }, STORED, STORED],
    [{ version: '3.5.0', legacyDateTime: '', timeZone: 'UTC' }, REBASED, STORED],
    [{ version: '3.5.0', legacyINT96: '', timeZone: 'UTC' }, STORED, REBASED],
  ])('with the footer keys %j, reads dates as %s and INT96 as %s', async (keys, day, int96Day) => {
    expect(await readWith(keys, [rowOf(STORED)])).toEqual([rowOf(day, int96Day)])
  })

  it('moves the day before the reform, and none from it on', async () => {
    const stored = ['1582-10-14', '1582-10-15', '2024-02-29'].map(day => rowOf(day))
    expect(await readWith({ version: '2.4.8' }, stored)).toEqual([rowOf('1582-10-04'), ...stored.slice(1)])
  })
})

describe('INT96', () => {
  const values = { timestamp: 'bigint' } as const

  it('keeps instants that 64 bits of nanoseconds cannot hold', async () => {
    const rows = ['0001-01-01', '9999-12-31'].map(day => ({ at: BigInt(Date.parse(day)) * 1_000_000n + 1n }))
    expect(await readRows(w.writeParquet([w.required('at', w.INT96)], rows), { values })).toEqual(rows)
  })

  it("undoes the overflow in Spark's arithmetic for the year 290000", async () => {
    const microsPerDay = 86_400_000_000n
    const micros = 9_089_380_393_200_000_000n
    const wrapped = BigInt.asIntN(64, micros + 2_440_588n * microsPerDay)
    const stored = [w.littleEndian((wrapped % microsPerDay) * 1000n, 8), w.littleEndian(wrapped / microsPerDay, 4)]
    const bytes = w.writeSlots(
      [w.required('at', w.INT96)],
      [[{ repetition: 0, definition: 0, value: w.concat(stored) }]],
    )
    expect(await readValues(bytes, { values })).toEqual([micros * 1000n])
  })
})

describe('timestamp annotations', () => {
  async function firstValue(type: w.LeafType): Promise<string> {
    const dataset = await open(w.writeParquet([w.required('at', type)], [{ at: 1500n }]))
    return String((await dataset.scan().toArray())[0].at)
  }
  const converted = w.annotated(w.INT64, { converted_type: 'TIMESTAMP_MILLIS' })

  it('mean UTC where there is only a converted type', async () => {
    expect(await firstValue(converted)).toBe('1970-01-01T00:00:01.500Z')
  })

  it('follow the logical type where there are both', async () => {
    const both = w.annotated(converted, {
      logicalType: { TIMESTAMP: { isAdjustedToUTC: false, unit: { MICROS: {} } } },
    })
    expect(await firstValue(both)).toBe('1970-01-01T00:00:00.001500')
  })
})
