// The hash table that numbers distinct values, for grouping and for the writer's dictionaries.
//
// `entries` lists the distinct values in the order in which they came. `slots` is open-addressed, with linear probing: each
// holds an entry's position plus 1, or 0. Values are equal if their bytes are, so -0 and each NaN are kept apart.

import { isValid } from './bitmap'
import { copyBytes } from './copy'
import { compareBytes, startOf, valueAt, widthAt } from './keys'

const GOLDEN: u64 = 0x9e3779b97f4a7c15

// @inline
function mix(word: u64): u64 {
  return (word ^ (word >> 32)) * GOLDEN
}

/** The first 16 bytes, with zeros past the length. Short values are hashed and compared in these, with no branch to miss. */
// @inline
function headOf(value: usize, length: u32): v128 {
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
  return v128.and(v128.load(value), i8x16.lt_s(lanes, i8x16.splat(<i8>min<u32>(length, 16))))
}

// @inline
function hashBytes(value: usize, length: u32, head: v128): u32 {
  let hash = mix(mix(i64x2.extract_lane(head, 0) + length) ^ i64x2.extract_lane(head, 1))
  if (length > 16) {
    for (let at: u32 = 16; at + 8 < length; at += 8) hash = mix(hash ^ load<u64>(value + at))
    hash = mix(hash ^ load<u64>(value + length - 8))
  }
  return <u32>(hash >> 32)
}

// @inline
function internWords<Word>(
  values: usize,
  validity: usize,
  count: u32,
  slots: usize,
  bits: u32,
  entries: usize,
  known: u32,
  ids: usize,
  firstId: u32,
): u32 {
  const mask: u32 = (1 << bits) - 1
  for (let i: u32 = 0; i < count; i++) {
    let id: u32 = 0
    if (isValid(validity, i)) {
      const word = load<Word>(values + i * sizeof<Word>())
      for (let probe = <u32>(mix(<u64>word) >> (64 - bits)); ; probe = (probe + 1) & mask) {
        id = load<u32>(slots + (probe << 2))
        if (id === 0) {
          store<Word>(entries + known * sizeof<Word>(), word)
          id = ++known
          store<u32>(slots + (probe << 2), id)
          break
        }
        if (load<Word>(entries + (id - 1) * sizeof<Word>()) === word) break
      }
    }
    store<u32>(ids + (i << 2), id - 1 + firstId)
  }
  return known
}

// @inline
function internBytes(
  values: usize,
  offsets: usize,
  width: u32,
  validity: usize,
  count: u32,
  slots: usize,
  bits: u32,
  entries: usize,
  entryOffsets: usize,
  known: u32,
  ids: usize,
  firstId: u32,
): u32 {
  const mask: u32 = (1 << bits) - 1
  for (let i: u32 = 0; i < count; i++) {
    let id: u32 = 0
    if (isValid(validity, i)) {
      const value = valueAt(values, offsets, width, i)
      const length = widthAt(offsets, width, i)
      const head = headOf(value, length)
      for (let probe = hashBytes(value, length, head) >> (32 - bits); ; probe = (probe + 1) & mask) {
        id = load<u32>(slots + (probe << 2))
        if (id === 0) {
          const entry = valueAt(entries, entryOffsets, width, known)
          if (entry !== value) copyBytes(entry, value, length)
          if (width === 0) store<u32>(entryOffsets + (known << 2), startOf(entryOffsets, known) + length, 4)
          id = ++known
          store<u32>(slots + (probe << 2), id)
          break
        }
        if (widthAt(entryOffsets, width, id - 1) !== length) continue
        const entry = valueAt(entries, entryOffsets, width, id - 1)
        if (v128.any_true(v128.xor(head, headOf(entry, length)))) continue
        if (length <= 16 || compareBytes(value, length, entry, length) === 0) break
      }
    }
    store<u32>(ids + (i << 2), id - 1 + firstId)
  }
  return known
}

/**
 * For the writer. Writes the position of each value among the `known` entries, to which a new one is appended, and returns
 * their number. There are 2^`bits` slots. The caller leaves room for every value to be new, and rebuilds the table by
 * interning the entries onto themselves.
 */
export function internValues(
  values: usize,
  offsets: usize,
  width: u32,
  count: u32,
  slots: usize,
  bits: u32,
  entries: usize,
  entryOffsets: usize,
  known: u32,
  ids: usize,
): u32 {
  if (width === 8) return internWords<u64>(values, 0, count, slots, bits, entries, known, ids, 0)
  if (width === 4) return internWords<u32>(values, 0, count, slots, bits, entries, known, ids, 0)
  return internBytes(values, offsets, width, 0, count, slots, bits, entries, entryOffsets, known, ids, 0)
}

/** For grouping: as `internValues`, but ids start at 1, and null has the id 0. Keys are words where `offsets` is 0. */
export function internKeys(
  keys: usize,
  offsets: usize,
  validity: usize,
  count: u32,
  slots: usize,
  bits: u32,
  entries: usize,
  entryOffsets: usize,
  known: u32,
  ids: usize,
): u32 {
  if (offsets === 0) return internWords<u64>(keys, validity, count, slots, bits, entries, known, ids, 1)
  return internBytes(keys, offsets, 0, validity, count, slots, bits, entries, entryOffsets, known, ids, 1)
}

/** Zips two lists of ids into keys of 8 bytes. */
export function pairIds(first: usize, second: usize, target: usize, count: u32): void {
  for (let at: u32 = 0; at < count << 2; at += 4) {
    store<u32>(target + (at << 1), load<u32>(first + at))
    store<u32>(target + (at << 1), load<u32>(second + at), 4)
  }
}
