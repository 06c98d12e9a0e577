import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { forGuardedSeeds, guarded, kernels } from './guarded-memory.js'

test('gives the standard check value', () => {
  guarded(memory => expect(kernels.crc32(memory.input(Buffer.from('123456789')), 9)).toBe(0xcbf43926 | 0))
})

test("equals the checksum in zlib's gzip trailer", () => {
  forGuardedSeeds(300, (memory, random) => {
    const bytes = random.bytes(random.size(5000))
    const gzip = gzipSync(bytes, { level: 0 })
    expect(kernels.crc32(memory.input(bytes), bytes.length)).toBe(gzip.readInt32LE(gzip.length - 8))
  })
})
