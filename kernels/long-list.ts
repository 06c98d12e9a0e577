// A hash table of a long `IN` list, which `src/expr/long-list.ts` declares. The rules of `index.ts` hold here too.
//
// Keys are words where their `offsets` is 0, and otherwise bytes. There are 2 ** `bits` slots. One that is not 0 has a key's
// position plus 1 in its low `bits`, and above that the bits of the key's hash that did not choose the slot.

import { hashBytes, headOf, mix } from './hash'
import { compareBytes, valueAt, widthAt } from './keys'

/** So many keys' slots are loaded with no branch in between, so that the processor waits for them all at once. */
const BLOCK: u32 = 64
const HASHES = memory.data(4 * BLOCK, 4)
const LOADED = memory.data(4, 4)

// @inline
function widthOf(offsets: usize): u32 {
  return offsets ? 0 : 8
}

function hashBlock(keys: usize, offsets: usize, first: u32, count: u32, slots: usize, bits: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const key = valueAt(keys, offsets, widthOf(offsets), first + i)
    const length = widthAt(offsets, widthOf(offsets), first + i)
    const hash = offsets ? hashBytes(key, length, headOf(key, length)) : <u32>(mix(mix(load<u64>(key))) >> 32)
    store<u32>(HASHES + 4 * i, hash)
  }
  let loaded: u32 = 0
  for (let i: u32 = 0; i < count; i++) loaded |= load<u32>(slots + 4 * (load<u32>(HASHES + 4 * i) >> (32 - bits)))
  store<u32>(LOADED, loaded)
}

/** The address of the slot of the key at `i`, or else of the empty one that it would take. Its block has been hashed. */
// @inline
function slotOf(keys: usize, offsets: usize, i: u32, list: usize, listOffsets: usize, slots: usize, bits: u32): usize {
  const mask: u32 = (1 << bits) - 1
  const width = widthOf(offsets)
  const hash = load<u32>(HASHES + 4 * (i % BLOCK))
  let probe = hash >> (32 - bits)
  for (; load<u32>(slots + 4 * probe); probe = (probe + 1) & mask) {
    const slot = load<u32>(slots + 4 * probe)
    if ((slot & ~mask) !== hash << bits) continue
    const entry = (slot & mask) - 1
    const listed = valueAt(list, listOffsets, width, entry)
    const key = valueAt(keys, offsets, width, i)
    if (compareBytes(listed, widthAt(listOffsets, width, entry), key, widthAt(offsets, width, i)) === 0) break
  }
  return slots + 4 * probe
}

/** The slots must be zeros, and more than the keys, which may repeat. */
export function fillSlots(list: usize, offsets: usize, count: u32, slots: usize, bits: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    if (i % BLOCK === 0) hashBlock(list, offsets, i, min(BLOCK, count - i), slots, bits)
    const tag = load<u32>(HASHES + 4 * (i % BLOCK)) << bits
    store<u32>(slotOf(list, offsets, i, list, offsets, slots, bits), tag | (i + 1))
  }
}

/** Writes a bit for each key, which is set if the list has it. */
export function findKeys(
  keys: usize,
  offsets: usize,
  count: u32,
  list: usize,
  listOffsets: usize,
  slots: usize,
  bits: u32,
  target: usize,
): void {
  for (let i: u32 = 0, found: u32 = 0; i < count; i++) {
    if (i % BLOCK === 0) hashBlock(keys, offsets, i, min(BLOCK, count - i), slots, bits)
    const slot = load<u32>(slotOf(keys, offsets, i, list, listOffsets, slots, bits))
    found = (found >> 1) | ((<u32>(slot !== 0)) << 31)
    store<u32>(target + ((i >> 5) << 2), found >> ~i)
  }
}

export function heapStart(): usize {
  return __heap_base
}
