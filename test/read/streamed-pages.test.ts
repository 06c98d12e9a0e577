// PLAIN pages of 2 MB or more, which are decompressed as they are read.

import { isDeepStrictEqual } from 'node:util'
import { compress } from '@bokuweb/zstd-wasm'
import { describe, expect, it } from 'vitest'
import { CorruptFileError, open } from '../../src/index.js'
import { Random, times } from '../kernels/random.js'
import { withHeaders } from '../support/one-column.js'
import { readValues } from '../support/reading.js'
import { firstColumn } from '../support/scanning.js'
import * as w from '../support/writer/index.js'
import { windowedFrame } from '../support/zstd-frames.js'

const random = new Random(1)
const snappyBlocks = (plain: Uint8Array): Uint8Array[] =>
  w.inPartsOf(1 << 16, plain).map(part => w.CODECS.snappy.compress(part).subarray(w.varint(part.length).length))

/** Compressing takes most of the time here, and the same values are written in several ways. */
function remembering(name: w.Codec['name'], pack: w.Codec['compress']): w.Codec {
  const known: [plain: Uint8Array, packed: Uint8Array][] = []
  return {
    name,
    compress(plain) {
      const entry = known.find(([earlier]) => Buffer.compare(earlier, plain) === 0)
      return (entry ?? known[known.push([plain, pack(plain)]) - 1])[1]
    },
  }
}

/** In blocks of 64 kB, as the real compressor works. */
const snappy = remembering('SNAPPY', plain => w.concat([w.varint(plain.length), ...snappyBlocks(plain)]))
const zstd = remembering('ZSTD', plain => windowedFrame(plain, 1))
const CODECS = [w.CODECS.uncompressed, snappy, zstd]

const words = times(200, () => Buffer.from(random.bytes(random.between(5, 40))).toString('hex'))
const textOf = (count: number): string => times(count, () => random.pick(words)).join(' ')
const texts = times(6000, () => textOf(random.between(0, 18)))
const TEXT = w.required('v', w.STRING)

/** The matcher would take long to compare these, and to print them. */
function expectValues(actual: readonly unknown[], expected: readonly unknown[]): void {
  expect(actual.length).toBe(expected.length)
  expect(actual.findIndex((value, i) => !isDeepStrictEqual(value, expected[i]))).toBe(-1)
}

function numbersFile(numbers: Float64Array, options: w.WriteOptions): Uint8Array {
  const page = w.rawV1Page(numbers.length, 'PLAIN', new Uint8Array(numbers.buffer), options)
  return w.writePages([w.required('v', w.DOUBLE)], [{ rowCount: numbers.length, chunks: [[page]] }], options)
}

const numbers = new Float64Array(330_000).map((_, i) => (i >> 8) * 10 + (random.between(0, 15) === 0 ? 0.5 : 0))
const numberList = [...numbers]

const SHAPES: [name: string, field: w.Field, values: unknown[]][] = [
  ['strings with nulls', w.optional('v', w.STRING), texts.flatMap((text, i) => (i % 7 ? [text] : [null, text]))],
  [
    'lists',
    w.optional('v', w.listOf(w.optional('element', w.STRING))),
    w.inPartsOf(5, texts).flatMap(list => [[...list, null], [], null]),
  ],
  ['values larger than a step', TEXT, [1, 9000, 0, 3, 30_000, 2, 5000, 5000, 1].map(textOf)],
  [
    'fixed values that straddle steps',
    w.optional('v', w.fixed(333)),
    texts.concat(texts).map((text, i) => (i % 3 ? w.utf8(text.padEnd(333).slice(0, 333)) : null)),
  ],
]

describe.each(CODECS)('a large $name page', codec => {
  describe.each([1, 2] as const)('of version %i', pageVersion => {
    it.each(SHAPES)('gives %s, whole and after skips', async (_, field, values) => {
      let size = 0
      const bytes = w.writeParquet(
        [w.required('n', w.INT32), field],
        values.map((v, n) => ({ v, n })),
        {
          codec,
          pageVersion,
          editChunk: metadata => (size = metadata.total_uncompressed_size),
        },
      )
      expect(size).toBeGreaterThan(2.1 * 2 ** 20)
      const scan = (await open(bytes)).scan({ batchSize: 700 }).select('v')
      expectValues(await firstColumn(scan), values)
      const picked = [0, 0.3, 0.35, 0.8, 1].map(share => Math.round(share * (values.length - 1)))
      expectValues(
        await firstColumn(scan.where(`n in (${picked})`)),
        [...new Set(picked)].map(n => values[n]),
      )
      expectValues(await firstColumn(scan.offset(values.length - 3)), values.slice(-3))
    })
  })

  it('gives numbers, page after page', async () => {
    const page = w.rawV1Page(numbers.length, 'PLAIN', new Uint8Array(numbers.buffer), { codec })
    const small = w.rawV1Page(1, 'PLAIN', w.DOUBLE.store(-1), { codec })
    const rowGroup = { rowCount: 2 * numbers.length + 1, chunks: [[page, small, page]] }
    const bytes = w.writePages([w.required('v', w.DOUBLE)], [rowGroup], { codec })
    expectValues(await readValues(bytes), [...numberList, -1, ...numberList])
  })

  it('is damaged if it has fewer values than it says', async () => {
    const page = w.rawV1Page(numbers.length + 1, 'PLAIN', new Uint8Array(numbers.buffer), { codec })
    const bytes = w.writePages([w.required('v', w.DOUBLE)], [{ rowCount: numbers.length + 1, chunks: [[page]] }], {
      codec,
    })
    await expect(readValues(bytes)).rejects.toBeInstanceOf(CorruptFileError)
  })

  it.each([100_000, 2 ** 31 - 1, 2 ** 32 - 1])('is damaged if its last string claims %i bytes', async length => {
    const content = w.concat([w.lengthPrefixed(new Uint8Array(3 << 20).fill(97)), w.littleEndian(length, 4), [97]])
    const page = w.rawV1Page(2, 'PLAIN', content, { codec })
    const bytes = w.writePages([TEXT], [{ rowCount: 2, chunks: [[page]] }], { codec })
    await expect(readValues(bytes)).rejects.toBeInstanceOf(CorruptFileError)
  })
})

