import { compress, decompress, init } from '@bokuweb/zstd-wasm'
import { expect, test } from 'vitest'
import { concat, littleEndian } from '../support/writer/index.js'
import { KINDS } from './compressible.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { type Random, times } from './random.js'

await init()

function draw(random: Random, longest: number): { frame: Uint8Array; plain: Uint8Array } {
  const plain = concat(times(random.between(1, 4), () => random.pick(KINDS)(random, random.size(longest))))
  return { frame: compress(plain, random.pick([-5, 1, 3, 9, 19])), plain }
}

function expectResult(memory: GuardedMemory, frame: Uint8Array, capacity: number, plain?: Uint8Array): void {
  const target = memory.output(capacity)
  expect(kernels.zstdDecompress(memory.input(frame), frame.length, target, capacity)).toBe(plain?.length ?? -1)
  if (plain) memory.expectBytes(target, plain)
}

test('undoes the reference compressor at any level, given room', () => {
  forGuardedSeeds(400, (memory, random) => {
    const { frame, plain } = draw(random, 6000)
    expectResult(memory, frame, plain.length + random.pick([0, 0, 100]), plain)
    if (plain.length > 0) expectResult(memory, frame, random.pick([0, plain.length - 1]), undefined)
  })
})

test('carries tables and distances from block to block', () => {
  forGuardedSeeds(12, (memory, random) => {
    const plain = concat(times(3, () => random.pick(KINDS)(random, random.between(100_000, 200_000))))
    expectResult(memory, compress(plain, random.pick([1, 3, 12])), plain.length, plain)
  })
})

test('reads frames in a row, and passes over skippable ones', () => {
  forGuardedSeeds(30, (memory, random) => {
    const [first, second] = [draw(random, 2000), draw(random, 2000)]
    const skippable = concat([littleEndian(0x184d2a50 + random.between(0, 15), 4), littleEndian(3, 4), [1, 2, 3]])
    const plain = concat([first.plain, second.plain])
    expectResult(memory, concat([first.frame, skippable, second.frame]), plain.length, plain)
  })
})

test('gives only what the reference gives from a damaged frame', () => {
  let refused = 0
  forGuardedSeeds(1500, (memory, random) => {
    const { frame, plain } = draw(random, 1500)
    const damaged = random.damage(frame)
    const target = memory.output(plain.length)
    const length = kernels.zstdDecompress(memory.input(damaged), damaged.length, target, plain.length)
    if (length < 0) refused++
    else if (length > 0) memory.expectBytes(target, decompress(damaged, { defaultHeapSize: plain.length }))
  })
  expect(refused).toBeGreaterThan(750)
})

const MAGIC = [0x28, 0xb5, 0x2f, 0xfd]
/** The last block: three raw bytes. */
const ABC = [0x19, 0, 0, 97, 98, 99]
/** The low half of the XXH64 of "abc", 0x44bc2cf5ad770999. */
const ABC_CHECKSUM = littleEndian(0xad770999, 4)

test.each([
  ['a checksum', [MAGIC, [0x24, 3], ABC, ABC_CHECKSUM]],
  ['a window and no size', [MAGIC, [0x00, 0x58], ABC]],
  ['a size of eight bytes', [MAGIC, [0xe0], littleEndian(3, 8), ABC]],
])('reads a frame with %s', (_, parts) => {
  guarded(memory => expectResult(memory, concat(parts), 3, Uint8Array.of(97, 98, 99)))
})

test.each([
  ['a wrong checksum', [MAGIC, [0x24, 3], ABC, [0, 0, 0, 0]]],
  ['a wrong size', [MAGIC, [0x20, 4], ABC]],
  ['a dictionary', [MAGIC, [0x21, 7, 3], ABC]],
  ['the reserved flag', [MAGIC, [0x28, 3], ABC]],
  ['the reserved kind of block', [MAGIC, [0x20, 3, 0x1f, 0, 0, 97, 98, 99]]],
  ['no last block', [MAGIC, [0x20, 3, 0x18, 0, 0, 97, 98, 99]]],
  ['bytes after its end', [MAGIC, [0x20, 3], ABC, [0]]],
])('refuses a frame with %s', (_, parts) => {
  guarded(memory => expectResult(memory, concat(parts), 16, undefined))
})
