import { deflateRawSync, deflateSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { CorruptFileError, UnsupportedError } from '../../src/base/errors.js'
import { DEFAULT_LIMITS } from '../../src/base/limits.js'
import { zstdBound } from '../../src/codec/zstd-bound.js'
import { openAvro as openWithin } from '../../src/iceberg/avro/container.js'
import { binary, type Decoder, integer, listOf, nullable, scalar, text } from '../../src/iceberg/avro/decoders.js'
import { inflate as inflateInBrowsers } from '../../src/iceberg/avro/inflate.browser.js'
import { inflate } from '../../src/iceberg/avro/inflate.js'
import { optional, record, required } from '../../src/iceberg/avro/record.js'
import {
  AVRO_CODECS,
  AVRO_SYNC,
  type AvroOptions,
  type AvroSchema,
  avroRecord,
  RawAvro,
  requiredAvro,
  writeAvro,
} from '../support/iceberg/index.js'
import { type Bytes, concat, littleEndian, utf8, zigzag } from '../support/writer/index.js'
import { windowedFrame } from '../support/zstd-frames.js'

const openAvro = (bytes: Uint8Array) => openWithin(bytes, DEFAULT_LIMITS)

const read = async <T>(bytes: Uint8Array, decoder: Decoder<T>): Promise<T[]> => [
  ...(await openAvro(bytes)).records(decoder, 'row'),
]

const readRaw = async <T>(schema: AvroSchema, bytes: Bytes, decoder: Decoder<T>): Promise<T> =>
  (await read(writeAvro(schema, [new RawAvro(bytes)]), decoder))[0]

/** Reads the field that follows an unwanted one. */
async function readAfter(type: AvroSchema, value: unknown, options?: AvroOptions): Promise<number[]> {
  const schema = avroRecord('outer', [requiredAvro(1, 'unwanted', type), requiredAvro(2, 'last', 'int')])
  const row = { unwanted: value, last: 42 }
  const last = record([required(2, 'last', integer)], found => found)
  return read(writeAvro(schema, [row, row], options), last)
}

const LINES = Array.from({ length: 2000 }, (_, i) => `line ${i % 70} of many`)
const CODEC_NAMES = Object.keys(AVRO_CODECS) as (keyof typeof AVRO_CODECS)[]

describe('values', () => {
  it.each<[AvroSchema, number[], unknown]>([
    ['int', [0x00], 0],
    ['int', [0x01], -1],
    ['int', [0x7f], -64],
    ['int', [0x80, 0x01], 64],
    ['long', [0x03], -2n],
    ['long', [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01], -(2n ** 63n)],
    ['string', [0x06, 0x66, 0x6f, 0x6f], 'foo'],
    ['string', [0x06, 0xef, 0xbb, 0xbf], '\ufeff'],
    ['boolean', [0x01], true],
    ['float', [0, 0, 0xc0, 0x3f], 1.5],
    ['double', [0, 0, 0, 0, 0, 0, 0, 0x80], -0],
    [{ type: 'bytes' }, [0x02, 9], Uint8Array.of(9)],
    [{ type: 'fixed', name: 'two', size: 2 }, [7, 8], Uint8Array.of(7, 8)],
    [['null', 'string'], [0x02, 0x02, 0x61], 'a'],
    [['string', 'null'], [0x00, 0x02, 0x61], 'a'],
    [['string', 'int', 'null'], [0x02, 0x02], 1],
  ])('reads %j from %j', async (schema, bytes, value) => {
    expect(await readRaw(schema, bytes, scalar)).toStrictEqual(value)
  })

  it('reads every long exactly, and as a number where that is safe', async () => {
    const longs = fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), { seed: 1, numRuns: 500 })
    expect(await read(writeAvro('long', longs), scalar)).toStrictEqual(longs)
    const edges = Array.from({ length: 54 }, (_, bits) => [2 ** bits - 1, -1 * 2 ** Math.min(bits, 52)]).flat()
    const safe = [...edges, Number.MIN_SAFE_INTEGER, ...fc.sample(fc.maxSafeInteger(), { seed: 1, numRuns: 500 })]
    expect(await read(writeAvro('long', safe), integer)).toStrictEqual(safe)
  })

  it.each([undefined, 2])('reads lists, with sized blocks of %s', async sizedItems => {
    const lists = [[], [3, 27], [1, 2, 3, 4, 5]]
    const bytes = writeAvro({ type: 'array', items: 'long' }, lists, { sizedItems })
    expect(await read(bytes, listOf(integer))).toStrictEqual(lists)
  })

  it('copies bytes out of their block, even from a Buffer', async () => {
    const bytes = Buffer.from(writeAvro('bytes', [new Uint8Array(3), new Uint8Array(100)], { codec: 'null' }))
    expect((await read(bytes, binary)).map(({ buffer }) => buffer.byteLength)).toStrictEqual([3, 100])
  })

  it.each<[string, AvroSchema, Bytes, Decoder<unknown>]>([
    ['past 2^53', 'long', zigzag(2n ** 53n), integer],
    ['past 2^53', 'long', zigzag(-(2n ** 53n)), integer],
    ['more than 64 bits', 'long', [...new Array(10).fill(0x80), 0], integer],
    ['more than 64 bits', 'long', [...new Array(9).fill(0x80), 2], scalar],
    ['in the middle', 'long', [0x80], scalar],
    ['in the middle', 'bytes', zigzag(2 ** 40), scalar],
    ['in the middle', { type: 'array', items: 'int' }, zigzag(2 ** 40), listOf(integer)],
    ['negative', 'string', [0x01], scalar],
    ['not UTF-8', 'string', [0x02, 0xff], scalar],
    ['a boolean is 2', 'boolean', [2], scalar],
    ['no branch 2', ['null', 'int'], [0x04], scalar],
    ['row is null', ['null', 'int'], [0x00], scalar],
    ['row cannot have the Avro type string', 'string', [0x00], integer],
  ])('refuses a value: %s', async (message, schema, bytes, decoder) => {
    await expect(readRaw(schema, bytes, decoder)).rejects.toThrow(message)
  })
})

