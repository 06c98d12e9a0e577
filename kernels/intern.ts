// Gives each distinct key a small number, which is how rows find their group.

import { isValid } from './bitmap'
import { xxHash64 } from './bloom'
import { copyBytes } from './copy'
import { compareBytes, lengthOf, startOf } from './keys'

// @inline
function hashOf(key: usize, length: u32): u32 {
  if (length !== 8) return <u32>xxHash64(key, length)
  const mixed = load<u64>(key) * 0x9e3779b97f4a7c15
  return <u32>(((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15) >> 32)
}

/**
 * Writes an id for each key: 0 for null, and otherwise 1 plus its position among the `known` keys, to which a new one is
 * appended. `slots` is an open-addressed table of ids, whose size is a power of two. The caller sees to it that there is
 * room for every key to be new. Returns the number of known keys.
 */
export function intern(
  keys: usize,
  offsets: usize,
  validity: usize,
  count: u32,
  slots: usize,
  slotCount: u32,
  known: usize,
  knownOffsets: usize,
  knownCount: u32,
  ids: usize,
): u32 {
  for (let i: u32 = 0; i < count; i++) {
    let id: u32 = 0
    if (isValid(validity, i)) {
      const key = keys + startOf(offsets, i)
      const length = lengthOf(offsets, i)
      for (let probe = hashOf(key, length); ; probe++) {
        const slot = slots + ((probe & (slotCount - 1)) << 2)
        id = load<u32>(slot)
        if (id === 0) {
          const start = startOf(knownOffsets, knownCount)
          // When a table is rebuilt, its keys are interned onto themselves.
          if (known + start !== key) copyBytes(known + start, key, length)
          id = ++knownCount
          store<u32>(knownOffsets + (id << 2), start + length)
          store<u32>(slot, id)
          break
        }
        if (compareBytes(key, length, known + startOf(knownOffsets, id - 1), lengthOf(knownOffsets, id - 1)) === 0)
          break
      }
    }
    store<u32>(ids + (i << 2), id)
  }
  return knownCount
}

/** Zips two lists of ids into keys of 8 bytes. */
export function pairIds(first: usize, second: usize, target: usize, count: u32): void {
  for (let at: u32 = 0; at < count << 2; at += 4) {
    store<u32>(target + (at << 1), load<u32>(first + at))
    store<u32>(target + (at << 1), load<u32>(second + at), 4)
  }
}
