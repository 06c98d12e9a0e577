// From levels to the bitmaps and offsets of nested vectors. A field inside `depth` lists has an entry for each slot whose
// repetition level is at most `depth` and whose definition level is at least `entryLevel`.

import { atLeast } from './levels'

/** A bit for each of up to 32 slots from `slot` on: whether it is defined to `floor`, and repeats below `deeper`. */
// @inline
function entriesAt(repetition: usize, definition: usize, slot: u32, slots: u32, deeper: v128, floor: v128): u32 {
  const at = slot << 1
  const low = atLeast(definition + at, floor) & ~atLeast(repetition + at, deeper)
  const high = atLeast(definition + at + 32, floor) & ~atLeast(repetition + at + 32, deeper)
  return (low | (high << 16)) & (slots - slot < 32 ? (1 << (slots - slot)) - 1 : u32.MAX_VALUE)
}

/** How many bits of `bits` lie below the lowest of `mark`. */
// @inline
function countBelow(bits: u32, mark: u32): u32 {
  return popcnt(bits & ~mark & (mark - 1))
}

/** Writes a bit for each entry, set where it is defined to `definedLevel`. Returns the number of entries. */
export function buildValidity(
  repetition: usize,
  definition: usize,
  slots: u32,
  depth: u32,
  entryLevel: u32,
  definedLevel: u32,
  target: usize,
): u32 {
  const deeper = i16x8.splat(<i16>(depth + 1))
  const entered = i16x8.splat(<i16>entryLevel)
  const defined = i16x8.splat(<i16>definedLevel)
  if (repetition === 0) {
    let slot: u32 = 0
    for (; slots - slot >= 16; slot += 16) store<u16>(target + (slot >> 3), atLeast(definition + (slot << 1), defined))
    store<u16>(target + (slot >> 3), atLeast(definition + (slot << 1), defined) & ((1 << (slots - slot)) - 1))
    return slots
  }
  let length: u32 = 0
  let pending: u64 = 0
  for (let slot: u32 = 0; slot < slots; slot += 32) {
    const entries = entriesAt(repetition, definition, slot, slots, deeper, entered)
    const count = popcnt(entries)
    let bits = ((<u64>1) << count) - 1
    let nulls = entries & ~entriesAt(repetition, definition, slot, slots, deeper, defined)
    for (; nulls !== 0; nulls &= nulls - 1) bits ^= (<u64>1) << countBelow(entries, nulls)

    const used = length & 31
    pending |= bits << used
    store<u64>(target + ((length >> 5) << 2), pending)
    pending >>= (used + count) & 32
    length += count
  }
  return length
}

/** Writes the offsets of a list, which has an element at `elementLevel`. Returns the number of lists. */
export function buildOffsets(
  repetition: usize,
  definition: usize,
  slots: u32,
  depth: u32,
  entryLevel: u32,
  elementLevel: u32,
  target: usize,
): u32 {
  const deeper = i16x8.splat(<i16>(depth + 1))
  const inElement = i16x8.splat(<i16>(depth + 2))
  const entered = i16x8.splat(<i16>entryLevel)
  const filled = i16x8.splat(<i16>elementLevel)
  let length: u32 = 0
  let elements: u32 = 0
  for (let slot: u32 = 0; slot < slots; slot += 32) {
    const starts = entriesAt(repetition, definition, slot, slots, inElement, filled)
    let lists = entriesAt(repetition, definition, slot, slots, deeper, entered)
    for (; lists !== 0; lists &= lists - 1) store<u32>(target + (length++ << 2), elements + countBelow(starts, lists))
    elements += popcnt(starts)
  }
  store<u32>(target + (length << 2), elements)
  return length
}
