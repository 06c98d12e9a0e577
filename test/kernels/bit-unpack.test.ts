import { expect, test } from 'vitest'
import { forGuardedSeeds, guarded, kernels } from './guarded-memory.js'
import { times } from './random.js'

test('unpackBooleans starts at any bit, least significant first', () => {
  forGuardedSeeds(300, (memory, random) => {
    const [start, count] = [random.size(100), random.size(300)]
    const bytes = random.bytes(Math.ceil((start + count) / 8))
    const target = memory.output(count)
    kernels.unpackBooleans(memory.input(bytes), start, target, count)
    expect(memory.read(Uint8Array, target, count)).toEqual(
      times(count, i => (bytes[(start + i) >> 3] >> ((start + i) % 8)) & 1),
    )
  })
})

test("unpackLegacyLevels reads the specification's example", () => {
  guarded(memory => {
    const target = memory.output(16)
    kernels.unpackLegacyLevels(memory.input([0b00000101, 0b00111001, 0b01110111]), 0, 3, target, 8)
    expect(memory.read(Uint16Array, target, 8)).toEqual([0, 1, 2, 3, 4, 5, 6, 7])
  })
})

test.each(times(16, i => i + 1))('unpackLegacyLevels starts at any %i-bit level, most significant first', width => {
  forGuardedSeeds(20, (memory, random) => {
    const [start, count] = [random.size(40), random.size(100)]
    const bytes = random.bytes(Math.ceil(((start + count) * width) / 8))
    const digits = Array.from(bytes, byte => byte.toString(2).padStart(8, '0'))
      .join('')
      .slice(start * width)
    const target = memory.output(2 * count)
    kernels.unpackLegacyLevels(memory.input(bytes), start, width, target, count)
    expect(memory.read(Uint16Array, target, count)).toEqual(
      times(count, i => Number.parseInt(digits.slice(i * width, (i + 1) * width), 2)),
    )
  })
})
