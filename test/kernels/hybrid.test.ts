import { expect, test } from 'vitest'
import { type Address, DECODER_STATE_BYTES } from '../../src/wasm/kernels.js'
import { littleEndian, packBits, varint } from '../support/writer/index.js'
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
