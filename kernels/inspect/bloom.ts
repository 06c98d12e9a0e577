import { bloomBlockHas, xxHash64 } from '../bloom'
import { lengthOf, startOf } from '../keys'
import { weightOf } from './weights'

const STORED = memory.data(16, 16)

/** Leaves at `STORED` the bytes that a word most likely came from. */
// @inline
function storeWord(key: i64, width: u32, isFloat: bool, isBigEndian: bool): void {
  if (isFloat) {
    const value = reinterpret<f64>(key ^ ((key >> 63) >>> 1))
    if (width === 4) store<f32>(STORED, <f32>value)
    else store<f64>(STORED, value)
  } else store<i64>(STORED, isBigEndian ? bswap<i64>(key << (64 - 8 * <i64>width)) : key)
}

/**
 * Lists the entries that a split-block filter denies, and returns their number. Words are taken to be stored in `width`
 * bytes, after an exclusive or with `flip`.
 */
export function listDenied(
  keys: usize,
  offsets: usize,
  weights: usize,
  count: u32,
  width: u32,
  flip: i64,
  isFloat: bool,
  isBigEndian: bool,
  bits: usize,
  blocks: u32,
  denied: usize,
): u32 {
  let listed: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    if (weightOf(weights, i) === 0) continue
    if (offsets === 0) storeWord(load<i64>(keys + (i << 3)) ^ flip, width, isFloat, isBigEndian)
    const hash = offsets === 0 ? xxHash64(STORED, width) : xxHash64(keys + startOf(offsets, i), lengthOf(offsets, i))
    const block = bits + ((<u32>(((hash >> 32) * blocks) >> 32)) << 5)
    if (!bloomBlockHas(block, <u32>hash)) store<u32>(denied + (listed++ << 2), i)
  }
  return listed
}