describe('records', () => {
  const pair = record([required(1, 'a', integer), optional(2, 'b', text)], (a, b) => ({ a, b }))

  it('finds fields by id, whatever their names and places', async () => {
    const schema = avroRecord('r', [requiredAvro(2, 'a', 'string'), requiredAvro(1, 'b', 'int')])
    expect(await read(writeAvro(schema, [{ a: 'x', b: 1 }]), pair)).toStrictEqual([{ a: 1, b: 'x' }])
  })

  it('goes by name only for a field without an id', async () => {
    const schema = avroRecord('r', [requiredAvro(9, 'b', 'string'), { name: 'a', type: 'int' }])
    expect(await read(writeAvro(schema, [{ a: 1, b: 'x' }]), pair)).toStrictEqual([{ a: 1, b: undefined }])
  })

  it('refuses a schema that lacks a required field, or has it twice', async () => {
    await expect(read(writeAvro(avroRecord('r', []), []), pair)).rejects.toThrow('row lacks the field a (id 1)')
    const twice = avroRecord('r', [requiredAvro(1, 'a', 'int'), requiredAvro(1, 'b', 'int')])
    await expect(read(writeAvro(twice, []), pair)).rejects.toThrow('two fields with the id 1')
  })

  it('resolves named types within their namespaces', async () => {
    const fields = [
      requiredAvro(7, 'first', { type: 'fixed', name: 'hash', size: 1 }),
      requiredAvro(8, 'second', { type: 'fixed', name: 'hash', namespace: 'other', size: 2 }),
      requiredAvro(1, 'near', 'hash'),
      requiredAvro(2, 'far', 'other.hash'),
    ]
    const both = record([required(1, 'near', binary), required(2, 'far', binary)], (...values) => values)
    const found = await readRaw({ type: 'record', name: 'my.row', fields }, [1, 2, 3, 4, 5, 6], both)
    expect(found).toStrictEqual([Uint8Array.of(4), Uint8Array.of(5, 6)])
  })
})

