import { describe, expect, it } from 'vitest'
import { loadCompressor } from '../../src/write/compress/compressors.js'
import { KINDS } from '../kernels/compressible.js'
import { forSeeds, Random, times } from '../kernels/random.js'
import { reference } from '../kernels/snappy-blocks.js'
import { concat } from '../support/writer/index.js'

/** Decodes a block by the LZ4 specification, and holds it to the rules for a block's end. */
function strictLz4(block: Uint8Array): number[] {
  const plain: number[] = []
  let at = 0
  function lengthFrom(nibble: number): number {
    for (let more = nibble === 15; more; more = block[at++] === 255) nibble += block[at]
    return nibble
  }
  for (let lastMatch = -1; ; ) {
    const token = block[at++]
    const count = lengthFrom(token >> 4)
    if (!(at + count <= block.length)) throw new Error('the block does not end with literals')
    for (let i = 0; i < count; i++) plain.push(block[at++])
    if (at === block.length) {
      if (lastMatch >= 0 && (count < 5 || plain.length - lastMatch < 12)) throw new Error('a match is too near the end')
      return plain
    }
    const distance = block[at++] + 256 * block[at++]
    if (distance === 0 || distance > plain.length) throw new Error('a match is out of reach')
    lastMatch = plain.length
    for (let left = lengthFrom(token & 15) + 4; left > 0; left--) plain.push(plain[plain.length - distance])
  }
}

describe.each([
  ['snappy', reference],
  ['lz4', strictLz4],
] as const)('the %s kernel', async (codec, decode) => {
  const compress = await loadCompressor(codec, undefined)
  const expectToSurvive = page => expect(Buffer.from(decode(compress(page))).equals(page), `${page.length}`).toBe(true)

  it('compresses any page', () => {
    forSeeds(400, random => void expectToSurvive(random.pick(KINDS)(random, random.size(20_000))))
  })

  it('ends a match of every length and short distance with the page, whatever lies after it', () => {
    for (const distance of [1, 2, 3, 7, 16]) {
      const pattern = Uint8Array.from(times(600, i => i % distance))
      for (let length = pattern.length; length >= 0; length--) expectToSurvive(pattern.subarray(0, length))
    }
  })

  it('stores every count of literals', () => {
    const random = new Random(1)
    const run = new Uint8Array(100)
    for (const count of [...times(540, i => i), 65_535, 65_536, 65_537]) {
      expectToSurvive(random.bytes(count))
      expectToSurvive(concat([run, random.bytes(count), run]))
    }
  })

  it.each([2047, 2048, 2049, 65_535, 65_536, 65_537, 131_072])('copes with a repeat from %i bytes back', distance => {
    for (const length of [4, 11, 12, 40]) {
      const word = new Random(1).bytes(length)
      const padded = concat([word, new Uint8Array(distance - length)])
      expectToSurvive(concat([padded, padded, word, new Random(2).bytes(20)]))
    }
  })

  it('finds repeats again after a long run with none', () => {
    const page = concat([new Random(1).bytes(500_000), KINDS[4](new Random(5), 500_000)])
    expect(compress(page).length).toBeLessThan(650_000)
  })
})

it('counts more than 2^24 Snappy literals in four bytes', async () => {
  const words = new Uint32Array(2 ** 22 + 1)
  const random = new Random(1)
  for (let i = 0; i < words.length; i++) words[i] = random.uint32()
  const block = (await loadCompressor('snappy', undefined))(new Uint8Array(words.buffer))
  expect([...block.subarray(0, 9)]).toEqual([0x84, 0x80, 0x80, 0x08, 63 << 2, 3, 0, 0, 1])
  expect(Buffer.compare(block.subarray(9), Buffer.from(words.buffer))).toBe(0)
})
