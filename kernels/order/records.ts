// A record is a row in one piece: its size and its key's length as u32s, its key, and its payload.
//
// Records are written and read a vector at a time. Each row has a cursor, and `owners` gives the row of each of a vector's
// entries, so the elements of lists need no kernels of their own.

import { isValid } from '../bitmap'
import { copyBytes } from '../copy'
import { lengthOf, startOf } from '../keys'

export const HEADER_BYTES: u32 = 8
/** A byte array starts with 0 for null, or its length plus one, or this and its length as a u32. */
const LONG: u32 = 255

// @inline
export function sizeOf(record: usize): u32 {
  return load<u32>(record)
}

// @inline
export function keyLengthOf(record: usize): u32 {
  return load<u32>(record, 4)
}

/** `indices` is 0 unless the values are a dictionary's. */
// @inline
export function entryOf(indices: usize, index: u32): u32 {
  return indices === 0 ? index : load<u32>(indices + (index << 2))
}

// @inline
function slotOf(slots: usize, owners: usize, index: u32): usize {
  return slots + (load<u32>(owners + (index << 2)) << 2)
}

/** The next record may have been begun, so nothing can run over into it. */
// @inline
function copyExactly(target: usize, source: usize, length: u32): void {
  if (length >= 16) {
    for (let at: u32 = 0; at < length - 16; at += 16) v128.store(target + at, v128.load(source + at))
    v128.store(target + length - 16, v128.load(source + length - 16))
  } else if (length >= 8) {
    store<u64>(target, load<u64>(source))
    store<u64>(target + length - 8, load<u64>(source + length - 8))
  } else if (length >= 4) {
    store<u32>(target, load<u32>(source))
    store<u32>(target + length - 4, load<u32>(source + length - 4))
  } else for (let at: u32 = 0; at < length; at++) store<u8>(target + at, load<u8>(source + at))
}

/** Gives the elements of each list its owner. */
export function repeatOwners(offsets: usize, owners: usize, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const owner = load<u32>(owners + (i << 2))
    for (let left = lengthOf(offsets, i); left > 0; left--, target += 4) store<u32>(target, owner)
  }
}

export function addWidth(width: u32, owners: usize, sizes: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const size = slotOf(sizes, owners, i)
    store<u32>(size, load<u32>(size) + width)
  }
}

/** Adds to the owners' sizes, and returns the total, which shows whether any of those has overflowed. */
export function measureByteArrays(
  offsets: usize,
  indices: usize,
  validity: usize,
  owners: usize,
  sizes: usize,
  count: u32,
): f64 {
  let total: u64 = 0
  for (let i: u32 = 0; i < count; i++) {
    const length = isValid(validity, i) ? lengthOf(offsets, entryOf(indices, i)) : 0
    const bytes = length + (length + 1 < LONG ? 1 : 5)
    const size = slotOf(sizes, owners, i)
    store<u32>(size, load<u32>(size) + bytes)
    total += bytes
  }
  return <f64>total
}

/** Writes the headers. Each payload's size is replaced by its row's cursor. */
export function placeRecords(keySizes: usize, sizes: usize, target: usize, count: u32): void {
  for (let at: u32 = 0; at < count << 2; at += 4) {
    const keyLength = load<u32>(keySizes + at)
    const size = HEADER_BYTES + keyLength + load<u32>(sizes + at)
    store<u32>(target, size)
    store<u32>(target, keyLength, 4)
    store<u32>(sizes + at, target + HEADER_BYTES)
    target += size
  }
}

/** A byte that is 0 for a null, and then the value. */
export function putFixed(values: usize, width: u32, validity: usize, owners: usize, cursors: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++, values += width) {
    const cursor = slotOf(cursors, owners, i)
    const at = load<u32>(cursor)
    store<bool>(at, isValid(validity, i))
    if (width === 8) store<u64>(at, load<u64>(values), 1)
    else copyExactly(at + 1, values, width)
    store<u32>(cursor, at + 1 + width)
  }
}

export function putByteArrays(
  bytes: usize,
  offsets: usize,
  indices: usize,
  validity: usize,
  owners: usize,
  cursors: usize,
  count: u32,
): void {
  for (let i: u32 = 0; i < count; i++) {
    const cursor = slotOf(cursors, owners, i)
    let at = load<u32>(cursor) + 1
    if (isValid(validity, i)) {
      const entry = entryOf(indices, i)
      const length = lengthOf(offsets, entry)
      store<u8>(at - 1, min(length + 1, LONG))
      if (length + 1 >= LONG) {
        store<u32>(at, length)
        at += 4
      }
      copyExactly(at, bytes + startOf(offsets, entry), length)
      at += length
    } else store<u8>(at - 1, 0)
    store<u32>(cursor, at)
  }
}

/** Sets a cursor at the payload of each record of a block, and returns how many there are. */
export function listPayloads(records: usize, bytes: u32, cursors: usize): u32 {
  let count: u32 = 0
  for (const end = records + bytes; records < end; records += sizeOf(records))
    store<u32>(cursors + (count++ << 2), records + HEADER_BYTES + keyLengthOf(records))
  return count
}

// @inline
function clearBit(bitmap: usize, index: u32): void {
  store<u8>(bitmap + (index >> 3), load<u8>(bitmap + (index >> 3)) & ~(1 << (<u8>(index & 7))))
}

/** Clears the bits of nulls in `validity`, and returns how many those are. */
export function getFixed(owners: usize, cursors: usize, values: usize, width: u32, validity: usize, count: u32): u32 {
  let nulls: u32 = 0
  for (let i: u32 = 0; i < count; i++, values += width) {
    const cursor = slotOf(cursors, owners, i)
    const at = load<u32>(cursor)
    if (load<u8>(at) === 0) {
      clearBit(validity, i)
      nulls++
    }
    if (width <= 8) store<u64>(values, load<u64>(at, 1))
    else copyBytes(values, at + 1, width)
    store<u32>(cursor, at + 1 + width)
  }
  return nulls
}

/** As `getFixed`. */
export function getByteArrays(
  owners: usize,
  cursors: usize,
  bytes: usize,
  offsets: usize,
  validity: usize,
  count: u32,
): u32 {
  let nulls: u32 = 0
  let end: u32 = 0
  store<u32>(offsets, 0)
  for (let i: u32 = 0; i < count; i++) {
    const cursor = slotOf(cursors, owners, i)
    let at = load<u32>(cursor)
    let length = <u32>load<u8>(at++)
    if (length === 0) {
      clearBit(validity, i)
      nulls++
    } else if (length === LONG) {
      length = load<u32>(at)
      at += 4
    } else length--
    copyBytes(bytes + end, at, length)
    end += length
    store<u32>(offsets + (i << 2), end, 4)
    store<u32>(cursor, at + length)
  }
  return nulls
}