describe.each([snappy, zstd])('a large $name page', codec => {
  const edited = (edit: (packed: Uint8Array) => Uint8Array): Uint8Array =>
    numbersFile(numbers, { codec: { ...codec, compress: plain => edit(codec.compress(plain)) } })

  it('is decompressed only as far as a short read needs', async () => {
    const bytes = edited(packed => packed.slice().fill(0xff, packed.length >> 1))
    expect(await firstColumn((await open(bytes)).scan().limit(500))).toEqual(numberList.slice(0, 500))
    await expect(readValues(bytes)).rejects.toBeInstanceOf(CorruptFileError)
  })

  it.each([
    ['its last byte cut off', (packed: Uint8Array) => packed.subarray(0, -1)],
    ['half cut off', (packed: Uint8Array) => packed.subarray(0, packed.length >> 1)],
    ['bytes after its end', (packed: Uint8Array) => w.concat([packed, [0, 0]])],
  ])('is damaged with %s', async (_, edit) => {
    await expect(readValues(edited(edit))).rejects.toMatchObject({
      code: 'CORRUPT_FILE',
      place: { column: 'v', page: 0 },
    })
  })

  it.each([-8, -1, 1, 8, 1 << 20])('is damaged if its size is off by %i', async error => {
    const lie = withHeaders(header => ({ uncompressed_page_size: header.uncompressed_page_size + error }))
    await expect(readValues(numbersFile(numbers, { codec, ...lie }))).rejects.toBeInstanceOf(CorruptFileError)
  })
})

describe('forms that steps cannot take', () => {
  const FAR = 1 << 20
  const literal = (bytes: Uint8Array): Uint8Array => w.concat([[63 << 2], w.littleEndian(bytes.length - 1, 4), bytes])
  const echoing = numbers.slice()
  echoing.copyWithin(echoing.length - 8, echoing.length - 8 - FAR / 8)

  const FORMS: [form: string, name: w.Codec['name'], pack: w.Codec['compress']][] = [
    [
      'a Snappy copy from 1 MB back',
      'SNAPPY',
      plain =>
        w.concat([
          w.varint(plain.length),
          ...snappyBlocks(plain.subarray(0, -64)),
          [(63 << 2) | 3],
          w.littleEndian(FAR, 4),
        ]),
    ],
    ['one huge Snappy literal', 'SNAPPY', plain => w.concat([w.varint(plain.length), literal(plain)])],
    [
      'a huge Snappy literal midway',
      'SNAPPY',
      plain =>
        w.concat([w.varint(plain.length), ...snappyBlocks(plain.subarray(0, FAR)), literal(plain.subarray(FAR))]),
    ],
    [
      'several Zstandard frames with sizes',
      'ZSTD',
      plain => w.concat(w.inPartsOf(FAR, plain).map(part => compress(part, 1))),
    ],
    [
      'several Zstandard frames without',
      'ZSTD',
      plain => w.concat(w.inPartsOf(400_001, plain).map(part => windowedFrame(part, 1))),
    ],
    [
      'a skippable frame at the end',
      'ZSTD',
      plain => w.concat([windowedFrame(plain, 1), w.littleEndian(0x184d2a50, 4), w.lengthPrefixed([1])]),
    ],
    ['a single Zstandard segment', 'ZSTD', w.CODECS.zstd.compress],
  ]

  it.each(FORMS)('reads %s', async (_, name, pack) => {
    const bytes = numbersFile(echoing, { codec: { name, compress: pack } })
    expectValues(await readValues(bytes), [...echoing])
    expect(await firstColumn((await open(bytes)).scan().tail(9))).toEqual([...echoing.slice(-9)])
  })
})

describe('a Zstandard frame of raw blocks, none of them marked as the last', () => {
  const fileEndingIn = (end: number[]): Uint8Array => {
    const blocksOf = (plain: Uint8Array) =>
      w.inPartsOf(1 << 17, plain).flatMap(part => [w.littleEndian(8 * part.length, 3), part])
    const pack = (plain: Uint8Array) => w.concat([[0x28, 0xb5, 0x2f, 0xfd, 0, 7 << 3], ...blocksOf(plain), end])
    return numbersFile(numbers, { codec: { name: 'ZSTD', compress: pack } })
  }

  it('is sound with an empty last block', async () => {
    expectValues(await readValues(fileEndingIn([1, 0, 0])), numberList)
  })

  it('is damaged without one', async () => {
    await expect(readValues(fileEndingIn([])).then(values => values.length)).rejects.toBeInstanceOf(CorruptFileError)
  })
})

it.each(CODECS)('a large dictionary of text is read as it is decompressed, in $name', async codec => {
  const values = [...texts, textOf(9000), ...texts.slice(0, 50)]
  const file = w.writeParquet(
    [TEXT],
    values.map(v => ({ v })),
    { codec, dictionary: 'RLE_DICTIONARY' },
  )
  expectValues(await readValues(file), values)
})
