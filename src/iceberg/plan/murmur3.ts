import { viewOf } from '../../base/bytes.js'

const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits))

const scramble = (word: number): number => Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593)

/** MurmurHash3's 32-bit form for x86, with the seed 0, as a signed integer. */
export function murmur3(bytes: Uint8Array): number {
  const view = viewOf(bytes)
  const whole = bytes.length & ~3
  let hash = 0
  for (let at = 0; at < whole; at += 4)
    hash = (Math.imul(rotate(hash ^ scramble(view.getInt32(at, true)), 13), 5) + 0xe6546b64) | 0
  hash ^= scramble(bytes.subarray(whole).reduceRight((word, byte) => (word << 8) | byte, 0)) ^ bytes.length
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return hash ^ (hash >>> 16)
}
