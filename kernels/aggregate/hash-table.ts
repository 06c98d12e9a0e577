// The hash table that gives each distinct key an id, from 1 up in the order in which they come. Null has the id 0.
//
// Keys are words where `offsets` is 0, and otherwise byte strings. Where `picks` is not 0, it lists the keys to take.

import { bitAt, isValid } from '../bitmap'
import { copyBytes } from '../copy'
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

/** Keys are taken this many at a time, in stages without a branch to miss, so that the processor waits for many loads at once. */
const STEP: u32 = 256
/** The positions of a step's keys that are still to be looked up, and their hashes. */
const PENDING = memory.data(4 * STEP + 4, 16)
const HASHES = memory.data(4 * STEP, 16)
/** The ids that they probably have, and then where those keys start and end. */
const GUESSES = memory.data(8 * STEP, 16)
/** A table of up to this many bits stays in the cache. */
const CACHED_BITS: u32 = 16
/** In a larger table than this, words too are found faster in stages than in one go. */
const NEAR_BITS: u32 = 18

// @inline
function pickedAt(picks: usize, i: u32): u32 {
  return picks === 0 ? i : load<u32>(picks + (i << 2))
}

/** One round would crowd some evenly spaced keys together. */
// @inline
function hashWord(word: u64): u32 {
  return <u32>(mix(mix(word)) >> 32)
}

/** The id in a hash's first slot if that has such a hash, and otherwise 0. */
// @inline
function firstGuess(slots: usize, bits: u32, hash: u32): u32 {
  const id = load<u32>(slots + ((hash >> (32 - bits)) << 2)) ^ (hash << bits)
  return id & -(<u32>(id >> bits === 0))
}

/** Writes the ids of the nulls, and lists the other positions as pending. Returns how many those are. */
function listValid(validity: usize, from: u32, to: u32, ids: usize): u32 {
  let pending: u32 = 0
  for (let i = from; i < to; i++) {
    store<u32>(ids + (i << 2), 0)
    store<u32>(pending << 2, i, PENDING)
    pending += <u32>isValid(validity, i)
  }
  return pending
}

/** As `listValid`, but also writes the ids of the words that are in their first slot, as most are. */
// @inline
function findWords(table: Table, words: usize, validity: usize, from: u32, to: u32, ids: usize, hasNulls: bool): u32 {
  const slots = table.slots
  const bits = table.bits
  const known = table.keys
  let pending: u32 = 0
  for (let i = from; i < to; i++) {
    const word = load<u64>(words + (i << 3))
    const valid = hasNulls ? bitAt(validity, i) : 1
    const id = firstGuess(slots, bits, hashWord(word)) & -valid
    store<u32>(ids + (i << 2), id)
    store<u32>(pending << 2, i, PENDING)
    pending += (<u32>(load<u64>(known + (id << 3)) !== word) | <u32>(id === 0)) & valid
  }
  return pending
}

/** Brings some hashes' slots into the cache. */
function prefetchSlots(table: Table, hashes: usize, count: u32): void {
  const slots = table.slots
  const shift = 32 - table.bits
  let touched: u32 = 0
  for (let i: u32 = 0; i < count; i++) touched |= load<u32>(slots + ((load<u32>(hashes + (i << 2)) >> shift) << 2))
  table.touched = touched
}

/** As `firstGuess`, among a hash's first four slots. Nearly every key is in one of those. */
// @inline
function nearGuess(slots: usize, bits: u32, hash: u32): u32 {
  const near = slots + (min<u32>(hash >> (32 - bits), (1 << bits) - 4) << 2)
  const tags = i32x4.shr_u(v128.xor(v128.load(near), i32x4.splat(hash << bits)), bits)
  const matches = i32x4.bitmask(i32x4.eq(tags, i32x4.splat(0)))
  return (load<u32>(near + (ctz(matches | 8) << 2)) ^ (hash << bits)) & -(<u32>(matches !== 0))
}

