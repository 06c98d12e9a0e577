// Random Snappy blocks, and a plain decompressor.

import { littleEndian, varint } from '../support/writer/index.js'
import { appendMatch, drawDistance } from './lz77.js'
import type { Random } from './random.js'

function literalTag(random: Random, length: number): number[] {
  if (length <= 60 && random.chance(0.8)) return [(length - 1) << 2]
  const lengthBytes = random.between(length > 256 ? 2 : 1, 4)
  return [(59 + lengthBytes) << 2, ...littleEndian(length - 1, lengthBytes)]
}

const nearCopyTag = (distance: number, length: number): number[] => [
  ((distance >> 8) << 5) | ((length - 4) << 2) | 1,
  distance & 255,
]

function copyTag(random: Random, distance: number, length: number): number[] {
  if (length >= 4 && length <= 11 && distance < 2048 && random.chance(0.7)) {
    return nearCopyTag(distance, length)
  }
  const isShort = random.chance(0.7)
  return [((length - 1) << 2) | (isShort ? 2 : 3), ...littleEndian(distance, isShort ? 2 : 4)]
}

export function drawBlock(random: Random): { block: number[]; plain: number[] } {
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
export function reference(block: Uint8Array): number[] | undefined {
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

/** Mostly short literals and short copies, which have a loop of their own, over several kilobytes. */
export function drawShortPairs(random: Random): { block: number[]; plain: number[] } {
  const tokens: number[] = []
  const plain: number[] = []
  const oddity = random.pick([0, 0.01, 0.2])
  for (let left = random.between(1, 1200); left > 0; left--) {
    const literal = random.bytes(random.between(plain.length === 0 ? 1 : 0, random.chance(oddity) ? 60 : 16))
    if (literal.length > 0) tokens.push((literal.length - 1) << 2, ...literal)
    plain.push(...literal)
    const distance = random.chance(oddity) ? drawDistance(random, plain.length) : random.between(1, plain.length)
    const length = random.between(1, random.chance(oddity) ? 64 : 17)
    if (random.chance(oddity)) tokens.push(...copyTag(random, distance, length))
    else if (length >= 4 && length <= 11 && distance < 2048) tokens.push(...nearCopyTag(distance, length))
    else tokens.push(((length - 1) << 2) | 2, distance & 255, distance >> 8)
    appendMatch(plain, distance, length)
  }
  return { block: [...varint(plain.length), ...tokens], plain }
}
