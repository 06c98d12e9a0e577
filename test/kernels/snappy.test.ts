import { expect, test } from 'vitest'
import { littleEndian, varint } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, guarded, kernels } from './guarded-memory.js'
import { appendMatch, drawDistance } from './lz77.js'
import type { Random } from './random.js'

function literalTag(random: Random, length: number): number[] {
  if (length <= 60 && random.chance(0.8)) return [(length - 1) << 2]
  const lengthBytes = random.between(length > 256 ? 2 : 1, 4)
  return [(59 + lengthBytes) << 2, ...littleEndian(length - 1, lengthBytes)]
}

function copyTag(random: Random, distance: number, length: number): number[] {
  if (length >= 4 && length <= 11 && distance < 2048 && random.chance(0.7)) {
    return [((distance >> 8) << 5) | ((length - 4) << 2) | 1, distance & 255]
  }
  const isShort = random.chance(0.7)
  return [((length - 1) << 2) | (isShort ? 2 : 3), ...littleEndian(distance, isShort ? 2 : 4)]
}

function drawBlock(random: Random): { block: number[]; plain: number[] } {
  const tokens: number[] = []
  const plain: number[] = []
  for (let left = random.size(40); left > 0; left--) {
    if (plain.length === 0 || random.chance(0.4)) {
      const literal = random.bytes(1 + random.size(600))
      tokens.push(...literalTag(random, literal.length), ...literal)
      plain.push(...literal)
    } else {
      const distance = drawDistance(random, plain.length)
      const length = 1 + random.size(63)
      tokens.push(...copyTag(random, distance, length))
      appendMatch(plain, distance, length)
    }
  }
  return { block: [...varint(plain.length), ...tokens], plain }
}

/** Snappy's format_description.txt, step by step. Undefined for a damaged block. */
function reference(block: Uint8Array): number[] | undefined {
  let at = 0
  // Past the end this gives NaN, which fails every check below.
  const integer = (length: number): number => (length === 0 ? 0 : block[at++] + 256 * integer(length - 1))
  let declared = 0
  do declared += (block[at] % 128) * 128 ** at
  while (block[at++] >= 128)
  if (at > 5) return undefined
  const plain: number[] = []
  while (at < block.length) {
    const tag = block[at++]
    const [kind, code] = [tag & 3, tag >> 2]
    if (kind === 0) {
      const length = 1 + (code < 60 ? code : integer(code - 59))
      if (!(at + length <= block.length)) return undefined
      plain.push(...block.subarray(at, at + length))
      at += length
    } else {
      const distance = kind === 1 ? (code >> 3) * 256 + integer(1) : integer(kind === 2 ? 2 : 4)
      if (!(distance >= 1 && distance <= plain.length)) return undefined
      appendMatch(plain, distance, kind === 1 ? (code & 7) + 4 : code + 1)
    }
  }
  return plain.length === declared ? plain : undefined
}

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
