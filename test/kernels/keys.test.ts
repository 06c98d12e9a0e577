import { expect, test } from 'vitest'
import { bigEndian, concat, littleEndian } from '../support/writer/index.js'
import { forGuardedSeeds, kernels } from './guarded-memory.js'
import { times } from './random.js'

test.each([1, 2, 4, 8].flatMap(width => [[width, true] as const, [width, false] as const]))(
  'integerKeys widens %i-byte integers (signed: %s)',
  (width, signed) => {
    forGuardedSeeds(30, (memory, random) => {
      const values = times(random.size(100), () => BigInt[signed ? 'asIntN' : 'asUintN'](8 * width, random.bits(64)))
      const source = memory.input(concat(values.map(value => littleEndian(value, width))))
      const target = memory.output(8 * values.length)
      kernels.integerKeys(source, width, signed, target, values.length)
      const bias = width === 8 && !signed ? 2n ** 63n : 0n
      expect(memory.read(BigInt64Array, target, values.length)).toEqual(values.map(value => value - bias))
    })
  },
)

/** Zeros, the least subnormals, infinities, and NaNs of both signs with several payloads. */
function awkwardBits(width: number): bigint[] {
  const infinity = width === 4 ? 0x7f800000n : 0x7ff0000000000000n
  const sign = 1n << BigInt(8 * width - 1)
  return [0n, 1n, infinity - 1n, infinity, infinity + 1n, sign - 1n].flatMap(bits => [bits, bits | sign])
}

const order = <T>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : 0)
const sqlOrder = (a: number, b: number): number => order(Number.isNaN(a), Number.isNaN(b)) || order(a, b)

test.each([4, 8])('floatKeys orders %i-byte floats as SQL does', width => {
  forGuardedSeeds(60, (memory, random) => {
    const count = random.size(25)
    const drawBits = (): bigint => (random.chance(0.5) ? random.pick(awkwardBits(width)) : random.bits(8 * width))
    const source = memory.input(concat(times(count, () => littleEndian(drawBits(), width))))
    const target = memory.output(8 * count)
    kernels.floatKeys(source, width, target, count)
    const values = memory.read<number>(width === 4 ? Float32Array : Float64Array, source, count)
    const keys = memory.read(BigInt64Array, target, count)
    expect(keys.flatMap(a => keys.map(b => order(a, b)))).toEqual(values.flatMap(a => values.map(b => sqlOrder(a, b))))
  })
})

test.each([2, 3, 4])('wideKeys gives %i-word integers as big-endian distances from the least', words => {
  forGuardedSeeds(30, (memory, random) => {
    const drawValue = (): bigint => times(words, () => random.bits(64)).reduce((high, low) => (high << 64n) | low)
    const values = times(random.size(40), () => BigInt.asIntN(64 * words, drawValue()))
    const target = memory.output(8 * words * values.length)
    const source = memory.input(concat(values.map(value => littleEndian(value, 8 * words))))
    kernels.wideKeys(source, words, target, values.length)
    const least = -(1n << BigInt(64 * words - 1))
    memory.expectBytes(target, concat(values.map(value => bigEndian(value - least, 8 * words))))
  })
})

test('evenOffsets counts in steps of the width', () => {
  forGuardedSeeds(30, (memory, random) => {
    const [width, count] = [random.size(40), random.size(100)]
    const target = memory.output(4 * count + 4)
    kernels.evenOffsets(width, target, count)
    expect(memory.read(Int32Array, target, count + 1)).toEqual(times(count + 1, i => i * width))
  })
})
