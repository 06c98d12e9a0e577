import { expect, test } from 'vitest'
import { forGuardedSeeds, kernels } from './guarded-memory.js'
import { times } from './random.js'

test.each([1, 2, 3, 4, 5, 8, 12, 16, 33])('joins any range of %i-byte values', width => {
  forGuardedSeeds(40, (memory, random) => {
    const total = random.size(150)
    const start = random.size(total)
    const count = total - start - random.size(total - start)
    const streams = random.bytes(total * width)
    const target = memory.output(count * width)
    kernels.joinByteStreams(memory.input(streams) + start, total, width, target, count)
    const values = times(count, i => times(width, stream => streams[stream * total + start + i]))
    expect(memory.read(Uint8Array, target, count * width)).toEqual(values.flat())
  })
})
