// The search for repeats that Snappy and LZ4 share: greedy, with one candidate for each hash.

export const MIN_MATCH: usize = 4
const MAX_TABLE_BITS: u32 = 14
const MIN_TABLE_BITS: u32 = 6
/** After each 2^n tries with no match the step grows by one, so that what does not compress is soon passed. */
const PATIENCE_BITS: usize = 4
/** 2^64 over the golden ratio. */
const MIXER: u64 = 0x9e3779b97f4a7c15

/** The low 16 bits of the latest position with each hash, which reach as far back as a two-byte distance does. */
const TABLE = memory.data(2 << MAX_TABLE_BITS, 16)

let pageStart: usize = 0
let slotMask: u32 = 0
let multiplier: u64 = 0

/** Clears only as much of the table as the page can use. Hashing more bytes finds fewer matches, but longer ones. */
export function beginSearch(source: usize, length: usize, hashedBytes: u64): void {
  const bits = min(max(33 - clz(<u32>length), MIN_TABLE_BITS), MAX_TABLE_BITS)
  memory.fill(TABLE, 0, 2 << bits)
  pageStart = source
  slotMask = (2 << bits) - 2
  // The shift pushes the other bytes of a word out of the product.
  multiplier = MIXER << (64 - 8 * hashedBytes)
}

// @inline
function slotOf(word: u64): usize {
  return <u32>((word * multiplier) >> (63 - MAX_TABLE_BITS)) & slotMask
}

// @inline
export function remember(at: usize): void {
  store<u16>(slotOf(load<u64>(at)), at - pageStart, TABLE)
}

/** The first place from `at` to `last` that repeats earlier bytes, with their distance in the high half. 0 for none. */
// @inline
export function findMatch(at: usize, last: usize): u64 {
  for (let tries: usize = 1 << PATIENCE_BITS; at <= last; at += tries++ >> PATIENCE_BITS) {
    const word = load<u64>(at)
    const slot = slotOf(word)
    const position = at - pageStart
    const distance = (position - load<u16>(slot, TABLE)) & 0xffff
    store<u16>(slot, position, TABLE)
    if (load<u32>(at - distance) === <u32>word && distance !== 0) return ((<u64>distance) << 32) | at
  }
  return 0
}

/** Where a match that was found at `at` really starts, which is not before `first`. */
// @inline
export function matchStart(at: usize, distance: usize, first: usize): usize {
  first = max(first, pageStart + distance)
  while (at > first && load<u8>(at - 1) === load<u8>(at - 1 - distance)) at--
  return at
}

/** Where a match that was found at `at` ends, which is not after `end`. */
// @inline
export function matchEnd(at: usize, distance: usize, end: usize): usize {
  at += MIN_MATCH
  // Most matches end within 8 bytes, and comparing one word is quicker than comparing a vector.
  const differingBits = load<u64>(at) ^ load<u64>(at - distance)
  if (differingBits !== 0) return min(at + <usize>(ctz(differingBits) >> 3), end)
  for (at += 8; at < end; at += 16) {
    const differingBytes = i8x16.bitmask(i8x16.ne(v128.load(at), v128.load(at - distance)))
    if (differingBytes !== 0) return min(at + ctz(differingBytes), end)
  }
  return end
}

/** Literals longer than this go through `memory.copy`, which is then worth the cost of the call. */
const LONG_COPY: usize = 256

/** May run up to 16 bytes past the end, into the slack. Returns the end. */
// @inline
export function copyLiterals(target: usize, source: usize, count: usize): usize {
  if (count > LONG_COPY) memory.copy(target, source, count)
  else for (let done: usize = 0; done < count; done += 16) v128.store(target + done, v128.load(source + done))
  return target + count
}
