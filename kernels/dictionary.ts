import { gather, indicesBelow } from './gather'
import { hybridRead } from './hybrid'

/** Few enough to stay in the first-level cache between the three passes. */
const STEP: u32 = 2048
const INDICES = memory.data(STEP * 4 + 64, 16)

/**
 * Decodes `count` indices with the hybrid decoder at `state`, and writes their entries of `width` bytes. Returns 1, or 0
 * if there are fewer indices, or -1 if one is not below `entryCount`.
 */
export function readEntries(state: usize, entries: usize, entryCount: u32, width: u32, target: usize, count: u32): i32 {
  for (let done: u32 = 0; done < count; done += STEP) {
    const step = min(STEP, count - done)
    if (!hybridRead(state, INDICES, 4, step)) return 0
    if (!indicesBelow(INDICES, step, entryCount)) return -1
    gather(entries, width, INDICES, target + done * width, step)
  }
  return 1
}

// @inline
function countUse(index: u32, counts: usize, counter: usize): void {
  const at = counts + (index << 3) + counter
  store<u32>(at, load<u32>(at) + 1)
}

/** Counts how often each index occurs. It has two counters, which take turns so that a run need not wait for itself. */
export function countIndices(indices: usize, count: u32, counts: usize): void {
  const end = indices + (count << 2)
  for (; end - indices >= 16; indices += 16) {
    countUse(load<u32>(indices), counts, 0)
    countUse(load<u32>(indices, 4), counts, 4)
    countUse(load<u32>(indices, 8), counts, 0)
    countUse(load<u32>(indices, 12), counts, 4)
  }
  for (; indices < end; indices += 4) countUse(load<u32>(indices), counts, 0)
}
