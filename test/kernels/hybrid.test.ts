import { expect, test } from 'vitest'
import { type Address, DECODER_STATE_BYTES } from '../../src/wasm/kernels.js'
import { hybrid, littleEndian, packBits, rleRun, varint } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { type Random, times } from './random.js'

const WIDTHS = times(33, width => width)
const ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }
type ValueBytes = keyof typeof ARRAYS

function drawRuns(random: Random, width: number): { bytes: number[]; values: number[] } {
  const bytes: number[] = []
  const values: number[] = []
  for (let runs = random.between(1, 6); runs > 0; runs--) {
    if (random.chance(0.5)) {
      const packed = times(8 * (1 + random.size(20)), () => Number(random.bits(width)))
      bytes.push(...varint(packed.length / 4 + 1), ...packBits(packed, width))
      values.push(...packed)
    } else {
      const [value, length] = [Number(random.bits(width)), 1 + random.size(200)]
      bytes.push(...varint(2 * length), ...littleEndian(value, Math.ceil(width / 8)))
      values.push(...times(length, () => value))
    }
  }
  return { bytes, values }
}

function open(memory: GuardedMemory, bytes: Uint8Array | number[], width: number): Address {
  const state = memory.output(DECODER_STATE_BYTES)
  kernels.hybridOpen(state, memory.input(bytes), bytes.length, width)
  return state
}

function read(memory: GuardedMemory, state: Address, count: number, valueBytes: ValueBytes = 4): number[] | undefined {
  const target = memory.output(count * valueBytes)
  return kernels.hybridRead(state, target, valueBytes, count)
    ? memory.read(ARRAYS[valueBytes], target, count)
    : undefined
}

test("reads the specification's example", () => {
  guarded(memory => {
    const state = open(memory, [3, 0b10001000, 0b11000110, 0b11111010], 3)
    expect(read(memory, state, 8)).toEqual([0, 1, 2, 3, 4, 5, 6, 7])
  })
})

test.each(WIDTHS)('reads and skips %i-bit values in steps of any size, and then has no more', width => {
  forGuardedSeeds(25, (memory, random) => {
    const { bytes, values } = drawRuns(random, width)
    const valueBytes = random.pick(([1, 2, 4] as const).filter(size => 8 * size >= width))
    const state = open(memory, bytes, width)
    for (const step of random.steps(values.length)) {
      const expected = values.splice(0, step)
      if (random.chance(0.3)) expect(kernels.hybridSkip(state, step)).toBe(1)
      else expect(read(memory, state, step, valueBytes)).toEqual(expected)
    }
    expect(read(memory, state, 0)).toEqual([])
    if (width === 0) expect(read(memory, state, 1), 'zeros need no runs').toEqual([0])
    else if (random.chance(0.5)) expect(kernels.hybridSkip(state, 1)).toBe(0)
    else expect(read(memory, state, 1)).toBeUndefined()
  })
})

test.each(WIDTHS.slice(1))('a last run of %i-bit values that is cut short gives only the whole ones', width => {
  forGuardedSeeds(10, (memory, random) => {
    const values = times(40, () => Number(random.bits(width)))
    const kept = packBits(values, width).slice(0, random.between(0, 5 * width - 1))
    const whole = Math.floor((8 * kept.length) / width)
    const state = open(memory, [2 * 5 + 1, ...kept], width)
    expect(read(memory, state, whole)).toEqual(values.slice(0, whole))
    expect(read(memory, state, 1)).toBeUndefined()
  })
})

test('skips to the end of the longest run allowed', () => {
  guarded(memory => {
    const state = open(memory, [...varint(2 * (2 ** 31 - 1)), 5, 2, 6], 3)
    expect(kernels.hybridSkip(state, 2 ** 31 - 2)).toBe(1)
    expect(read(memory, state, 2)).toEqual([5, 6])
  })
})

