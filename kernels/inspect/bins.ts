// Counts entries in a histogram's bins. `edges` holds the least key of each of `bins`, in order, and then the greatest key
// of the last. Each bin has a double in `counts`, and a key outside them all is not counted.

import { compareBytes, lengthOf, startOf } from '../keys'
import { weightOf } from './weights'

// @inline
function addTo(counts: usize, bin: u32, weight: u32): void {
  store<f64>(counts + (bin << 3), load<f64>(counts + (bin << 3)) + <f64>weight)
}

export function binWords(keys: usize, weights: usize, count: u32, edges: usize, bins: u32, counts: usize): void {
  const least = load<i64>(edges)
  const greatest = load<i64>(edges + (bins << 3))
  for (let i: u32 = 0; i < count; i++) {
    const key = load<i64>(keys + (i << 3))
    if (key < least || key > greatest) continue
    // A binary search whose branches do not depend on the key.
    let bin: u32 = 0
    for (let left = bins; left > 1; left -= left >> 1)
      bin += (left >> 1) * <u32>(load<i64>(edges + ((bin + (left >> 1)) << 3)) <= key)
    addTo(counts, bin, weightOf(weights, i))
  }
}

/** For wide integers, whose keys and edges all have `width` bytes. */
export function binBytes(
  keys: usize,
  offsets: usize,
  weights: usize,
  count: u32,
  edges: usize,
  width: u32,
  bins: u32,
  counts: usize,
): void {
  for (let i: u32 = 0; i < count; i++) {
    if (weightOf(weights, i) === 0) continue
    const key = keys + startOf(offsets, i)
    const length = lengthOf(offsets, i)
    if (compareBytes(key, length, edges, width) < 0 || compareBytes(key, length, edges + bins * width, width) > 0)
      continue
    let bin: u32 = 0
    for (let left = bins; left > 1; left -= left >> 1)
      bin += (left >> 1) * <u32>(compareBytes(edges + (bin + (left >> 1)) * width, width, key, length) <= 0)
    addTo(counts, bin, weightOf(weights, i))
  }
}
