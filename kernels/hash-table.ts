// The hash table that numbers distinct values, for the writer's dictionaries.
//
// `entries` lists the distinct values in the order in which they came. `slots` is open-addressed, with linear probing: each
// holds an entry's position plus 1, or 0. Values are equal if their bytes are, so -0 and each NaN are kept apart.

import { copyBytes } from './copy'
import { hashBytes, headOf, mix } from './hash'
import { compareBytes, startOf, valueAt, widthAt } from './keys'

// @inline
function internWords<Word>(
  values: usize,
  count: u32,
  slots: usize,
  bits: u32,
  entries: usize,
  known: u32,
  ids: usize,
): u32 {
  const mask: u32 = (1 << bits) - 1
  for (let i: u32 = 0; i < count; i++) {
    let id: u32 = 0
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
    store<u32>(ids + (i << 2), id - 1)
  }
  return known
}

// @inline
function internBytes(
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
  const mask: u32 = (1 << bits) - 1
  for (let i: u32 = 0; i < count; i++) {
    let id: u32 = 0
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
    store<u32>(ids + (i << 2), id - 1)
  }
  return known
}

/**
 * Writes the position of each value among the `known` entries, to which a new one is appended, and returns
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
  if (width === 8) return internWords<u64>(values, count, slots, bits, entries, known, ids)
  if (width === 4) return internWords<u32>(values, count, slots, bits, entries, known, ids)
  return internBytes(values, offsets, width, count, slots, bits, entries, entryOffsets, known, ids)
}
