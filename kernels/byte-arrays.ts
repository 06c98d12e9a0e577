// Values of varying length, as Arrow keeps them: bytes back to back, and 32-bit offsets with one more entry than values.
// `offsets` points at the end offset of the values before, and a kernel appends after it. Totals are returned as
// doubles, so that the caller sees one that 32 bits cannot hold; -1 means damaged input.

import { copyBytes } from './copy'

/** Walks up to `count` length-prefixed PLAIN values and appends their offsets. Returns how many are there in whole. */
export function measurePlainByteArrays(source: usize, sourceLength: usize, offsets: usize, count: u32): u32 {
  const end = source + sourceLength
  let offset = load<u32>(offsets)
  for (let i: u32 = 0; i < count; i++) {
    if (end - source < 4) return i
    const length = load<u32>(source)
    source += 4
    if (length > end - source) return i
    source += length
    offset += length
    store<u32>(offsets + (i << 2), offset, 4)
  }
  return count
}

/** Copies the values that `measurePlainByteArrays` has checked to `target`. */
export function copyPlainByteArrays(source: usize, offsets: usize, target: usize, count: u32): void {
  for (const end = offsets + (count << 2); offsets < end; offsets += 4) {
    const length = load<u32>(offsets, 4) - load<u32>(offsets)
    copyBytes(target, source + 4, length)
    source += length + 4
    target += length
  }
}

/** Appends an offset for each of `count` lengths. Returns their total. */
export function sumLengths(lengths: usize, offsets: usize, count: u32): f64 {
  const first = load<u32>(offsets)
  let total: u64 = 0
  for (let i: u32 = 0; i < count; i++) {
    const length = load<i32>(lengths + (i << 2))
    if (length < 0) return -1
    total += length
    store<u32>(offsets + (i << 2), first + <u32>total, 4)
  }
  return <f64>total
}

/**
 * Appends offsets for DELTA_BYTE_ARRAY values, each a prefix of the one before plus a suffix. Every value must be
 * `fixedLength` long, unless that is 0. Returns their total length.
 */
export function sumPrefixed(
  prefixLengths: usize,
  suffixLengths: usize,
  previousLength: u32,
  fixedLength: u32,
  offsets: usize,
  count: u32,
): f64 {
  const first = load<u32>(offsets)
  let total: u64 = 0
  for (let i: u32 = 0; i < count; i++) {
    const prefix = load<u32>(prefixLengths + (i << 2))
    if (prefix > previousLength) return -1
    previousLength = prefix + load<u32>(suffixLengths + (i << 2))
    if (fixedLength !== 0 && previousLength !== fixedLength) return -1
    total += previousLength
    store<u32>(offsets + (i << 2), first + <u32>total, 4)
  }
  return <f64>total
}

/** Builds each value that `sumPrefixed` has checked in `previous`, and appends it to `target` unless that is 0. */
export function joinPrefixes(
  prefixLengths: usize,
  suffixLengths: usize,
  suffixes: usize,
  previous: usize,
  target: usize,
  count: u32,
): void {
  for (let i: u32 = 0; i < count; i++) {
    const prefix = load<u32>(prefixLengths + (i << 2))
    const suffix = load<u32>(suffixLengths + (i << 2))
    copyBytes(previous + prefix, suffixes, suffix)
    suffixes += suffix
    if (target === 0) continue
    copyBytes(target, previous, prefix + suffix)
    target += prefix + suffix
  }
}
