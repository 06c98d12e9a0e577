import { describe, expect, test } from 'vitest'
import type { Address } from '../../src/wasm/kernels.js'
import { littleEndian } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { type Random, times } from './random.js'

const drawValues = (random: Random): number[][] => times(random.size(20), () => [...random.bytes(random.size(400))])
const lengthsOf = (values: readonly number[][]): number[] => values.map(value => value.length)
const plain = (values: readonly number[][]): number[] =>
  values.flatMap(value => [...littleEndian(value.length, 4), ...value])

/** Room for `count` offsets after the `first`, which earlier values left there. */
const offsetsAfter = (memory: GuardedMemory, first: number, count: number): Address =>
  memory.mutable(Int32Array.of(first), 4 * count + 4)

describe('PLAIN byte arrays', () => {
  test('are measured, and copied without their lengths', () => {
    forGuardedSeeds(200, (memory, random) => {
      const values = drawValues(random)
      const [first, count, joined] = [random.size(1000), values.length, values.flat()]
      const page = plain([...values, ...drawValues(random).slice(0, 1)])
      const [source, offsets, target] = [
        memory.input(page),
        offsetsAfter(memory, first, count),
        memory.output(joined.length),
      ]
      expect(kernels.measurePlainByteArrays(source, page.length, offsets, count)).toBe(count)
      expect(memory.read(Int32Array, offsets, count + 1)).toEqual(offsetsOf(lengthsOf(values), first))
      kernels.copyPlainByteArrays(source, offsets, target, count)
      memory.expectBytes(target, joined)
    })
  })

  test('are counted only where whole', () => {
    const page = plain([[1, 2, 3], [], [4], []])
    guarded(memory => {
      for (let length = 0; length < page.length; length++) {
        expect(kernels.measurePlainByteArrays(memory.input(page), length, offsetsAfter(memory, 0, 4), 4)).toBe(
          [7, 11, 16].filter(end => end <= length).length,
        )
      }
    })
  })

  test.each([2 ** 31, 2 ** 32 - 4, 2 ** 32 - 1])('are refused with a length of %i', length => {
    guarded(memory => {
      const source = memory.input(Uint32Array.of(length, 0))
      expect(kernels.measurePlainByteArrays(source, 8, offsetsAfter(memory, 0, 1), 1)).toBe(0)
    })
  })
})

describe('sumLengths', () => {
  test('appends offsets', () => {
    forGuardedSeeds(100, (memory, random) => {
      const lengths = times(random.size(100), () => random.size(100_000))
      const expected = offsetsOf(lengths, random.size(1000))
      const offsets = offsetsAfter(memory, expected[0], lengths.length)
      expect(kernels.sumLengths(memory.input(Int32Array.from(lengths)), offsets, lengths.length)).toBe(
        expected[lengths.length] - expected[0],
      )
      expect(memory.read(Int32Array, offsets, expected.length)).toEqual(expected)
    })
  })

  test.each([
    ['refuses a negative length', [5, -1, 5], -1],
    ['reports a total past 32 bits', [2 ** 31 - 1, 2 ** 31 - 1, 7], 2 ** 32 + 5],
  ])('%s', (_, lengths, total) => {
    guarded(memory =>
      expect(kernels.sumLengths(memory.input(Int32Array.from(lengths)), offsetsAfter(memory, 0, 3), 3)).toBe(total),
    )
  })
})

describe('values that share a prefix with the one before', () => {
  test('are measured and joined, or passed over', () => {
    forGuardedSeeds(300, (memory, random) => {
      const fixedLength = random.pick([0, 0, 1 + random.size(40)])
      const before = [...random.bytes(fixedLength || random.size(400))]
      const prefixes: number[] = []
      const suffixes: number[][] = []
      let last = before
      const values = times(random.size(20), i => {
        prefixes[i] = random.between(0, last.length)
        suffixes[i] = [...random.bytes(fixedLength ? fixedLength - prefixes[i] : random.size(400))]
        last = [...last.slice(0, prefixes[i]), ...suffixes[i]]
        return last
      })
      const [first, count, joined] = [random.size(1000), values.length, values.flat()]
      const prefixLengths = memory.input(Int32Array.from(prefixes))
      const suffixLengths = memory.input(Int32Array.from(lengthsOf(suffixes)))
      const offsets = offsetsAfter(memory, first, count)
      expect(kernels.sumPrefixed(prefixLengths, suffixLengths, before.length, fixedLength, offsets, count)).toBe(
        joined.length,
      )
      expect(memory.read(Int32Array, offsets, count + 1)).toEqual(offsetsOf(lengthsOf(values), first))

      const previous = memory.mutable(before, Math.max(before.length, ...lengthsOf(values)))
      const target = random.chance(0.3) ? 0 : memory.output(joined.length)
      kernels.joinPrefixes(prefixLengths, suffixLengths, memory.input(suffixes.flat()), previous, target, count)
      memory.expectBytes(previous, last)
      if (target !== 0) memory.expectBytes(target, joined)
    })
  })

  test.each([
    ['a first prefix longer than the value carried over', [3, 0], [1, 1], 0],
    ['a prefix longer than the value before', [2, 4], [1, 1], 0],
    ['a negative prefix', [0, -1], [1, 1], 0],
    ['a value shorter than the fixed length', [0, 1], [3, 1], 3],
    ['a value longer than the fixed length', [0, 1], [3, 3], 3],
  ])('are refused with %s', (_, prefixes, suffixes, fixedLength) => {
    guarded(memory => {
      const [prefixLengths, suffixLengths] = [prefixes, suffixes].map(lengths => memory.input(Int32Array.from(lengths)))
      expect(kernels.sumPrefixed(prefixLengths, suffixLengths, 2, fixedLength, offsetsAfter(memory, 0, 2), 2)).toBe(-1)
    })
  })
})