test.each([
  ['no bytes', [], 1],
  ['a cut header', [0x82], 1],
  ['a header past 32 bits', [...varint(2 ** 33), 1], 1],
  ['a cut repeated value', [2, 1], 9],
  ['a repeated value wider than the bit width', [2, 8], 3],
  ['only empty runs', [0, 0, 1, 1, 0, 0], 1],
])('refuses %s', (_, bytes, width) => {
  guarded(memory => {
    expect(read(memory, open(memory, bytes, width), 1)).toBeUndefined()
    expect(kernels.hybridSkip(open(memory, bytes, width), 1)).toBe(0)
  })
})

test('on damaged runs, reading and skipping agree, and no value exceeds the width', () => {
  forGuardedSeeds(500, (memory, random) => {
    const width = random.pick(WIDTHS)
    const { bytes, values } = drawRuns(random, width)
    const damaged = random.damage(bytes)
    const decoded = read(memory, open(memory, damaged, width), values.length)
    expect(kernels.hybridSkip(open(memory, damaged, width), values.length)).toBe(decoded ? 1 : 0)
    expect(Math.max(...(decoded ?? []))).toBeLessThan(2 ** width)
  })
})

test('passes a run only where all the values are the one named, and otherwise stays put', () => {
  let passes = 0
  forGuardedSeeds(200, (memory, random) => {
    const width = random.between(1, 3)
    const { bytes, values } = drawRuns(random, width)
    const state = open(memory, bytes, width)
    for (const step of random.steps(values.length)) {
      const expected = values.splice(0, step)
      const value = random.chance(0.8) ? expected[0] : expected[0] ^ 1
      if (kernels.hybridPassRun(state, value, step)) {
        passes++
        expect(expected).toEqual(times(step, () => value))
      } else expect(read(memory, state, step)).toEqual(expected)
    }
  })
  expect(passes).toBeGreaterThan(100)
})

test('passes a run to its last value, and leaves damage after it for the next read', () => {
  guarded(memory => {
    const state = open(memory, [...rleRun(1, 10, 1), ...rleRun(2, 5, 1), ...rleRun(1, 5, 1)], 1)
    expect([11, 4, 6, 1].map(count => kernels.hybridPassRun(state, 1, count))).toEqual([0, 1, 1, 0])
    expect(read(memory, state, 1)).toBeUndefined()
  })
})

test.each([1, 2, 4, 5, 8, 12, 16])('reads dictionary entries of %i bytes, in steps of any size', entryBytes => {
  forGuardedSeeds(8, (memory, random) => {
    const entries = times(1 + random.size(255), () => [...random.bytes(entryBytes)])
    const indices = times(random.pick([5, 2048, 2049, 5000]), () => random.between(0, entries.length - 1))
    const state = open(memory, hybrid(indices, 8), 8)
    const dictionary = memory.input(entries.flat())
    for (const step of random.chance(0.5) ? [indices.length] : random.steps(indices.length)) {
      const target = memory.output(step * entryBytes)
      expect(kernels.readEntries(state, dictionary, entries.length, entryBytes, target, step)).toBe(1)
      memory.expectBytes(
        target,
        indices.splice(0, step).flatMap(index => entries[index]),
      )
    }
  })
})

test.each([
  ['too few indices', [rleRun(2, 2999, 32)], 0],
  ['an index just past the dictionary', [rleRun(2, 2999, 32), rleRun(3, 1, 32)], -1],
  ['an index that is negative if signed', [rleRun(2 ** 32 - 1, 1, 32), rleRun(0, 2999, 32)], -1],
])('reading entries reports %s', (_, runs, outcome) => {
  guarded(memory => {
    const state = open(
      memory,
      runs.flatMap(run => [...run]),
      32,
    )
    expect(kernels.readEntries(state, memory.input(Int32Array.of(7, 8, 9)), 3, 4, memory.output(12_000), 3000)).toBe(
      outcome,
    )
  })
})
