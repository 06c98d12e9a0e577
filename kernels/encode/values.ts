// A list of values is the bytes of all, and either a width or, where that is 0, offsets.

import { lengthOf, startOf } from '../keys'

// @inline
export function valueAt(bytes: usize, offsets: usize, width: u32, index: u32): usize {
  return bytes + (width > 0 ? index * width : startOf(offsets, index))
}

// @inline
export function widthAt(offsets: usize, width: u32, index: u32): u32 {
  return width > 0 ? width : lengthOf(offsets, index)
}