describe('unwanted fields', () => {
  const pairs = (type: AvroSchema): AvroSchema => ({
    type: 'array',
    items: avroRecord('pair', [requiredAvro(3, 'key', 'int'), requiredAvro(4, 'value', type)]),
  })
  const chain = avroRecord('link', [{ name: 'next', type: ['null', 'link'] }])

  it.each<[AvroSchema, unknown]>([
    ['null', null],
    ['boolean', true],
    ['long', -(2n ** 63n)],
    ['float', 1],
    ['double', 1],
    ['string', 'text'],
    [{ type: 'enum', name: 'e', symbols: ['a', 'b'] }, 'b'],
    [{ type: 'fixed', name: 'f', size: 3 }, [1, 2, 3]],
    [
      { type: 'map', values: ['null', { type: 'array', items: 'string' }] },
      { a: ['x', 'y', 'z'], b: null, c: [] },
    ],
    [pairs('long'), [1, 300, 2 ** 40].map(value => ({ key: 200, value }))],
    [pairs('bytes'), [0, 1, 200].map(size => ({ key: 200, value: new Uint8Array(size).fill(0xff) }))],
    [pairs('double'), [{ key: 1, value: -1 }]],
    [chain, { next: { next: { next: null } } }],
  ])('passes over %j', async (type, value) => {
    expect(await readAfter(type, value)).toStrictEqual([42, 42])
    expect(await readAfter(type, value, { sizedItems: 2 })).toStrictEqual([42, 42])
  })

  it('passes over any number of items that take no bytes', async () => {
    let empty = avroRecord('r0', [{ name: 'a', type: 'null' }])
    for (let i = 1; i < 60; i++) {
      empty = avroRecord(`r${i}`, [requiredAvro(1, 'a', empty), requiredAvro(2, 'b', `r${i - 1}`)])
    }
    const many = new RawAvro([...zigzag(2 ** 52), 0])
    expect(await readAfter({ type: 'array', items: empty }, many)).toStrictEqual([42, 42])
  })

  it('refuses endless nesting', async () => {
    const endless = avroRecord('loop', [{ name: 'again', type: 'loop' }])
    await expect(readAfter(endless, new RawAvro([]))).rejects.toThrow(UnsupportedError)
    await expect(readAfter(chain, new RawAvro(new Uint8Array(100_000).fill(2)))).rejects.toThrow(UnsupportedError)
    const deep = `${'{"type":'.repeat(20_000)}"int"${'}'.repeat(20_000)}`
    await expect(openAvro(writeAvro('int', [], { metadata: { 'avro.schema': deep } }))).rejects.toThrow(
      UnsupportedError,
    )
  })
})

