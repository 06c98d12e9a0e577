// Picks values by 32-bit index: from a dictionary, or the rows of a selection. Source and target may be the same range
// if the indices ascend.

import { copyBytes } from './copy'
import { lengthOf, startOf } from './keys'

/** Whether every index is below `limit`. The other kernels here rely on that. */
export function indicesBelow(indices: usize, count: u32, limit: u32): bool {
  const end = indices + (count << 2)
  let lanes = i32x4.splat(0)
  for (; end - indices >= 32; indices += 32) {
    lanes = i32x4.max_u(lanes, i32x4.max_u(v128.load(indices), v128.load(indices, 16)))
  }
  for (; indices < end; indices += 4) lanes = i32x4.max_u(lanes, v128.load32_splat(indices))
  return count === 0 || i32x4.all_true(i32x4.lt_u(lanes, i32x4.splat(limit)))
}

/** Adds `shift` to each index, in place. */
export function shiftIndices(indices: usize, count: u32, shift: i32): void {
  const lanes = i32x4.splat(shift)
  const end = indices + (count << 2)
  for (; end - indices >= 16; indices += 16) v128.store(indices, i32x4.add(v128.load(indices), lanes))
  for (; indices < end; indices += 4) store<i32>(indices, load<i32>(indices) + shift)
}

// @inline
function pick<T>(source: usize, index: u32): T {
  return load<T>(source + index * sizeof<T>())
}

function gatherFixed<T>(source: usize, indices: usize, target: usize, count: u32): void {
  const end = indices + (count << 2)
  for (; end - indices >= 16; indices += 16) {
    store<T>(target, pick<T>(source, load<u32>(indices)))
    store<T>(target, pick<T>(source, load<u32>(indices, 4)), sizeof<T>())
    store<T>(target, pick<T>(source, load<u32>(indices, 8)), 2 * sizeof<T>())
    store<T>(target, pick<T>(source, load<u32>(indices, 12)), 3 * sizeof<T>())
    target += 4 * sizeof<T>()
  }
  for (; indices < end; indices += 4) {
    store<T>(target, pick<T>(source, load<u32>(indices)))
    target += sizeof<T>()
  }
}

export function gather(source: usize, width: u32, indices: usize, target: usize, count: u32): void {
  if (width === 8) gatherFixed<u64>(source, indices, target, count)
  else if (width === 4) gatherFixed<u32>(source, indices, target, count)
  else if (width === 16) gatherFixed<v128>(source, indices, target, count)
  else if (width === 2) gatherFixed<u16>(source, indices, target, count)
  else if (width === 1) gatherFixed<u8>(source, indices, target, count)
  else {
    for (let i: u32 = 0; i < count; i++) {
      memory.copy(target + i * width, source + load<u32>(indices + (i << 2)) * width, width)
    }
  }
}

/** Appends the offsets of the byte arrays that `indices` pick, as in `byte-arrays.ts`. Returns their total length. */
export function measureGathered(sourceOffsets: usize, indices: usize, offsets: usize, count: u32): f64 {
  const first = load<u32>(offsets)
  let total: u64 = 0
  for (let i: u32 = 0; i < count; i++) {
    const entry = sourceOffsets + (load<u32>(indices + (i << 2)) << 2)
    total += load<u32>(entry, 4) - load<u32>(entry)
    store<u32>(offsets + (i << 2), first + <u32>total, 4)
  }
  return <f64>total
}

/** Copies the byte arrays that `indices` pick to `target`, which must be a range of its own. */
export function gatherByteArrays(source: usize, sourceOffsets: usize, indices: usize, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const entry = sourceOffsets + (load<u32>(indices + (i << 2)) << 2)
    const start = load<u32>(entry)
    const length = load<u32>(entry, 4) - start
    copyBytes(target, source + start, length)
    target += length
  }
}

/** Gives each entry that a bitmap of `validity` lacks the index `empty`. */
function indexNulls(indices: usize, validity: usize, count: u32, empty: u32): void {
  for (let first: u32 = 0; first < count; first += 32) {
    let nulls = ~load<u32>(validity + (first >> 3)) & (count - first < 32 ? (1 << (count - first)) - 1 : -1)
    for (; nulls !== 0; nulls &= nulls - 1) store<u32>(indices + ((first + ctz(nulls)) << 2), empty)
  }
}

// @inline
function appendShort(source: usize, sourceOffsets: usize, slot: usize, target: usize, total: u32): u32 {
  const index = load<u32>(slot)
  const end = total + lengthOf(sourceOffsets, index)
  v128.store(target + total, v128.load(source + startOf(sourceOffsets, index)))
  store<u32>(slot, end)
  return end
}

/**
 * Writes out the entries that `indices` pick from a dictionary of `entryCount`, and puts where each ends in place of its
 * index. Nulls are empty. The target must have room. Returns their total length.
 */
export function expandEntries(
  source: usize,
  sourceOffsets: usize,
  entryCount: u32,
  longest: u32,
  indices: usize,
  validity: usize,
  target: usize,
  count: u32,
): u32 {
  // An empty entry after the last, in the slack, stands for nulls.
  store<u32>(sourceOffsets + (entryCount << 2), startOf(sourceOffsets, entryCount), 4)
  if (validity !== 0) indexNulls(indices, validity, count, entryCount)
  const end = indices + (count << 2)
  let total: u32 = 0
  if (longest <= 16) {
    for (; end - indices >= 16; indices += 16) {
      total = appendShort(source, sourceOffsets, indices, target, total)
      total = appendShort(source, sourceOffsets, indices + 4, target, total)
      total = appendShort(source, sourceOffsets, indices + 8, target, total)
      total = appendShort(source, sourceOffsets, indices + 12, target, total)
    }
  }
  for (; indices < end; indices += 4) {
    const index = load<u32>(indices)
    const length = lengthOf(sourceOffsets, index)
    copyBytes(target + total, source + startOf(sourceOffsets, index), length)
    total += length
    store<u32>(indices, total)
  }
  return total
}

/** Keeps, in place, the byte arrays at ascending `positions`, and their offsets. Returns their total length. */
export function keepByteArrays(bytes: usize, offsets: usize, positions: usize, count: u32): u32 {
  let total: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    const position = load<u32>(positions + (i << 2))
    const start = startOf(offsets, position)
    const length = lengthOf(offsets, position)
    // A copy in vectors overruns, so it must keep its distance from the bytes that have yet to move.
    if (start - total >= 32) copyBytes(bytes + total, bytes + start, length)
    else if (start !== total) memory.copy(bytes + total, bytes + start, length)
    total += length
    store<u32>(offsets + (i << 2), total, 4)
  }
  return total
}
