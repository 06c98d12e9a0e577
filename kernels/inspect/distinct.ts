// Tells values apart by their 64-bit hashes.

import { xxHash64 } from '../bloom'
import { lengthOf, startOf } from '../keys'
import { weightOf } from './weights'

/** One-to-one, so different words never share a hash. */
// @inline
function mixWord(word: u64): u64 {
  word += 0x9e3779b97f4a7c15
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb
  return word ^ (word >> 31)
}

export function hashKeys(keys: usize, offsets: usize, count: u32, hashes: usize): void {
  if (offsets === 0)
    for (let at: u32 = 0; at < count << 3; at += 8) store<u64>(hashes + at, mixWord(load<u64>(keys + at)))
  else
    for (let i: u32 = 0; i < count; i++)
      store<u64>(hashes + (i << 3), xxHash64(keys + startOf(offsets, i), lengthOf(offsets, i)))
}

/** HyperLogLog, with a byte for each of 2^`bits` registers. Where `weights` is 0, all hashes count. */
export function addToSketch(hashes: usize, weights: usize, count: u32, ranks: usize, bits: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const hash = load<u64>(hashes + (i << 3))
    const register = ranks + <u32>(hash >> (64 - bits))
    const rank = <u32>clz((hash << bits) | ((<u64>1) << (bits - 1))) + 1
    if (rank > load<u8>(register) && (weights === 0 || weightOf(weights, i) > 0)) store<u8>(register, rank)
  }
}

/**
 * Counts entries in an open-addressed table, whose `mask` + 1 slots hold positions plus 1. At each position, of which
 * `size` are taken, `known` has a hash and `counts` a double. Stops at the entry that would exceed `capacity`. Stores how
 * many entries it counted and how many of those were new, and then lists the new ones.
 *
 * It does not use `../hash-table.ts`, which never stops at a capacity: sharing that probe made this loop a quarter slower.
 */
export function countByHash(
  hashes: usize,
  weights: usize,
  count: u32,
  slots: usize,
  mask: u32,
  known: usize,
  counts: usize,
  size: u32,
  capacity: u32,
  target: usize,
): void {
  let added: u32 = 0
  let i: u32 = 0
  for (; i < count; i++) {
    const weight = weightOf(weights, i)
    if (weight === 0) continue
    const hash = load<u64>(hashes + (i << 3))
    let slot = <u32>hash & mask
    let found: u32 = load<u16>(slots + (slot << 1))
    while (found > 0 && load<u64>(known + ((found - 1) << 3)) !== hash) {
      slot = (slot + 1) & mask
      found = load<u16>(slots + (slot << 1))
    }
    if (found === 0) {
      if (size + added === capacity) break
      store<u64>(known + ((size + added) << 3), hash)
      store<u32>(target + (added++ << 2), i, 8)
      found = size + added
      store<u16>(slots + (slot << 1), found)
    }
    const at = counts + ((found - 1) << 3)
    store<f64>(at, load<f64>(at) + <f64>weight)
  }
  store<u32>(target, i)
  store<u32>(target, added, 4)
}