describe('codecs', () => {
  it.each(CODEC_NAMES)('reads %s', async codec => {
    expect(await read(writeAvro('string', LINES, { codec, blockRecords: 300 }), text)).toStrictEqual(LINES)
  })

  it('reads Zstandard frames that have no size, several to a block', async () => {
    const skippable = concat([littleEndian(0x184d2a53, 4), littleEndian(2, 4), [1, 2]])
    const compress = (block: Uint8Array): Uint8Array =>
      concat([windowedFrame(block.subarray(0, 99), 3), skippable, windowedFrame(block.subarray(99), 3)])
    const lines = [...LINES, 'x'.repeat(1 << 20)]
    expect(await read(writeAvro('string', lines, { codec: 'zstandard', compress }), text)).toStrictEqual(lines)
  })

  it("sets no memory aside for a Zstandard frame's claim", () => {
    expect(zstdBound(concat([[0x28, 0xb5, 0x2f, 0xfd, 0xa0], littleEndian(2 ** 31, 4), [9, 0, 0, 7]]))).toBe(1)
  })

  it('reads two files in turns', async () => {
    const [first, second] = await Promise.all(
      (['snappy', 'zstandard'] as const).map(async codec => {
        const file = await openAvro(writeAvro('string', LINES, { codec, blockRecords: 7 }))
        return file.records(text, 'row')[Symbol.iterator]()
      }),
    )
    for (const line of LINES) expect([first.next().value, second.next().value]).toStrictEqual([line, line])
  })

  it.each([inflate, inflateInBrowsers])('inflates with the bytes of a zlib checksum left over (%#)', run => {
    const plain = utf8(LINES.join())
    expect(Uint8Array.from(run(deflateSync(plain).subarray(2, -1), plain.length))).toStrictEqual(plain)
    expect(() => run(deflateRawSync(plain), plain.length - 1)).toThrow()
    expect(() => run(deflateRawSync(plain).subarray(0, -20), plain.length)).toThrow()
  })

  it("checks Snappy's checksum", async () => {
    const bytes = writeAvro('string', LINES, { codec: 'snappy' })
    bytes[bytes.length - AVRO_SYNC.length - 1] ^= 1
    await expect(read(bytes, text)).rejects.toThrow('does not match its checksum')
  })

  it.each(['deflate', 'snappy', 'zstandard'] as const)('refuses blocks that are not %s', async codec => {
    for (const length of [1, 4, 5, 40]) {
      const bytes = writeAvro('int', [1], { codec, compress: () => new Uint8Array(length).fill(0xff) })
      await expect(read(bytes, integer)).rejects.toThrow('a block is not valid')
    }
  })

  it('takes no codec as null, and names one that it lacks', async () => {
    const named = (name?: string): Uint8Array =>
      writeAvro('int', [1], { codec: 'null', metadata: { 'avro.codec': name } })
    expect(await read(named(), integer)).toStrictEqual([1])
    await expect(openAvro(named('xz'))).rejects.toThrow(new UnsupportedError('the Avro codec xz is not supported'))
  })
})

describe('containers', () => {
  const header = writeAvro('int', [], { codec: 'null' })
  const block = (count: number, body: Bytes, sync: Bytes = AVRO_SYNC): Uint8Array =>
    concat([zigzag(count), zigzag(body.length), body, sync])

  it('reads empty blocks, and no blocks', async () => {
    expect(await read(header, integer)).toStrictEqual([])
    expect(await read(concat([header, block(0, []), block(1, [2])]), nullable(integer))).toStrictEqual([1])
  })

  it.each<[string, Uint8Array]>([
    ['not an Avro file', utf8('PAR1')],
    ['not an Avro file', new Uint8Array(0)],
    ['encrypted', utf8('AGS1....')],
    ['has no schema', writeAvro('int', [], { metadata: { 'avro.schema': undefined } })],
    ['sync marker', concat([header, block(1, [2], new Uint8Array(16))])],
    ['claims 1099511627776 records', concat([header, block(2 ** 40, [2])])],
    ['claims -1 records', concat([header, block(-1, [2])])],
    ['more than its 1 records', concat([header, block(1, [2, 2])])],
  ])('refuses a file: %s', async (message, bytes) => {
    await expect(read(bytes, integer)).rejects.toThrow(message)
  })

  it.each([
    '{',
    'null',
    '"missing"',
    '[["int"]]',
    '{"type":"array"}',
    '{"type":"fixed","name":"f","size":-1}',
    '{"type":"record","name":"r"}',
    '{"type":"record","name":"r","fields":[7]}',
    '{"type":"record","name":"r","fields":[{"name":"a","type":"int","field-id":"x"}]}',
  ])('refuses the schema %s', async schema => {
    const bytes = writeAvro('int', [], { metadata: { 'avro.schema': schema } })
    await expect(openAvro(bytes)).rejects.toThrow(CorruptFileError)
  })
})
