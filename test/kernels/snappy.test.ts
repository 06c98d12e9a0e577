import { expect, test } from 'vitest'
import { littleEndian, varint } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { drawBlock, drawShortPairs, reference } from './snappy-blocks.js'

function expectResult(memory: GuardedMemory, block: Uint8Array | number[], capacity: number, plain?: number[]): void {
  const target = memory.output(capacity)
  expect(kernels.snappyDecompress(memory.input(block), block.length, target, capacity)).toBe(plain?.length ?? -1)
  if (plain) memory.expectBytes(target, plain)
}

test('decompresses any valid sequence of tokens, given room', () => {
  forGuardedSeeds(300, (memory, random) => {
    const { block, plain } = drawBlock(random)
    expectResult(memory, block, plain.length + random.pick([0, 0, 100]), plain)
    if (plain.length > 0) expectResult(memory, block, random.pick([0, plain.length - 1]), undefined)
  })
})

test('repeats a pattern of every short distance to every length', () => {
  for (let distance = 1; distance <= 20; distance++) {
    guarded(memory => {
      for (let length = 1; length <= 64; length++) {
        const plain = Array.from({ length: distance + length }, (_, i) => 1 + (i % distance))
        const literal = [(distance - 1) << 2, ...plain.slice(0, distance)]
        expectResult(memory, [plain.length, ...literal, ((length - 1) << 2) | 2, distance, 0], plain.length, plain)
      }
    })
  }
})

test('copies from more than 64 KB back', () => {
  forGuardedSeeds(1, (memory, random) => {
    const literal = [...random.bytes(70_000)]
    const copy = [(9 << 2) | 3, ...littleEndian(70_000, 4)]
    const block = [...varint(70_010), 62 << 2, ...littleEndian(69_999, 3), ...literal, ...copy]
    expectResult(memory, block, 70_010, [...literal, ...literal.slice(0, 10)])
  })
})

test('agrees with the reference on damaged blocks', () => {
  forGuardedSeeds(1000, (memory, random) => {
    const { block, plain } = drawBlock(random)
    const damaged = random.damage(block)
    const expected = reference(damaged)
    expectResult(memory, damaged, plain.length, expected && expected.length <= plain.length ? expected : undefined)
  })
})

test('decompresses long runs of short pairs, and agrees with the reference once they are damaged', () => {
  forGuardedSeeds(150, (memory, random) => {
    const { block, plain } = drawShortPairs(random)
    expectResult(memory, block, plain.length, plain)
    const damaged = Uint8Array.from(block)
    damaged[random.between(0, block.length - 1)] = random.pick([0, 0xff, random.uint32()])
    const expected = reference(damaged)
    expectResult(memory, damaged, plain.length, expected && expected.length <= plain.length ? expected : undefined)
  })
})

test.each([
  ['no bytes', []],
  ['an endless length', [0x80, 0x80, 0x80, 0x80, 0x80, 0]],
  ['a length of 2^32', varint(2 ** 32)],
  ['fewer bytes than declared', [2, 0, 7]],
  ['more bytes than declared', [1, 4, 7, 7]],
  ['a literal of 2^32 bytes', [1, 63 << 2, 255, 255, 255, 255, 7]],
  ['a cut literal length', [1, 63 << 2, 0]],
  ['a distance of 0', [5, 0, 7, 1, 0]],
  ['a copy from before the start', [5, 0, 7, 1, 2]],
  ['a distance of 2^32 - 1', [2, 0, 7, 3, 255, 255, 255, 255]],
  ['a cut distance', [2, 0, 7, 2, 1]],
])('refuses %s', (_, block) => {
  forGuardedSeeds(10, memory => expectResult(memory, block, 16, undefined))
})
