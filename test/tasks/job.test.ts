// What a BullMQ job holds. The tests with a queue are in test/services.

import { createSecretKey } from 'node:crypto'
import { deserialize } from 'node:v8'
import { expect, it } from 'vitest'
import { pack, unpack } from '../../src/bullmq/job.js'
import { InvalidArgumentError, open, Timestamp } from '../../src/index.js'
import { idFile } from '../dataset/trees.js'

const SECRET = 'a key of the process'
const { buffer } = new TextEncoder().encode(`${SECRET}....12345678${SECRET}`)
const SHOWN = new TextEncoder().encode('12345678').buffer
const inRedis = (value: unknown): Buffer => Buffer.from(pack('it', value), 'base64')

it.each<[string, ArrayBufferView, ArrayBufferView]>([
  ['a Buffer', Buffer.from(buffer, 24, 8), new Uint8Array(SHOWN)],
  ['a Float64Array', new Float64Array(buffer, 24, 1), new Float64Array(SHOWN)],
  ['a BigInt64Array', new BigInt64Array(buffer, 24, 1), new BigInt64Array(SHOWN)],
  ['a DataView', new DataView(buffer, 24, 8), new DataView(SHOWN)],
  ['an empty view', new Uint8Array(buffer, 24, 0), new Uint8Array(0)],
])('sends only the bytes of %s, wherever it is', (_, view, alone) => {
  const around = (value: unknown) => ({ list: [value], map: new Map([[value, new Set([value])]]) })
  expect(inRedis([around(view), new Error('', { cause: view })]).includes(SECRET)).toBe(false)
  expect(unpack(pack('it', around(view)))).toStrictEqual(around(alone))
  expect((unpack(pack('it', view)) as ArrayBufferView).buffer.byteLength).toBe(view.byteLength)
})

it("leaves out the pool behind a small Buffer, and keeps to V8's own format", () => {
  expect([...inRedis(Buffer.from('abc')).subarray(2, 7)]).toEqual([...Buffer.from('B\x03abc')])
  expect(inRedis(Buffer.from('abc')).length).toBeLessThan(20)
  expect(deserialize(inRedis(Buffer.from('abc')))).toStrictEqual(Uint8Array.of(97, 98, 99))
})

it('keeps cycles and shared members, and leaves the value as it was', () => {
  const bytes = Buffer.from('abc')
  const value: Record<string, unknown> = { a: bytes, b: bytes, when: new Date(5), n: 2n ** 70n }
  value.self = value
  const copy = unpack(pack('it', value)) as typeof value
  expect(copy.self).toBe(copy)
  expect(copy.a).toBe(copy.b)
  expect([copy.when, copy.n]).toEqual([new Date(5), 2n ** 70n])
  expect(value.a).toBe(bytes)
})

it.each([
  [new Timestamp(1_706_688_000, 123_456_789), '2024-01-31T08:00:00.123456789Z'],
  [new Timestamp(1_706_688_000, 0, false, 6), '2024-01-31T08:00:00.000000'],
  [new Timestamp(-1, 500_000_000, true, 3), '1969-12-31T23:59:59.500Z'],
])('keeps the Timestamp %s, wherever it is', (timestamp, text) => {
  const value = {
    list: [timestamp],
    map: new Map<unknown, Set<unknown>>([[timestamp, new Set([1, timestamp, 2])]]),
    bytes: Uint8Array.of(1),
  }
  const copy = unpack(pack('it', value)) as typeof value
  expect(copy).toStrictEqual(value)
  const [arrived] = copy.list
  expect(String(arrived)).toBe(text)
  expect(Array.from(copy.map.get(arrived) ?? [], String)).toEqual(['1', text, '2'])
  expect(String(unpack(pack('it', timestamp)))).toBe(text)
})

it("leaves a struct that has a Timestamp's fields as it is", () => {
  const value = [{ epochSeconds: 1, nanos: 2, isUtc: true }, new Timestamp(1, 2)]
  expect(unpack(pack('it', value))).toStrictEqual(value)
})

it('reads a job of 0.1.0, which holds the buffer behind a view', () => {
  expect(unpack('/w9vIgRwYXJ0QgQBAgMEVkIBAgB7AQ==')).toStrictEqual({ part: Uint8Array.of(2, 3) })
})

it('refuses a Batch or a Column, which would arrive empty', async () => {
  const { value: batch } = await (await open(idFile(1))).scan().batches().next()
  for (const value of [batch, { ids: new Map([[1, [batch.column('id')]]]) }])
    expect(() => pack('the result', value)).toThrow(/the result cannot be sent.*would lose its values/)
})

it.each([() => {}, createSecretKey(Buffer.alloc(16))])('refuses %s', value => {
  expect(() => pack('the input', { value })).toThrow(InvalidArgumentError)
})
