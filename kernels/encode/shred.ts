// Walks from a column down to a leaf. Each slot has 32-bit levels, and the entry that it has reached in the current vector.

import { bitAt } from '../bitmap'
import { lengthOf, startOf } from '../keys'

/** The entry of a slot that ended at a null or an empty list. */
const ENDED = -1

/** One slot for each row. */
export function openSlots(entries: usize, repetition: usize, definition: usize, rows: u32): void {
  let lanes = i32x4(0, 1, 2, 3)
  for (let at: u32 = 0; at < rows << 2; at += 16) {
    v128.store(entries + at, lanes)
    lanes = i32x4.add(lanes, i32x4.splat(4))
  }
  memory.fill(repetition, 0, rows << 2)
  memory.fill(definition, 0, rows << 2)
}

/** Ends the slots whose entry is null, and raises the others' definition level. 0 stands for a bitmap without nulls. */
export function leaveNulls(entries: usize, definition: usize, slots: u32, validity: usize, firstBit: u32): void {
  if (validity === 0) {
    for (let at: u32 = 0; at < slots << 2; at += 16) {
      const goesOn = i32x4.ne(v128.load(entries + at), i32x4.splat(ENDED))
      v128.store(definition + at, i32x4.sub(v128.load(definition + at), goesOn))
    }
    return
  }
  for (let at: u32 = 0; at < slots << 2; at += 4) {
    const entry = load<i32>(entries + at)
    if (entry === ENDED) continue
    const bit = bitAt(validity, firstBit + entry)
    store<u32>(definition + at, load<u32>(definition + at) + bit)
    store<i32>(entries + at, entry | (bit - 1))
  }
}

/** Enters a vector that has entries only at `count` ascending positions, which count from `first`. The other slots end. */
export function enterSparse(entries: usize, slots: u32, positions: usize, count: u32, first: i32): void {
  let next: u32 = 0
  for (let at: u32 = 0; at < slots << 2; at += 4) {
    const entry = load<i32>(entries + at)
    if (entry === ENDED) continue
    while (next < count && load<i32>(positions + (next << 2)) < first + entry) next++
    store<i32>(entries + at, next < count && load<i32>(positions + (next << 2)) === first + entry ? next : ENDED)
  }
}

/** The first entry that a slot has reached and that is null, or -1. */
export function findNull(entries: usize, slots: u32, validity: usize, firstBit: u32): i32 {
  for (let at: u32 = 0; at < slots << 2; at += 4) {
    const entry = load<i32>(entries + at)
    if (entry !== ENDED && bitAt(validity, firstBit + entry) === 0) return entry
  }
  return -1
}

/** Gives each element a slot of its own, in new ranges. Entries count from the first offset. Returns the number of slots. */
export function enterList(
  entries: usize,
  repetition: usize,
  definition: usize,
  slots: u32,
  offsets: usize,
  depth: u32,
  newEntries: usize,
  newRepetition: usize,
  newDefinition: usize,
): u32 {
  const first = startOf(offsets, 0)
  let to: u32 = 0
  for (let at: u32 = 0; at < slots << 2; at += 4) {
    const entry = load<i32>(entries + at)
    const length: u32 = entry === ENDED ? 0 : lengthOf(offsets, entry)
    const start: i32 = length === 0 ? ENDED : <i32>(startOf(offsets, entry) - first)
    const level = load<u32>(definition + at) + <u32>(length > 0)
    store<i32>(newEntries + to, start)
    store<u32>(newRepetition + to, load<u32>(repetition + at))
    store<u32>(newDefinition + to, level)
    to += 4
    for (let element: u32 = 1; element < length; element++, to += 4) {
      store<i32>(newEntries + to, start + element)
      store<u32>(newRepetition + to, depth)
      store<u32>(newDefinition + to, level)
    }
  }
  return to >> 2
}

/** Closes up the entries that have been reached, and returns how many there are. */
export function keepEntries(entries: usize, slots: u32): u32 {
  let count: u32 = 0
  for (let at: u32 = 0; at < slots << 2; at += 4) {
    const entry = load<i32>(entries + at)
    store<i32>(entries + (count << 2), entry)
    count += <u32>(entry !== ENDED)
  }
  return count
}
