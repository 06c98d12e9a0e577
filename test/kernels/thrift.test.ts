// The bytes follow Apache Thrift's thrift-compact-protocol.md.

import { describe, expect, test } from 'vitest'
import { readStruct, TruncatedThriftError } from '../../src/format/compact-reader.js'
import * as thrift from '../../src/format/thrift.js'
import { CorruptFileError } from '../../src/index.js'
import { varint, zigzag } from '../support/writer/index.js'
import { forSeeds, type Random, times } from './random.js'

const [STOP, TRUE, FALSE, I8, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID] = times(14, code => code)

/** A field header that spells out its id. */
const field = (id: number, wire: number): number[] => [wire, ...zigzag(id)]
const sized = (bytes: Uint8Array): number[] => [...varint(bytes.length), ...bytes]
const listHeader = (length: number, wire: number): number[] =>
  length < 15 ? [(length << 4) | wire] : [0xf0 | wire, ...varint(length)]

/** Reads a struct whose field 1 is of the given type, and checks that every byte was used. */
function readField<T>(type: thrift.ThriftType<T>, wire: number, value: readonly number[]): unknown {
  const bytes = Uint8Array.from([0x10 | wire, ...value, STOP])
  const holder = thrift.struct<{ only?: unknown }>('holder', { only: [1, type as thrift.ThriftType<object>] })
  const result = readStruct(holder, bytes)
  expect(result.length).toBe(bytes.length)
  return result.value.only
}

const point = thrift.struct<{ x: number; label?: string }>('point', {
  x: [1, thrift.i32, 'required'],
  label: [3, thrift.text],
})
const readPoint = (bytes: ArrayLike<number>): { value: unknown; length: number } =>
  readStruct(point, Uint8Array.from(bytes))

const drawWire = (random: Random): number => random.between(TRUE, UUID)

function drawField(random: Random, id: number, wire: number, depth = 0): number[] {
  return [...field(id, wire), ...(wire <= FALSE ? [] : drawItem(random, wire, depth))]
}

function drawItem(random: Random, wire: number, depth: number): number[] {
  if (wire <= FALSE) return [random.between(0, 2)]
  if (wire === I8 || wire === DOUBLE || wire === UUID)
    return [...random.bytes(wire === I8 ? 1 : wire === DOUBLE ? 8 : 16)]
  if (wire <= I64) return varint(random.bits(wire === I16 ? 16 : wire === I32 ? 32 : 64))
  if (wire === BINARY) return sized(random.bytes(random.size(200)))
  const length = depth > 2 ? 0 : random.size(depth === 0 ? 20 : 3)
  if (wire === STRUCT) return [...times(length, id => drawField(random, id, drawWire(random), depth + 1)).flat(), STOP]
  const wires = times(wire === MAP ? 2 : 1, () => drawWire(random))
  const items = times(length, () => wires.flatMap(each => drawItem(random, each, depth + 1))).flat()
  if (wire !== MAP) return [...listHeader(length, wires[0]), ...items]
  return length === 0 ? [0] : [length, (wires[0] << 4) | wires[1], ...items]
}

describe('values', () => {
  test.each([0, -1, 63, -64, 64, -65, 2 ** 31 - 1, -(2 ** 31)])('the i32 %i', value => {
    expect(readField(thrift.i32, I32, zigzag(value))).toBe(value)
  })

  test.each([2 ** 32, -(2 ** 32) - 1, 2 ** 53 - 1, 1 - 2 ** 53])('the i64 %i is exact', value => {
    expect(readField(thrift.i64, I64, zigzag(value))).toBe(value)
  })

  test('booleans, bytes, shorts and doubles', () => {
    expect([readField(thrift.bool, TRUE, []), readField(thrift.bool, FALSE, [])]).toEqual([true, false])
    expect(readField(thrift.i8, I8, [0x80])).toBe(-128)
    expect(readField(thrift.i16, I16, zigzag(-300n))).toBe(-300)
    expect(readField(thrift.double, DOUBLE, [0, 0, 0, 0, 0, 0, 0xf8, 0xbf])).toBe(-1.5)
    expect(readField(thrift.binary, BINARY, [2, 0, 255])).toEqual(Uint8Array.of(0, 255))
  })

  test.each(['', 'name', 'größe', '\ufeffmarked', 'long 🦆 '.repeat(20)])('the text %j', text => {
    expect(readField(thrift.text, BINARY, sized(Buffer.from(text)))).toBe(text)
  })

  test('an unknown enum code is absent, or what its fallback makes of it', () => {
    expect(readField(thrift.enumeration(['A', 'B']), I32, zigzag(1n))).toBe('B')
    expect(readField(thrift.enumeration(['A', 'B']), I32, zigzag(-1n))).toBeUndefined()
    expect(readField(thrift.enumeration(['A', 'B'], String), I32, zigzag(9n))).toBe('9')
  })

  test('an unknown union member is no error', () => {
    const members = { 1: thrift.marker('known') }
    const holding = (id: number): number[] => [...field(id, STRUCT), ...field(1, I8), 7, STOP, STOP]
    expect(readField(thrift.union(members), STRUCT, holding(1))).toBe('known')
    expect(readField(thrift.union(members), STRUCT, holding(2555))).toBeUndefined()
    expect(readField(thrift.union<string>(members, 'other'), STRUCT, holding(2555))).toBe('other')
  })
})

