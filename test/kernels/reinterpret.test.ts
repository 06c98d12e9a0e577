import { describe, expect, test } from 'vitest'
import { littleEndian } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { type Random, times } from './random.js'

test.each([
  ['int8', Int8Array, -128, 127],
  ['uint8', Uint8Array, 0, 255],
  ['int16', Int16Array, -32_768, 32_767],
  ['uint16', Uint16Array, 0, 65_535],
])('narrowIntegers gives %s, unless a value is out of range', (_, Type, lowest, highest) => {
  forGuardedSeeds(50, (memory, random) => {
    const values = times(1 + random.size(100), () => random.pick([lowest, highest, random.between(lowest, highest)]))
    const [width, count] = [Type.BYTES_PER_ELEMENT, values.length]
    const target = memory.output(count * width)
    const narrow = (): number =>
      kernels.narrowIntegers(memory.input(Int32Array.from(values)), lowest, highest, target, width, count)
    expect(narrow()).toBe(1)
    expect(memory.read(Type, target, count)).toEqual(values)
    values[random.between(0, count - 1)] = random.pick([lowest - 1, highest + 1, -(2 ** 31), 2 ** 16])
    expect(narrow()).toBe(0)
  })
})

test('widenFloat16 gives every half-precision number its IEEE 754 value', () => {
  const valueOfHalf = (half: number): number => {
    const [sign, exponent, fraction] = [half >> 15 ? -1 : 1, (half >> 10) & 31, (half & 1023) / 1024]
    if (exponent === 31) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN
    return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15))
  }
  guarded(memory => {
    const halves = times(65_536, half => half)
    const target = memory.output(4 * halves.length)
    kernels.widenFloat16(memory.input(Uint16Array.from(halves)), target, halves.length)
    const singles = memory.read(Float32Array, target, halves.length)
    expect(halves.filter(half => !Object.is(singles[half], valueOfHalf(half)))).toEqual([])
  })
})

describe('widenBigEndian', () => {
  /** Often near a power of two, where a value stops fitting its words. */
  function drawSigned(random: Random, bits: number): bigint {
    const edge = 1n << BigInt(random.pick([63, 64, 127, 128, random.size(bits)]))
    const any = times(5, () => random.bits(64)).reduce((high, low) => (high << 64n) | low)
    return BigInt.asIntN(bits, random.pick([edge, edge - 1n, -edge, -edge - 1n, BigInt.asIntN(random.size(bits), any)]))
  }

  test.each(['fixed', 'varying'])('converts integers of %s length, unless one does not fit', kind => {
    forGuardedSeeds(800, (memory, random) => {
      const words = random.between(1, 4)
      const width = kind === 'fixed' ? random.between(1, 8 * words + 4) : 0
      const lengths = times(random.size(6), () => width || random.between(0, 8 * words + 4))
      const values = lengths.map(length => drawSigned(random, 8 * length))
      const source = memory.input(values.flatMap((value, i) => [...littleEndian(value, lengths[i]).reverse()]))
      const offsets = width ? 0 : memory.input(Int32Array.from(offsetsOf(lengths)))
      const target = memory.output(8 * words * values.length)
      const fits = values.every(value => BigInt.asIntN(64 * words, value) === value)
      expect(kernels.widenBigEndian(source, width, offsets, target, words, values.length)).toBe(Number(fits))
      if (fits)
        memory.expectBytes(
          target,
          values.flatMap(value => [...littleEndian(value, 8 * words)]),
        )
    })
  })
})

describe('int96ToInstants', () => {
  const BILLION = 1_000_000_000n
  const MICROS_PER_DAY = 86_400_000_000n
  const EPOCH_JULIAN_DAY = 2_440_588n
  type Int96 = readonly [nanosOfDay: bigint, julianDay: bigint]

  function expectInstants(memory: GuardedMemory, stored: readonly Int96[], epochNanos: readonly bigint[]): void {
    const source = memory.input(stored.flatMap(([nanos, day]) => [...littleEndian(nanos, 8), ...littleEndian(day, 4)]))
    const target = memory.output(16 * stored.length)
    kernels.int96ToInstants(source, target, stored.length)
    const expected = epochNanos.flatMap(instant => {
      const nanos = ((instant % BILLION) + BILLION) % BILLION
      return [nanos, (instant - nanos) / BILLION]
    })
    expect(memory.read(BigInt64Array, target, 2 * stored.length)).toEqual(expected)
  }

  test('takes both fields as signed, far outside 64-bit nanoseconds', () => {
    forGuardedSeeds(200, (memory, random) => {
      const stored = times(
        random.size(20),
        (): Int96 => [
          random.pick([0n, -1n, random.bits(64) % (1000n * MICROS_PER_DAY), BigInt.asIntN(64, random.bits(64))]),
          random.pick([EPOCH_JULIAN_DAY, -(2n ** 31n), 2n ** 31n - 1n, BigInt(random.between(-1e8, 1e8))]),
        ],
      )
      expectInstants(
        memory,
        stored,
        stored.map(([nanos, day]) => (day - EPOCH_JULIAN_DAY) * MICROS_PER_DAY * 1000n + nanos),
      )
    })
  })

  // DateTimeUtils.toJulianDay, in Java's arithmetic.
  const asSparkStores = (micros: bigint): Int96 => {
    const julian = BigInt.asIntN(64, micros + EPOCH_JULIAN_DAY * MICROS_PER_DAY)
    return [(julian % MICROS_PER_DAY) * 1000n, julian / MICROS_PER_DAY]
  }
  const FIRST_TO_WRAP = 2n ** 63n - EPOCH_JULIAN_DAY * MICROS_PER_DAY

  test('undoes the overflow in what Spark stores', () => {
    forGuardedSeeds(100, (memory, random) => {
      const micros = [BigInt.asIntN(64, random.bits(64)), FIRST_TO_WRAP + random.bits(57)]
      expectInstants(
        memory,
        micros.map(asSparkStores),
        micros.map(each => each * 1000n),
      )
    })
  })

  test.each([
    ['smallest', -(2n ** 63n)],
    ['last unwrapped', FIRST_TO_WRAP - 1n],
    ['first wrapped', FIRST_TO_WRAP],
    ['largest', 2n ** 63n - 1n],
  ])("reads Spark's %s timestamp", (_, micros) => {
    guarded(memory => expectInstants(memory, [asSparkStores(micros)], [micros * 1000n]))
  })
})
