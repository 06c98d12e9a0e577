// The search for repeats that Snappy and LZ4 share: greedy, with one candidate for each hash.

export const MIN_MATCH: usize = 4
const MAX_TABLE_BITS: u32 = 14
const MIN_TABLE_BITS: u32 = 6
/** After each 2^n tries with no match the step grows by one, so that what does not compress is soon passed. */
const PATIENCE_BITS: usize = 5

/** The low 16 bits of the latest position with each hash, which reach as far back as a two-byte distance does. */
const TABLE = memory.data(2 << MAX_TABLE_BITS, 16)

/** Clears as much of the table as `length` bytes can use, and returns the mask of its addresses. */
// @inline
export function resetTable(length: usize): u32 {
  const bits = min(max(33 - clz(<u32>length), MIN_TABLE_BITS), MAX_TABLE_BITS)
  memory.fill(TABLE, 0, 2 << bits)
  return (2 << bits) - 2
}

// @inline
function slotOf(word: u32, mask: u32): usize {
  return ((word * 0x9e3779b1) >> (31 - MAX_TABLE_BITS)) & mask
}

// @inline
export function remember(at: usize, source: usize, mask: u32): void {
  store<u16>(slotOf(load<u32>(at), mask), at - source, TABLE)
}

/** The first place from `at` to `last` that repeats earlier bytes, with their distance in the high half. 0 for none. */
// @inline
export function findMatch(at: usize, last: usize, source: usize, mask: u32): u64 {
  for (let tries: usize = 1 << PATIENCE_BITS; at <= last; at += tries++ >> PATIENCE_BITS) {
    const word = load<u32>(at)
    const slot = slotOf(word, mask)
    const distance = (at - source - load<u16>(slot, TABLE)) & 0xffff
    store<u16>(slot, at - source, TABLE)
    if (load<u32>(at - distance) === word && distance !== 0) return ((<u64>distance) << 32) | at
  }
  return 0
}

/** Where a match that was found at `at` really starts, which is not before `first`. */
// @inline
export function matchStart(at: usize, distance: usize, first: usize, source: usize): usize {
  first = max(first, source + distance)
  while (at > first && load<u8>(at - 1) === load<u8>(at - 1 - distance)) at--
  return at
}

/** Where a match that was found at `at` ends, which is not after `end`. */
// @inline
export function matchEnd(at: usize, distance: usize, end: usize): usize {
  at += MIN_MATCH
  do {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(at), v128.load(at - distance)))
    if (differences !== 0) {
      at += ctz(differences)
      break
    }
    at += 16
  } while (at < end)
  return min(at, end)
}
