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
