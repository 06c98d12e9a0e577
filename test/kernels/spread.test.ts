import { expect, test } from 'vitest'
import { packBits } from '../support/writer/index.js'
import { forGuardedSeeds, kernels } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { type Random, times } from './random.js'

/** The bitmap has junk after its last bit. */
function drawSlots<T>(random: Random, drawValue: () => T): { slots: (T | null)[]; dense: T[]; bitmap: number[] } {
  const probability = random.pick([0, 0.1, 0.5, 0.95, 0.95, 1])
  const slots = times(random.size(150), () => (random.chance(probability) ? drawValue() : null))
  const bits = [...slots.map(slot => Number(slot !== null)), ...times(7, () => random.between(0, 1))]
  return { slots, dense: slots.filter(slot => slot !== null), bitmap: packBits(bits, 1) }
}

test.each([1, 2, 3, 4, 8, 12, 16])('spread moves %i-byte values apart, with zeros under nulls', width => {
  forGuardedSeeds(80, (memory, random) => {
    const { slots, dense, bitmap } = drawSlots(random, () => [...random.bytes(width)])
    const values = memory.mutable(dense.flat(), slots.length * width)
    kernels.spread(values, width, dense.length, memory.input(bitmap), slots.length)
    expect(memory.read(Uint8Array, values, slots.length * width)).toEqual(
      slots.flatMap(slot => slot ?? times(width, () => 0)),
    )
  })
})

test('spreadOffsets makes nulls empty', () => {
  forGuardedSeeds(200, (memory, random) => {
    const { slots, dense, bitmap } = drawSlots(random, () => random.size(1000))
    const offsets = memory.mutable(Int32Array.from(offsetsOf(dense)), 4 * slots.length + 4)
    kernels.spreadOffsets(offsets, dense.length, memory.input(bitmap), slots.length)
    expect(memory.read(Int32Array, offsets, slots.length + 1)).toEqual(offsetsOf(slots.map(slot => slot ?? 0)))
  })
})
