// The compressed block at hand. It is copied to a fixed address, so that one number is a position in its bits, and a
// damaged stream that runs a little past either end still reads memory of ours.

export const MAX_BLOCK_BYTES: i32 = 128 << 10
const MARGIN: i32 = 64

const PADDED = memory.data(MARGIN + MAX_BLOCK_BYTES + MARGIN, 16)
export const BLOCK = PADDED + MARGIN

/** Copies what a block leaves to the next out to `stash`, or back from it. Returns the address after it there. */
export function carry(kept: usize, length: usize, stash: usize, isSaving: bool): usize {
  memory.copy(isSaving ? stash : kept, isSaving ? kept : stash, length)
  return stash + length
}

// @inline
export function byteAt(offset: i32): i32 {
  return load<u8>(offset, BLOCK)
}

/** Loads at least 57 bits, from a bit position upwards. The position may be negative, by no more than the margin. */
// @inline
export function bitsFrom(position: i32): u64 {
  return load<u64>((position >> 3) + MARGIN, PADDED) >> (position & 7)
}

// @inline
export function fieldAt(position: i32, width: i32): i32 {
  return <i32>bitsFrom(position) & ((1 << width) - 1)
}

/** Loads at least 57 bits from below a bit position, and puts them at the top of a word. */
// @inline
export function bitsBelow(position: i32): u64 {
  return load<u64>(((position + 7) >> 3) + MARGIN - 8, PADDED) << (-position & 7)
}

/** Entropy-coded streams are read backwards, from below the highest set bit of their last byte. -1 if there is none. */
export function streamTop(start: i32, end: i32): i32 {
  return end <= start || byteAt(end - 1) === 0 ? -1 : (end << 3) + 23 - clz(byteAt(end - 1))
}
