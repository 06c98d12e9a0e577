import { isValid } from '../bitmap'

// @inline
export function weightOf(weights: usize, index: u32): u32 {
  return load<u32>(weights + (index << 2))
}

/** 1 for a value, and 0 for a null. */
export function weighRows(validity: usize, count: u32, weights: usize): void {
  const bits = i32x4(1, 2, 4, 8)
  for (let i: u32 = 0; i < count; i += 4) {
    const four: i32 = validity === 0 ? 15 : <i32>load<u8>(validity + (i >> 3)) >> (i & 4)
    v128.store(weights + (i << 2), i32x4.min_u(v128.and(i32x4.splat(four), bits), i32x4.splat(1)))
  }
}

/** How many of `rows` use each of a dictionary's `count` entries. */
export function weighIndices(indices: usize, validity: usize, rows: u32, count: u32, weights: usize): void {
  memory.fill(weights, 0, count << 2)
  for (let row: u32 = 0; row < rows; row++) {
    if (!isValid(validity, row)) continue
    const at = weights + (load<u32>(indices + (row << 2)) << 2)
    store<u32>(at, load<u32>(at) + 1)
  }
}

export function runningTotals(weights: usize, count: u32, totals: usize): void {
  let total: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    total += weightOf(weights, i)
    store<u32>(totals + (i << 2), total)
  }
}

/** Copies the weights of the words from `least` to `greatest`, gives the others none, and returns the sum. */
export function weighWithin(keys: usize, weights: usize, count: u32, least: i64, greatest: i64, target: usize): u32 {
  let total: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    const key = load<i64>(keys + (i << 3))
    const weight = key >= least && key <= greatest ? weightOf(weights, i) : 0
    store<u32>(target + (i << 2), weight)
    total += weight
  }
  return total
}
