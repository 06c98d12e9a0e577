import { expect, test } from 'vitest'
import { littleEndian } from '../support/writer/index.js'
import { forGuardedSeeds, type GuardedMemory, kernels } from './guarded-memory.js'
import { appendMatch, drawDistance } from './lz77.js'
import type { Random } from './random.js'

const MIN_MATCH = 4

/** The bytes that continue a length whose nibble is full. */
const moreLength = (length: number): number[] =>
  length < 15 ? [] : [...new Array(Math.floor((length - 15) / 255)).fill(255), (length - 15) % 255]

const drawLength = (random: Random): number =>
  random.chance(0.1) ? random.pick([14, 15, 269, 270, 525]) : random.size(600)

function drawBlock(random: Random, history: readonly number[]): { block: number[]; plain: number[] } {
  const block: number[] = []
  const window = [...history]
  for (let matchesLeft = random.size(20); matchesLeft >= 0; matchesLeft--) {
    const literals = random.bytes(drawLength(random) + (window.length === 0 ? 1 : 0))
    const extra = matchesLeft > 0 ? drawLength(random) : 0
    block.push((Math.min(literals.length, 15) << 4) | Math.min(extra, 15), ...moreLength(literals.length), ...literals)
    window.push(...literals)
    if (matchesLeft === 0) break
    const distance = drawDistance(random, window.length)
    block.push(...littleEndian(distance, 2), ...moreLength(extra))
    appendMatch(window, distance, extra + MIN_MATCH)
  }
  return { block, plain: window.slice(history.length) }
}

/** The LZ4 block format, less its rules for the last bytes, which bind only compressors. Undefined if damaged. */
function reference(block: Uint8Array): number[] | undefined {
  let at = 0
  // Past the end this gives NaN, which fails every check below.
  const continued = (): number => (block[at++] === 255 ? 255 + continued() : Number(block[at - 1]))
  const lengthFrom = (nibble: number): number => (nibble < 15 ? nibble : 15 + continued())
  const plain: number[] = []
  while (at < block.length) {
    const token = block[at++]
    const literals = lengthFrom(token >> 4)
    if (!(at + literals <= block.length)) return undefined
    plain.push(...block.subarray(at, at + literals))
    at += literals
    if (at === block.length) break
    const distance = block[at++] + 256 * block[at++]
    const length = lengthFrom(token & 15) + MIN_MATCH
    if (!(distance >= 1 && distance <= plain.length && length >= MIN_MATCH)) return undefined
    appendMatch(plain, distance, length)
  }
  return plain
}

function expectResult(
  memory: GuardedMemory,
  block: Uint8Array | number[],
  capacity: number,
  plain: number[] | undefined,
  history: number[] = [],
): void {
  const window = memory.mutable(history, history.length + capacity)
  const written = kernels.lz4Decompress(
    memory.input(block),
    block.length,
    window + history.length,
    capacity,
    history.length,
  )
  expect(written).toBe(plain?.length ?? -1)
  memory.expectBytes(window, [...history, ...(plain ?? [])])
}

test('decompresses any valid block, given room', () => {
  forGuardedSeeds(300, (memory, random) => {
    const { block, plain } = drawBlock(random, [])
    expectResult(memory, block, plain.length + random.pick([0, 0, 100]), plain)
    expectResult(memory, block, random.pick([plain.length - 1, random.between(0, plain.length - 1)]), undefined)
  })
})

test('matches reach into the history, and leave it as it is', () => {
  forGuardedSeeds(200, (memory, random) => {
    const history = [...random.bytes(random.size(3000))]
    const { block, plain } = drawBlock(random, history)
    expectResult(memory, block, plain.length, plain, history)
  })
})

test('a match reaches back 65,535 bytes, but never past the history', () => {
  forGuardedSeeds(1, (memory, random) => {
    const history = [...random.bytes(65_535)]
    const block = [0, 255, 255, 0x10, 9]
    expectResult(memory, block, 5, [...history.slice(0, 4), 9], history)
    expectResult(memory, block, 5, undefined, history.slice(1))
  })
})

test('agrees with the reference on damaged blocks', () => {
  forGuardedSeeds(1000, (memory, random) => {
    const { block, plain } = drawBlock(random, [])
    const damaged = random.damage(block)
    const expected = reference(damaged)
    expectResult(memory, damaged, plain.length, expected && expected.length <= plain.length ? expected : undefined)
  })
})

test.each([
  ['cut literals', [0x30, 7, 7]],
  ['a cut literal length', [0xf0, 255]],
  ['a cut distance', [0x10, 7, 1]],
  ['a cut match length', [0x1f, 7, 1, 0, 255]],
  ['a distance of 0', [0x10, 7, 0, 0, 0]],
  ['a match from before the start', [0x10, 7, 2, 0, 0]],
  ['a huge match', [0x1f, 7, 1, 0, ...moreLength(1e6), 0]],
])('refuses %s', (_, block) => {
  forGuardedSeeds(10, memory => expectResult(memory, block, 1000, undefined))
})
