// A set of pairs of a group and a word. An entry lies in its slot, so a row misses the cache once.
// The top bits of a hash pick one of several tables, which grow one at a time.

import { isValid } from '../bitmap'
import { mix } from '../hash'

const PARTITION_BITS: u32 = 6

/** A slot has a word, and then one more than its group. That is 0 where the slot is empty. */
const SLOT_BYTES: u32 = 12

@unmanaged
class Partition {
  slots: usize
  /** There are 2^`bits` slots, probed linearly. */
  bits: u32
  /** How many more entries it may take, which is less than its empty slots. */
  room: u32
  /** Takes the result of loads that serve only to fill the cache. */
  touched: u32
}

/** Rows are taken this many at a time, so that the processor waits for many slots at once. */
const STEP: u32 = 256
/** For each of a step's rows that is not null: the row, its partition and its first slot. */
const ROWS = memory.data(4 * STEP, 16)
const PARTITIONS = memory.data(4 * STEP, 16)
const SLOTS = memory.data(4 * STEP, 16)

// @inline
function hashOf(word: u64, tag: u32, seed: u32): u64 {
  return mix(mix(word) + (((<u64>tag) << 32) | seed))
}

// @inline
function firstSlot(slots: usize, bits: u32, hash: u64): usize {
  return slots + <u32>((hash << PARTITION_BITS) >> (64 - bits)) * SLOT_BYTES
}

// @inline
function nextSlot(slots: usize, bits: u32, slot: usize): usize {
  return slot + SLOT_BYTES === slots + (SLOT_BYTES << bits) ? slots : slot + SLOT_BYTES
}

// @inline
function tagOf(groups: usize, row: u32): u32 {
  return groups === 0 ? 1 : load<u32>(groups + (row << 2)) + 1
}

// @inline
function holds(slot: usize, word: u64, tag: u32): bool {
  return ((load<u64>(slot) ^ word) | (load<u32>(slot, 8) ^ tag)) === 0
}

/** Takes out of a step the rows that are in their first slot, with no branch to miss. Returns its new end. */
// @inline
function dropKnown(words: usize, groups: usize, end: u32): u32 {
  let kept: u32 = 0
  for (let at: u32 = 0; at < end; at += 4) {
    const row = load<u32>(at, ROWS)
    const slot = load<usize>(at, SLOTS)
    store<u32>(kept, row, ROWS)
    store<usize>(kept, load<usize>(at, PARTITIONS), PARTITIONS)
    store<usize>(kept, slot, SLOTS)
    kept += (<u32>!holds(slot, load<u64>(words + (row << 3)), tagOf(groups, row))) << 2
  }
  return kept
}

/**
 * Adds the words from row `from` on that are not null, and counts the new ones in a double for each group.
 * Returns the row at which it stopped, which is before `count` if a new entry finds no room in its partition.
 */
export function addToSet(
  partitions: usize,
  seed: u32,
  words: usize,
  validity: usize,
  groups: usize,
  from: u32,
  count: u32,
  counts: usize,
): u32 {
  for (; from < count; from += STEP) {
    let end: u32 = 0
    for (let row = from, to = min(from + STEP, count); row < to; row++) {
      const hash = hashOf(load<u64>(words + (row << 3)), tagOf(groups, row), seed)
      const partition = changetype<Partition>(partitions + <u32>(hash >> (64 - PARTITION_BITS)) * offsetof<Partition>())
      store<u32>(end, row, ROWS)
      store<usize>(end, changetype<usize>(partition), PARTITIONS)
      store<usize>(end, firstSlot(partition.slots, partition.bits, hash), SLOTS)
      end += (<u32>isValid(validity, row)) << 2
    }
    let touched: u32 = 0
    for (let at: u32 = 0; at < end; at += 4) {
      const slot = load<usize>(at, SLOTS)
      touched |= load<u32>(slot) | load<u32>(slot, SLOT_BYTES + 8)
    }
    changetype<Partition>(partitions).touched = touched
    end = dropKnown(words, groups, end)

    for (let at: u32 = 0; at < end; at += 4) {
      const row = load<u32>(at, ROWS)
      const word = load<u64>(words + (row << 3))
      const tag = tagOf(groups, row)
      const partition = changetype<Partition>(load<usize>(at, PARTITIONS))
      for (let slot = load<usize>(at, SLOTS); ; slot = nextSlot(partition.slots, partition.bits, slot)) {
        if (holds(slot, word, tag)) break
        if (load<u32>(slot, 8) !== 0) continue
        if (partition.room === 0) return row
        partition.room--
        store<u64>(slot, word)
        store<u32>(slot, tag, 8)
        store<f64>(counts + ((tag - 1) << 3), load<f64>(counts + ((tag - 1) << 3)) + 1)
        break
      }
    }
  }
  return count
}

/** Fills the 2^`bits` slots at `target` with the entries of `count` others, which it overwrites. */
export function rehashPartition(source: usize, count: u32, seed: u32, target: usize, bits: u32): void {
  memory.fill(target, 0, SLOT_BYTES << bits)
  // Which slots are empty cannot be predicted, so the entries are first moved together.
  let end = source
  for (let slot = source; slot < source + count * SLOT_BYTES; slot += SLOT_BYTES) {
    const tag = load<u32>(slot, 8)
    store<u64>(end, load<u64>(slot))
    store<u32>(end, tag, 8)
    end += <u32>(tag !== 0) * SLOT_BYTES
  }
  for (; source < end; source += SLOT_BYTES) {
    const tag = load<u32>(source, 8)
    let slot = firstSlot(target, bits, hashOf(load<u64>(source), tag, seed))
    while (load<u32>(slot, 8) !== 0) slot = nextSlot(target, bits, slot)
    store<u64>(slot, load<u64>(source))
    store<u32>(slot, tag, 8)
  }
}

/** Writes the entries of `count` slots, and returns how many those are. */
export function listEntries(slots: usize, count: u32, words: usize, groups: usize): u32 {
  let listed: u32 = 0
  for (const end = slots + count * SLOT_BYTES; slots < end; slots += SLOT_BYTES) {
    store<u64>(words + (listed << 3), load<u64>(slots))
    store<u32>(groups + (listed << 2), load<u32>(slots, 8) - 1)
    listed += <u32>(load<u32>(slots, 8) !== 0)
  }
  return listed
}