describe('lists', () => {
  test.each([TRUE, FALSE])('of booleans, under item type %i, take 1 as true and 0 or 2 as false', wire => {
    expect(readField(thrift.list(thrift.boolItem), LIST, [...listHeader(4, wire), 1, 0, 2, 1])).toEqual([
      true,
      false,
      false,
      true,
    ])
  })

  test.each([1, 14, 15, 200])('of %i items', length => {
    const items = times(length, i => i - 5)
    const bytes = [...listHeader(length, I32), ...items.flatMap(item => zigzag(item))]
    expect(readField(thrift.list(thrift.i32), LIST, bytes)).toEqual(items)
    expect(readField(thrift.list(thrift.i64), SET, bytes)).toEqual(items)
  })

  test('may have item type 0 when empty', () => {
    expect(readField(thrift.list(point), LIST, [0])).toEqual([])
    expect(readField(thrift.i32, LIST, [0])).toBeUndefined()
  })

  test('of the wrong item type are skipped', () => {
    expect(readField(thrift.list(thrift.i32), LIST, [...listHeader(2, BINARY), 1, 65, 0])).toBeUndefined()
  })
})

describe('structs', () => {
  test('count field ids on from the last, known or not, and end at their stop byte', () => {
    const bytes = [0x10 | I32, 14, 0x10 | TRUE, 0x10 | BINARY, 1, 65, STOP]
    expect(readPoint([...bytes, 0xff, 0xff])).toEqual({ value: { x: 7, label: 'A' }, length: bytes.length })
  })

  function drawNoisyPoint(random: Random): number[] {
    const noise = (): number[] =>
      times(random.size(3), () => {
        const wire = drawWire(random)
        const mistyped = wire === BINARY ? 1 : 3
        return drawField(random, random.pick([-1, 0, 2, 32_767, mistyped]), wire)
      }).flat()
    return [...noise(), ...field(3, BINARY), 1, 65, ...noise(), ...field(1, I32), 14, ...noise(), STOP]
  }

  test('skip unknown and mistyped fields of every type', () => {
    forSeeds(300, random => {
      const bytes = drawNoisyPoint(random)
      expect(readPoint(bytes)).toEqual({ value: { x: 7, label: 'A' }, length: bytes.length })
    })
  })

  test('say that they are truncated, wherever they are cut', () => {
    forSeeds(300, random => {
      const bytes = drawNoisyPoint(random)
      expect(() => readPoint(bytes.slice(0, random.between(0, bytes.length - 1)))).toThrow(TruncatedThriftError)
    })
  })

  test('raise nothing but CorruptFileError when damaged', () => {
    forSeeds(500, random => {
      try {
        readPoint(random.damage(drawNoisyPoint(random)))
      } catch (error) {
        expect(error).toBeInstanceOf(CorruptFileError)
      }
    })
  })

  test('name the required field that is missing, however often another comes', () => {
    const pair = thrift.struct<{ x: number; y: number }>('pair', {
      x: [1, thrift.i32, 'required'],
      y: [2, thrift.i32, 'required'],
    })
    const twice = (id: number): Uint8Array => Uint8Array.from([...field(id, I32), 0, ...field(id, I32), 0, STOP])
    expect(() => readStruct(pair, twice(1))).toThrow(/pair lacks its y/)
    expect(() => readStruct(pair, twice(2))).toThrow(/pair lacks its x/)
  })

  test.each([
    ['a missing required field', [STOP], /point lacks its x/],
    ['a mistyped required field', [...field(1, BINARY), 0, STOP], /point lacks its x/],
    ['an unknown wire type', [...field(2, 14), STOP], /14 is not a Thrift type/],
    ['an endless integer', [...field(1, I32), ...times(20, () => 0x80), 0, STOP], /longer than/],
    ['text longer than the bytes', [...field(3, BINARY), ...varint(2 ** 40), STOP], /ends/],
    ['a list longer than the bytes', [...field(2, LIST), ...listHeader(2 ** 31 - 1, STRUCT), STOP], /ends/],
    ['a map longer than the bytes', [...field(2, MAP), ...varint(2 ** 31 - 1), (TRUE << 4) | TRUE, STOP], /ends/],
    ['structs nested without end', times(50_000, () => 0x20 | STRUCT), /too deeply/],
    ['lists nested without end', times(50_000, () => 0x20 | LIST), /too deeply/],
  ])('refuse %s', (_, bytes, message) => {
    expect(() => readPoint(bytes)).toThrow(CorruptFileError)
    expect(() => readPoint(bytes)).toThrow(message)
  })
})
