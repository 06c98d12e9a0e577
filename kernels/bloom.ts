// Parquet's split-block Bloom filters: their hash, probing one, and filling one.

import { valueAt, widthAt } from './keys'

const PRIME_1: u64 = 0x9e3779b185ebca87
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f
const PRIME_3: u64 = 0x165667b19e3779f9
const PRIME_4: u64 = 0x85ebca77c2b2ae63
const PRIME_5: u64 = 0x27d4eb2f165667c5

const SALTS = memory.data<u32>([
  0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
])

// @inline
function round(accumulator: u64, lane: u64): u64 {
  return rotl<u64>(accumulator + lane * PRIME_2, 31) * PRIME_1
}

function merge(hash: u64, accumulator: u64): u64 {
  return (hash ^ round(0, accumulator)) * PRIME_1 + PRIME_4
}

/** XXH64 with a seed of 0. */
export function xxHash64(source: usize, length: u32): u64 {
  const end = source + length
  let hash = PRIME_5
  if (length >= 32) {
    let a = PRIME_1 + PRIME_2
    let b = PRIME_2
    let c: u64 = 0
    let d = 0 - PRIME_1
    for (; end - source >= 32; source += 32) {
      a = round(a, load<u64>(source))
      b = round(b, load<u64>(source, 8))
      c = round(c, load<u64>(source, 16))
      d = round(d, load<u64>(source, 24))
    }
    hash = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18)
    hash = merge(merge(merge(merge(hash, a), b), c), d)
  }
  hash += length
  for (; end - source >= 8; source += 8) hash = rotl<u64>(hash ^ round(0, load<u64>(source)), 27) * PRIME_1 + PRIME_4
  if (end - source >= 4) {
    hash = rotl<u64>(hash ^ (<u64>load<u32>(source) * PRIME_1), 23) * PRIME_2 + PRIME_3
    source += 4
  }
  for (; source < end; source++) hash = rotl<u64>(hash ^ (<u64>load<u8>(source) * PRIME_5), 11) * PRIME_1
  hash = (hash ^ (hash >> 33)) * PRIME_2
  hash = (hash ^ (hash >> 29)) * PRIME_3
  return hash ^ (hash >> 32)
}

/** The bit that the low half of a hash stands for, in the word at `at` of a block. */
// @inline
function bloomBit(hashLow: u32, at: u32): u32 {
  return 1 << ((hashLow * load<u32>(SALTS + at)) >> 27)
}

/** Whether a block of 32 bytes has all eight bits that the low half of a hash stands for. */
export function bloomBlockHas(block: usize, hashLow: u32): bool {
  for (let at: u32 = 0; at < 32; at += 4) {
    if ((load<u32>(block + at) & bloomBit(hashLow, at)) === 0) return false
  }
  return true
}

export function hashValues(values: usize, offsets: usize, width: u32, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    store<u64>(target + (i << 3), xxHash64(valueAt(values, offsets, width, i), widthAt(offsets, width, i)))
  }
}

/** Makes a split-block filter of `blocks` times 32 bytes. */
export function fillBloomFilter(hashes: usize, count: u32, target: usize, blocks: u32): void {
  memory.fill(target, 0, blocks << 5)
  for (let i: u32 = 0; i < count; i++) {
    const hash = load<u64>(hashes + (i << 3))
    const block = target + ((<u32>(((hash >> 32) * blocks) >> 32)) << 5)
    for (let at: u32 = 0; at < 32; at += 4) store<u32>(block + at, load<u32>(block + at) | bloomBit(<u32>hash, at))
  }
}
