// The RLE and bit-packing hybrid, in which Parquet stores levels, dictionary indices and booleans.

import { unpack } from './bit-unpack'
import { Cursor } from './cursor'

@unmanaged
class Hybrid extends Cursor {
  width: u32
  /** Values left in the current run. */
  left: u32
  /** Where the current run's packed values start, or 0 if it repeats `value`. */
  packed: usize
  packedIndex: u32
  value: u32

  // @inline
  nextRun(): bool {
    const header = this.varint()
    if (this.failed || header > <u64>u32.MAX_VALUE) return false
    if (header & 1) {
      this.packed = this.position
      this.packedIndex = 0
      this.left = this.passPacked((header >> 1) << 3, this.width)
      return true
    }
    const valueBytes = (this.width + 7) >> 3
    if (valueBytes > this.remaining()) return false
    this.packed = 0
    this.value = load<u32>(this.position) & <u32>(((<u64>1) << (valueBytes << 3)) - 1)
    this.position += valueBytes
    if (<u64>this.value >> this.width !== 0) return false
    this.left = <u32>(header >> 1)
    return true
  }
}

// @inline
function fill<T>(target: usize, value: u32, count: u32): void {
  const repeated = v128.splat<T>(<T>value)
  for (const end = target + count * sizeof<T>(); target < end; target += 32) {
    v128.store(target, repeated)
    v128.store(target, repeated, 16)
  }
}

function read<T>(runs: Hybrid, target: usize, count: u32): bool {
  while (count > 0) {
    if (runs.left === 0 && !runs.nextRun()) return false
    const taken = min(count, runs.left)
    if (runs.packed === 0) fill<T>(target, runs.value, taken)
    else unpack<T>(runs.packed, runs.packedIndex, runs.width, target, taken)
    runs.packedIndex += taken
    runs.left -= taken
    target += taken * sizeof<T>()
    count -= taken
  }
  return true
}

/** Starts a decoder of values of 0 to 32 bits at `state`. */
export function hybridOpen(state: usize, source: usize, length: usize, width: u32): void {
  const runs = changetype<Hybrid>(state)
  runs.open(source, length)
  runs.width = width
  // At width 0 every value is 0, and some writers leave out the runs that say so.
  runs.left = width === 0 ? u32.MAX_VALUE : 0
  runs.packed = 0
  runs.value = 0
}

/** Decodes the next `count` values to 1, 2 or 4 bytes each. False if there are fewer. */
export function hybridRead(state: usize, target: usize, valueBytes: u32, count: u32): bool {
  const runs = changetype<Hybrid>(state)
  if (valueBytes === 4) return read<u32>(runs, target, count)
  return valueBytes === 2 ? read<u16>(runs, target, count) : read<u8>(runs, target, count)
}

/** Passes over `count` values without unpacking them. False if there are fewer. */
export function hybridSkip(state: usize, count: u32): bool {
  const runs = changetype<Hybrid>(state)
  while (count > 0) {
    if (runs.left === 0 && !runs.nextRun()) return false
    const taken = min(count, runs.left)
    runs.packedIndex += taken
    runs.left -= taken
    count -= taken
  }
  return true
}

/** Passes over the next `count` values if they are all in one run of `value`, and otherwise over none. */
export function hybridPassRun(state: usize, value: u32, count: u32): bool {
  const runs = changetype<Hybrid>(state)
  if (runs.left === 0 && !runs.nextRun()) {
    // The next read must meet the damage too.
    runs.failed = true
    return false
  }
  if (runs.packed !== 0 || runs.value !== value || runs.left < count) return false
  runs.left -= count
  return true
}
