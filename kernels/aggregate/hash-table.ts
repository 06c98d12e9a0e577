// The hash table that gives each distinct key an id, from 1 up in the order in which they come. Null has the id 0.
//
// Keys are words where `offsets` is 0, and otherwise byte strings. Where `picks` is not 0, it lists the keys to take.

import { isValid } from '../bitmap'
import { hashBytes, headOf, mix } from '../hash'
import { lengthOf, startOf } from '../keys'

@unmanaged
class Table {
  /** The next id. */
  count: u32
  /** Ids must stay below this, which is less than the number of slots. */
  capacity: u32
  /** There are 2^`bits` slots, probed linearly. Each is 0, or an id with the low bits of its hash above it. */
  bits: u32
  slots: usize
  /** By id, so that the table can grow without a look at its keys. */
  hashes: usize
  keys: usize
  offsets: usize
  /** The room for byte keys. */
  byteCapacity: u32
  /** Takes the result of loads that serve only to fill the cache. */
  touched: u32
}

/** Slots are fetched for this many keys at a time. */
const STEP: u32 = 256
/** A table of up to this many bits stays in the cache. */
const CACHED_BITS: u32 = 16

// @inline
function pickedAt(picks: usize, i: u32): u32 {
  return picks === 0 ? i : load<u32>(picks + (i << 2))
}

export function hashKeys(keys: usize, offsets: usize, picks: usize, count: u32, hashes: usize): void {
  if (offsets === 0) {
    // One round would crowd some evenly spaced keys together.
    for (let i: u32 = 0; i < count; i++)
      store<u32>(hashes + (i << 2), <u32>(mix(mix(load<u64>(keys + (pickedAt(picks, i) << 3)))) >> 32))
    return
  }
  for (let i: u32 = 0; i < count; i++) {
    const at = pickedAt(picks, i)
    const key = keys + startOf(offsets, at)
    const length = lengthOf(offsets, at)
    store<u32>(hashes + (i << 2), hashBytes(key, length, headOf(key, length)))
  }
}

/** Brings some hashes' slots into the cache. With no branch in between, the processor waits for many at once. */
// @inline
function prefetch(table: Table, hashes: usize, from: u32, to: u32): void {
  if (table.bits <= CACHED_BITS) return
  const slots = table.slots
  const shift = 32 - table.bits
  let touched: u32 = 0
  for (let i = from; i < to; i++) touched |= load<u32>(slots + ((load<u32>(hashes + (i << 2)) >> shift) << 2))
  table.touched = touched
}

// @inline
function areEqual(a: usize, b: usize, length: u32): bool {
  let differing = v128.xor(headOf(a, length), headOf(b, length))
  for (let at: u32 = 16; at < length; at += 16) {
    const block = min(at, length - 16)
    differing = v128.or(differing, v128.xor(v128.load(a + block), v128.load(b + block)))
  }
  return !v128.any_true(differing)
}

// @inline
function hasKey(table: Table, id: u32, key: usize, length: u32, areWords: bool): bool {
  if (areWords) return load<u64>(table.keys + (id << 3)) === load<u64>(key)
  return lengthOf(table.offsets, id) === length && areEqual(table.keys + startOf(table.offsets, id), key, length)
}

/** Returns the key's new id, or 0 if there is no room. */
// @inline
function append(table: Table, hash: u32, key: usize, length: u32, areWords: bool): u32 {
  const id = table.count
  if (id === table.capacity) return 0
  if (areWords) store<u64>(table.keys + (id << 3), load<u64>(key))
  else {
    const start = startOf(table.offsets, id)
    if (length > table.byteCapacity - start) return 0
    const target = table.keys + start
    for (let at: u32 = 0; at < length; at += 16) v128.store(target + at, v128.load(key + at))
    store<u32>(table.offsets + (id << 2), start + length, 4)
  }
  store<u32>(table.hashes + (id << 2), hash)
  table.count = id + 1
  return id
}

// @inline
function internRange(
  table: Table,
  keys: usize,
  offsets: usize,
  validity: usize,
  picks: usize,
  from: u32,
  to: u32,
  ids: usize,
  areWords: bool,
): u32 {
  const slots = table.slots
  const bits = table.bits
  const mask: u32 = (1 << bits) - 1
  for (let i = from; i < to; i++) {
    let id: u32 = 0
    if (isValid(validity, i)) {
      const hash = load<u32>(ids + (i << 2))
      const at = pickedAt(picks, i)
      const key = keys + (areWords ? at << 3 : startOf(offsets, at))
      const length = areWords ? 8 : lengthOf(offsets, at)
      for (let probe = hash >> (32 - bits); ; probe = (probe + 1) & mask) {
        const slot = load<u32>(slots + (probe << 2))
        if (slot === 0) {
          id = append(table, hash, key, length, areWords)
          if (id === 0) return i
          store<u32>(slots + (probe << 2), (hash << bits) | id)
          break
        }
        id = slot ^ (hash << bits)
        if (id <= mask && hasKey(table, id, key, length, areWords)) break
      }
    }
    store<u32>(ids + (i << 2), id)
  }
  return to
}

/**
 * Replaces the hashes in `ids` with the ids of their keys, from position `from` on. Returns where it stopped, which is
 * before `count` if a new key finds no room.
 */
export function internKeys(
  address: usize,
  keys: usize,
  offsets: usize,
  validity: usize,
  picks: usize,
  from: u32,
  count: u32,
  ids: usize,
): u32 {
  const table = changetype<Table>(address)
  while (from < count) {
    const to = min(from + STEP, count)
    prefetch(table, ids, from, to)
    from =
      offsets === 0
        ? internRange(table, keys, 0, validity, picks, from, to, ids, true)
        : internRange(table, keys, offsets, validity, picks, from, to, ids, false)
    if (from < to) break
  }
  return from
}

/** Fills the slots anew from the stored hashes. */
export function rebuildSlots(address: usize): void {
  const table = changetype<Table>(address)
  const slots = table.slots
  const bits = table.bits
  const mask: u32 = (1 << bits) - 1
  memory.fill(slots, 0, 4 << bits)
  for (let from: u32 = 1; from < table.count; from += STEP) {
    const to = min(from + STEP, table.count)
    prefetch(table, table.hashes, from, to)
    for (let id = from; id < to; id++) {
      const hash = load<u32>(table.hashes + (id << 2))
      let probe = hash >> (32 - bits)
      while (load<u32>(slots + (probe << 2)) !== 0) probe = (probe + 1) & mask
      store<u32>(slots + (probe << 2), (hash << bits) | id)
    }
  }
}