/** Brings into the cache the keys that the pending ones are likely to be compared with. */
function prefetchKeys(table: Table, pending: u32): void {
  const slots = table.slots
  const bits = table.bits
  const keys = table.keys
  const offsets = table.offsets
  let end: u32 = 0
  for (let i: u32 = 0; i < pending; i++) {
    const id = nearGuess(slots, bits, load<u32>(i << 2, HASHES))
    store<u64>(end, id, GUESSES)
    end += (<u32>(id !== 0)) << 3
  }
  let touched: u32 = 0
  if (offsets === 0) for (let at: u32 = 0; at < end; at += 8) touched |= load<u32>(keys + (load<u32>(at, GUESSES) << 3))
  else {
    // A load that waited for another would leave room for fewer at once.
    for (let at: u32 = 0; at < end; at += 8) store<u64>(at, load<u64>(offsets + (load<u32>(at, GUESSES) << 2)), GUESSES)
    for (let at: u32 = 0; at < end; at += 8)
      touched |= load<u8>(keys + load<u32>(at, GUESSES)) | load<u8>(keys + load<u32>(at + 4, GUESSES))
  }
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
    copyBytes(table.keys + start, key, length)
    store<u32>(table.offsets + (id << 2), start + length, 4)
  }
  store<u32>(table.hashes + (id << 2), hash)
  table.count = id + 1
  return id
}

/** Looks up or adds the pending keys. Returns how many it has done before one finds no room. */
// @inline
function internPending(
  table: Table,
  keys: usize,
  offsets: usize,
  picks: usize,
  pending: u32,
  ids: usize,
  areWords: bool,
): u32 {
  for (let i: u32 = 0; i < pending; i++) {
    const at = pickedAt(picks, load<u32>(i << 2, PENDING))
    const key = keys + (areWords ? at << 3 : startOf(offsets, at))
    const length = areWords ? 8 : lengthOf(offsets, at)
    store<u32>(i << 2, areWords ? hashWord(load<u64>(key)) : hashBytes(key, length, headOf(key, length)), HASHES)
  }
  const slots = table.slots
  const bits = table.bits
  const mask: u32 = (1 << bits) - 1
  if (bits > CACHED_BITS) {
    prefetchSlots(table, HASHES, pending)
    prefetchKeys(table, pending)
  }

  for (let i: u32 = 0; i < pending; i++) {
    const position = load<u32>(i << 2, PENDING)
    const hash = load<u32>(i << 2, HASHES)
    const at = pickedAt(picks, position)
    const key = keys + (areWords ? at << 3 : startOf(offsets, at))
    const length = areWords ? 8 : lengthOf(offsets, at)
    let id: u32 = 0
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
    store<u32>(ids + (position << 2), id)
  }
  return pending
}

/** Writes the ids of keys from position `from` on. Returns where it stopped, which is before `count` if a new key finds no room. */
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
  for (; from < count; from += STEP) {
    const to = min(from + STEP, count)
    let pending: u32
    if (offsets !== 0 || picks !== 0 || table.bits > NEAR_BITS) pending = listValid(validity, from, to, ids)
    else if (validity === 0) pending = findWords(table, keys, 0, from, to, ids, false)
    else pending = findWords(table, keys, validity, from, to, ids, true)
    const done =
      offsets === 0
        ? internPending(table, keys, 0, picks, pending, ids, true)
        : internPending(table, keys, offsets, picks, pending, ids, false)
    if (done < pending) return load<u32>(done << 2, PENDING)
  }
  return count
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
    prefetchSlots(table, table.hashes + (from << 2), to - from)
    for (let id = from; id < to; id++) {
      const hash = load<u32>(table.hashes + (id << 2))
      let probe = hash >> (32 - bits)
      while (load<u32>(slots + (probe << 2)) !== 0) probe = (probe + 1) & mask
      store<u32>(slots + (probe << 2), (hash << bits) | id)
    }
  }
}
