import { expect, test } from 'vitest'
import { forGuardedSeeds, kernels } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { drawByteString, drawValidity, loadStrings } from './operands.js'
import { times } from './random.js'

test('internKeys numbers keys as they first appear, over batches and rebuilt tables', () => {
  forGuardedSeeds(120, (memory, random) => {
    const batches = times(3, () => times(random.size(60), () => drawByteString(random)))
    const distinct = [...new Set(batches.flat())]
    // As small as it may be, so that probes collide and wrap around.
    const bits = Math.ceil(Math.log2(distinct.length + 1))
    const emptySlots = (): number => memory.mutable(new Int32Array(2 ** bits))
    const known = memory.output(distinct.join('').length)
    const knownOffsets = memory.mutable(Int32Array.of(0), 4 * distinct.length + 4)
    const seen: string[] = []
    const idOf = (key: string): number => seen.indexOf(key) + 1 || seen.push(key)
    let slots = emptySlots()

    for (const keys of batches) {
      if (random.chance(0.5)) {
        slots = emptySlots()
        const ids = memory.output(4 * seen.length)
        const count = kernels.internKeys(known, knownOffsets, 0, seen.length, slots, bits, known, knownOffsets, 0, ids)
        expect(memory.read(Int32Array, ids, count)).toEqual(seen.map(idOf))
      }
      const [isValid, validity] = drawValidity(memory, random, keys.length)
      const ids = memory.output(4 * keys.length)
      const table = [slots, bits, known, knownOffsets, seen.length] as const
      const count = kernels.internKeys(...loadStrings(memory, keys), validity, keys.length, ...table, ids)
      expect(memory.read(Int32Array, ids, keys.length)).toEqual(keys.map((key, i) => (isValid[i] ? idOf(key) : 0)))
      expect(memory.read(Int32Array, knownOffsets, count + 1)).toEqual(offsetsOf(seen.map(key => key.length)))
      memory.expectBytes(known, Buffer.from(seen.join(''), 'latin1'))
    }
  })
})

test('internKeys numbers words as they first appear', () => {
  forGuardedSeeds(120, (memory, random) => {
    const pool = [0n, ...times(random.size(40), () => BigInt.asIntN(64, random.bits(64)))]
    const keys = times(random.size(100), () => random.pick(pool))
    const [isValid, validity] = drawValidity(memory, random, keys.length)
    const distinct = [...new Set(keys.filter((_, i) => isValid[i]))]
    const bits = Math.ceil(Math.log2(distinct.length + 1))
    const slots = memory.mutable(new Int32Array(2 ** bits))
    const [known, ids] = [memory.output(8 * distinct.length), memory.output(4 * keys.length)]
    const words = memory.input(BigInt64Array.from(keys))
    const count = kernels.internKeys(words, 0, validity, keys.length, slots, bits, known, 0, 0, ids)
    expect(memory.read(BigInt64Array, known, count)).toEqual(distinct)
    expect(memory.read(Int32Array, ids, keys.length)).toEqual(
      keys.map((key, i) => (isValid[i] ? distinct.indexOf(key) + 1 : 0)),
    )
  })
})

test('pairIds zips two lists', () => {
  forGuardedSeeds(40, (memory, random) => {
    const count = random.size(100)
    const [first, second] = times(2, () => Uint32Array.from(times(count, () => random.uint32())))
    const target = memory.output(8 * count)
    kernels.pairIds(memory.input(first), memory.input(second), target, count)
    expect(memory.read(Uint32Array, target, 2 * count)).toEqual([...first].flatMap((id, i) => [id, second[i]]))
  })
})
