// Split-block Bloom filters, from BloomFilter.md, and their hash, from the xxHash specification.

import { concat, unsignedOf } from './bytes.js'
import { bloomFilterHeader } from './parquet-thrift.js'

const [P1, P2, P3, P4, P5] = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
]
const SALTS = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31]

const wrap = (value: bigint): bigint => BigInt.asUintN(64, value)
const rotate = (value: bigint, bits: bigint): bigint => wrap((wrap(value) << bits) | (wrap(value) >> (64n - bits)))
const round = (accumulator: bigint, lane: bigint): bigint => wrap(rotate(accumulator + lane * P2, 31n) * P1)

/** With a seed of 0. */
export function xxHash64(bytes: Uint8Array): bigint {
  let at = 0
  const has = (length: number): boolean => bytes.length - at >= length
  function take(length: number): bigint {
    at += length
    return unsignedOf(bytes.subarray(at - length, at))
  }
  let hash = P5
  if (has(32)) {
    let lanes = [P1 + P2, P2, 0n, -P1]
    while (has(32)) lanes = lanes.map(lane => round(lane, take(8)))
    hash = wrap(rotate(lanes[0], 1n) + rotate(lanes[1], 7n) + rotate(lanes[2], 12n) + rotate(lanes[3], 18n))
    for (const lane of lanes) hash = wrap((hash ^ round(0n, lane)) * P1 + P4)
  }
  hash = wrap(hash + BigInt(bytes.length))
  while (has(8)) hash = wrap(rotate(hash ^ round(0n, take(8)), 27n) * P1 + P4)
  if (has(4)) hash = wrap(rotate(hash ^ (take(4) * P1), 23n) * P2 + P3)
  while (has(1)) hash = wrap(rotate(hash ^ (take(1) * P5), 11n) * P1)
  hash = wrap((hash ^ (hash >> 33n)) * P2)
  hash = wrap((hash ^ (hash >> 29n)) * P3)
  return hash ^ (hash >> 32n)
}

/** The bit that the low half of a hash sets in each word of a block. */
export const blockMask = (hashLow: number): number[] => SALTS.map(salt => 2 ** (Math.imul(hashLow, salt) >>> 27))

/** The header and the bits. */
export function bloomFilterOf(values: readonly Uint8Array[], blocks: number): Uint8Array {
  const words = new Uint32Array(8 * blocks)
  for (const hash of values.map(xxHash64)) {
    const block = Number(((hash >> 32n) * BigInt(blocks)) >> 32n)
    for (const [i, bit] of blockMask(Number(hash & 0xffffffffn)).entries()) words[8 * block + i] |= bit
  }
  const header = bloomFilterHeader.encode({
    numBytes: words.byteLength,
    algorithm: { BLOCK: {} },
    hash: { XXHASH: {} },
    compression: { UNCOMPRESSED: {} },
  })
  return concat([header, new Uint8Array(words.buffer)])
}
