// A stable radix sort of records, from the most significant bit. It moves entries: eight bytes of a key as a u64, and then the
// record's address. Only entries whose words tie send it back to the records, for the next bytes in which those differ.

import { copyBytes } from '../copy'
import { compareBytes } from '../keys'
import { HEADER_BYTES, keyLengthOf, sizeOf } from './records'

const ENTRY_BYTES: u32 = 12
/** Up to this many entries are sorted by insertion. */
const FEW: u32 = 24
const MOST_DIGIT_BITS: u32 = 11
/** The depth of keys that all end within their words, whose ties need no look at the records. */
const WHOLE = u32.MAX_VALUE

/** Entries that have yet to be sorted. */
@unmanaged
class Range {
  first: u32
  count: u32
  /** How many bytes of their keys are alike, or else in their words; or `WHOLE`. */
  depth: u32
}

// @inline
function recordOf(entry: usize): usize {
  return load<u32>(entry, 8)
}

// @inline
function setEntry(entry: usize, word: u64, record: usize): void {
  store<u64>(entry, word)
  store<u32>(entry, record, 8)
}

/** Makes an entry for each record of a block. */
export function listEntries(records: usize, bytes: u32, entries: usize): void {
  for (const end = records + bytes; records < end; records += sizeOf(records), entries += ENTRY_BYTES)
    setEntry(entries, 0, records)
}

/** For records whose keys are alike up to `depth`. */
// @inline
export function compareKeys(a: usize, b: usize, depth: u32): i32 {
  if (depth === WHOLE || keyLengthOf(a) <= depth) return 0
  const skipped = HEADER_BYTES + depth
  return compareBytes(a + skipped, keyLengthOf(a) - depth, b + skipped, keyLengthOf(b) - depth)
}

function sortByInsertion(start: usize, end: usize, depth: u32): void {
  for (let next = start + ENTRY_BYTES; next < end; next += ENTRY_BYTES) {
    const word = load<u64>(next)
    const record = recordOf(next)
    let hole = next
    for (; hole > start; hole -= ENTRY_BYTES) {
      const before = hole - ENTRY_BYTES
      const other = load<u64>(before)
      if (other < word || (other === word && compareKeys(recordOf(before), record, depth) <= 0)) break
      setEntry(hole, other, recordOf(before))
    }
    setEntry(hole, word, record)
  }
}

/** How many bytes all the keys share, given that they share `depth`. */
function sharedLength(start: usize, end: usize, depth: u32): u32 {
  const first = recordOf(start)
  let shared = keyLengthOf(first)
  for (let entry = start + ENTRY_BYTES; entry < end && shared > depth; entry += ENTRY_BYTES) {
    const record = recordOf(entry)
    for (let at = depth; at < shared; at += 16) {
      const differing = i8x16.bitmask(
        i8x16.ne(v128.load(first + at, HEADER_BYTES), v128.load(record + at, HEADER_BYTES)),
      )
      if (differing !== 0) shared = min(shared, at + ctz(differing))
    }
  }
  return shared
}

/** Returns the new depth. */
function loadWords(start: usize, end: usize, depth: u32): u32 {
  let longest: u32 = 0
  for (let entry = start; entry < end; entry += ENTRY_BYTES) {
    const record = recordOf(entry)
    const surplus = <u64>((8 - min<u32>(keyLengthOf(record) - depth, 8)) << 3)
    store<u64>(entry, (bswap<u64>(load<u64>(record + depth, HEADER_BYTES)) >> surplus) << surplus)
    longest = max(longest, keyLengthOf(record))
  }
  return longest > depth + 8 ? depth + 8 : WHOLE
}

function differingBits(start: usize, end: usize): u64 {
  const first = load<u64>(start)
  let bits: u64 = 0
  for (let entry = start; entry < end; entry += ENTRY_BYTES) bits |= load<u64>(entry) ^ first
  return bits
}

