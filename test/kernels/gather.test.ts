import { expect, test } from 'vitest'
import { forGuardedSeeds, guarded, kernels } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { times } from './random.js'

const WIDTHS = [1, 2, 3, 4, 8, 12, 16, 40]

test('indicesBelow finds one index out of range, wherever it is', () => {
  forGuardedSeeds(400, (memory, random) => {
    const limit = random.size(100_000)
    const indices = times(random.size(60), () => random.between(0, Math.max(limit - 1, 0)))
    if (indices.length > 0 && random.chance(0.5)) {
      indices[random.between(0, indices.length - 1)] = random.pick([limit, 2 ** 31, 2 ** 32 - 1])
    }
    expect(kernels.indicesBelow(memory.input(Uint32Array.from(indices)), indices.length, limit)).toBe(
      Number(indices.every(index => index < limit)),
    )
  })
})

test.each(WIDTHS)('gather picks %i-byte values', width => {
  forGuardedSeeds(30, (memory, random) => {
    const entries = times(1 + random.size(100), () => [...random.bytes(width)])
    const indices = times(random.size(100), () => random.between(0, entries.length - 1))
    const target = memory.output(indices.length * width)
    kernels.gather(memory.input(entries.flat()), width, memory.input(Uint32Array.from(indices)), target, indices.length)
    expect(memory.read(Uint8Array, target, indices.length * width)).toEqual(indices.flatMap(index => entries[index]))
  })
})

test.each(WIDTHS)('gather compacts %i-byte values in place', width => {
  forGuardedSeeds(30, (memory, random) => {
    const entries = times(random.size(100), () => [...random.bytes(width)])
    const probability = random.pick([0.2, 0.9, 1])
    const indices = [...entries.keys()].filter(() => random.chance(probability))
    const values = memory.mutable(entries.flat())
    kernels.gather(values, width, memory.input(Uint32Array.from(indices)), values, indices.length)
    expect(memory.read(Uint8Array, values, indices.length * width)).toEqual(indices.flatMap(index => entries[index]))
  })
})

test('byte arrays are measured and gathered', () => {
  forGuardedSeeds(150, (memory, random) => {
    const entries = times(1 + random.size(20), () => [...random.bytes(random.size(400))])
    const indices = times(random.size(30), () => random.between(0, entries.length - 1))
    const picked = indices.map(index => entries[index])
    const [first, count, joined] = [random.size(1000), indices.length, picked.flat()]
    const sourceOffsets = memory.input(Int32Array.from(offsetsOf(entries.map(entry => entry.length))))
    const listed = memory.input(Uint32Array.from(indices))
    const offsets = memory.mutable(Int32Array.of(first), 4 * count + 4)
    expect(kernels.measureGathered(sourceOffsets, listed, offsets, count)).toBe(joined.length)
    expect(memory.read(Int32Array, offsets, count + 1)).toEqual(
      offsetsOf(
        picked.map(entry => entry.length),
        first,
      ),
    )
    const target = memory.output(joined.length)
    kernels.gatherByteArrays(memory.input(entries.flat()), sourceOffsets, listed, target, count)
    memory.expectBytes(target, joined)
  })
})

test('measureGathered reports a total past 32 bits', () => {
  guarded(memory => {
    const [sourceOffsets, indices] = [memory.input(Int32Array.of(0, 2 ** 30)), memory.input(new Uint32Array(5))]
    expect(kernels.measureGathered(sourceOffsets, indices, memory.mutable(new Int32Array(6)), 5)).toBe(5 * 2 ** 30)
  })
})

test('shiftIndices moves its own indices and no others', () => {
  forGuardedSeeds(60, (memory, random) => {
    const indices = times(random.size(40), () => random.between(0, 1000))
    const [count, shift] = [random.between(0, indices.length), random.between(-1000, 1000)]
    const address = memory.mutable(Int32Array.from(indices))
    kernels.shiftIndices(address, count, shift)
    expect(memory.read(Int32Array, address, indices.length)).toEqual(
      indices.map((index, i) => (i < count ? index + shift : index)),
    )
  })
})

test('keepByteArrays moves the chosen values together, in place', () => {
  forGuardedSeeds(300, (memory, random) => {
    const values = times(random.size(60), () => [...random.bytes(random.size(random.pick([3, 40, 600])))])
    const probability = random.pick([0.1, 0.5, 0.95])
    const positions = [...values.keys()].filter(() => random.chance(probability))
    const endsOf = (some: number[][]) => [0, ...some.map((_, i) => some.slice(0, i + 1).flat().length)]
    const [bytes, offsets] = [memory.mutable(values.flat()), memory.mutable(Int32Array.from(endsOf(values)))]
    const kept = positions.map(position => values[position])
    expect(kernels.keepByteArrays(bytes, offsets, memory.input(Int32Array.from(positions)), kept.length)).toBe(
      kept.flat().length,
    )
    memory.expectBytes(bytes, kept.flat())
    expect(memory.read(Int32Array, offsets, kept.length + 1)).toEqual(endsOf(kept))
  })
})
