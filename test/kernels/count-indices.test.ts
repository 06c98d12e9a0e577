import { expect, test } from 'vitest'
import { forGuardedSeeds, kernels } from './guarded-memory.js'
import { times } from './random.js'

test("adds each index's uses to its pair of counters, over several calls", () => {
  forGuardedSeeds(200, (memory, random) => {
    const expected = times(1 + random.size(300), () => 0)
    const counters = memory.mutable(new Uint32Array(2 * expected.length))
    for (let call = 0; call < 3; call++) {
      const indices = times(random.size(500), () => random.size(expected.length - 1))
      kernels.countIndices(memory.input(Uint32Array.from(indices)), indices.length, counters)
      for (const index of indices) expected[index]++
    }
    const pairs = memory.read(Uint32Array, counters, 2 * expected.length)
    expect(expected.map((_, entry) => pairs[2 * entry] + pairs[2 * entry + 1])).toEqual(expected)
  })
})