/** Orders entries by one digit. Each of `ends` is left at the number of entries up to and with its digit. */
function distribute(start: usize, end: usize, shift: u64, digits: u32, ends: usize, scratch: usize): void {
  for (let at: u32 = 0; at < digits << 2; at += 4) store<u32>(ends + at, 0)
  for (let entry = start; entry < end; entry += ENTRY_BYTES) {
    const slot = ends + ((<u32>(load<u64>(entry) >> shift) & (digits - 1)) << 2)
    store<u32>(slot, load<u32>(slot) + 1)
  }
  for (let at: u32 = 0, before: u32 = 0; at < digits << 2; at += 4) {
    const count = load<u32>(ends + at)
    store<u32>(ends + at, before)
    before += count
  }
  for (let entry = start; entry < end; entry += ENTRY_BYTES) {
    const word = load<u64>(entry)
    const slot = ends + ((<u32>(word >> shift) & (digits - 1)) << 2)
    const position = load<u32>(slot)
    setEntry(scratch + position * ENTRY_BYTES, word, recordOf(entry))
    store<u32>(slot, position + 1)
  }
  memory.copy(start, scratch, end - start)
}

// @inline
function rangeAt(stack: usize, index: u32): Range {
  return changetype<Range>(stack + index * offsetof<Range>())
}

// @inline
function setRange(range: Range, first: u32, count: u32, depth: u32): void {
  range.first = first
  range.count = count
  range.depth = depth
}

/**
 * Sorts the `pending` ranges on a stack, and returns how many are left once it has passed over about `work` entries. The stack
 * needs room for a range for every 24 entries, `scratch` for all the entries, and `ends` for 2,048 u32s.
 */
export function sortEntries(entries: usize, stack: usize, pending: u32, scratch: usize, ends: usize, work: i32): u32 {
  while (pending > 0 && work > 0) {
    const range = rangeAt(stack, --pending)
    const first = range.first
    const count = range.count
    const depth = range.depth
    const start = entries + first * ENTRY_BYTES
    const end = start + count * ENTRY_BYTES
    const differing = differingBits(start, end)
    work -= count
    if (differing === 0) {
      if (depth === WHOLE) continue
      const shared = sharedLength(start, end, depth)
      if (shared === keyLengthOf(recordOf(start))) continue
      setRange(rangeAt(stack, pending++), first, count, loadWords(start, end, shared))
      continue
    }

    const bits = min<u32>(32 - clz(count), MOST_DIGIT_BITS)
    distribute(start, end, max<i32>(64 - <i32>clz(differing) - bits, 0), 1 << bits, ends, scratch)
    for (let digit: u32 = 0, from: u32 = 0; from < count; digit++) {
      const to = load<u32>(ends + (digit << 2))
      if (to - from > FEW) setRange(rangeAt(stack, pending++), first + from, to - from, depth)
      else if (to - from > 1) sortByInsertion(start + from * ENTRY_BYTES, start + to * ENTRY_BYTES, depth)
      from = to
    }
  }
  return pending
}

/** So many records stay in the cache between being measured and being copied. */
const GATHERED_AT_ONCE: u32 = 256

/** Copies the records of up to `count` entries, while they fit in `room`. It returns how many, and leaves their bytes at `size`. */
export function gatherRecords(entries: usize, count: u32, target: usize, room: u32, size: usize): u32 {
  let fitting: u32 = 0
  let bytes: u32 = 0
  for (let copied: u32 = 0; copied < count; ) {
    // The records are scattered, and a loop that only measures them has many on their way to the cache at once.
    const end = min(copied + GATHERED_AT_ONCE, count)
    for (; fitting < end; fitting++) {
      const next = sizeOf(recordOf(entries + fitting * ENTRY_BYTES))
      if (next > room - bytes) break
      bytes += next
    }
    for (; copied < fitting; copied++) {
      const record = recordOf(entries + copied * ENTRY_BYTES)
      copyBytes(target, record, sizeOf(record))
      target += sizeOf(record)
    }
    if (fitting < end) break
  }
  store<u32>(size, bytes)
  return fitting
}
