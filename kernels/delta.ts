// DELTA_BINARY_PACKED. Sums wrap at 64 bits, and 32-bit columns keep the low half, which also suits writers that pack
// 32-bit deltas into more than 32 bits.

import { unpack, unpackOne } from './bit-unpack'
import { Cursor } from './cursor'

const STEP: u32 = 256
const UNPACKED = memory.data(STEP * 4 + 32, 16)

@unmanaged
class Delta extends Cursor {
  previous: u64
  minDelta: u64
  /** Whether `previous` is the header's first value, and has yet to be returned. */
  firstPending: bool
  miniblocksPerBlock: u32
  miniblockSize: u32
  /** Deltas in the miniblocks after the current one. */
  unopened: u32
  /** The unused bit widths of the current block. */
  widths: usize
  widthsEnd: usize
  width: u32
  packed: usize
  packedIndex: u32
  /** Deltas left in the current miniblock. */
  left: u32

  nextMiniblock(): bool {
    if (this.unopened === 0) return false
    if (this.widths === this.widthsEnd) {
      this.minDelta = this.zigzag()
      if (this.failed || this.miniblocksPerBlock > this.remaining()) return false
      this.widths = this.position
      this.position += this.miniblocksPerBlock
      this.widthsEnd = this.position
    }
    this.width = load<u8>(this.widths++)
    if (this.width > 64) return false
    this.packed = this.position
    this.packedIndex = 0
    const needed = min(this.miniblockSize, this.unopened)
    if (this.passPacked(this.miniblockSize, this.width) < needed) return false
    this.left = needed
    this.unopened -= needed
    return true
  }
}

// @inline
function addDeltas<T>(deltas: Delta, target: usize, count: u32): void {
  const minDelta = deltas.minDelta
  let value = deltas.previous
  if (deltas.width <= 32) {
    unpack<u32>(deltas.packed, deltas.packedIndex, deltas.width, UNPACKED, count)
    for (let i: u32 = 0; i < count; i++) {
      value += minDelta + <u64>load<u32>(UNPACKED + (i << 2))
      store<T>(target + i * sizeof<T>(), <T>value)
    }
  } else {
    for (let i: u32 = 0; i < count; i++) {
      value += minDelta + unpackOne(deltas.packed, deltas.packedIndex + i, deltas.width)
      store<T>(target + i * sizeof<T>(), <T>value)
    }
  }
  deltas.previous = value
}

function read<T>(deltas: Delta, target: usize, count: u32): bool {
  if (count > 0 && deltas.firstPending) {
    deltas.firstPending = false
    store<T>(target, <T>deltas.previous)
    target += sizeof<T>()
    count--
  }
  while (count > 0) {
    if (deltas.left === 0 && !deltas.nextMiniblock()) return false
    const taken = min(min(count, deltas.left), STEP)
    addDeltas<T>(deltas, target, taken)
    deltas.packedIndex += taken
    deltas.left -= taken
    target += taken * sizeof<T>()
    count -= taken
  }
  return true
}

/** Starts a decoder at `state`. False if the header is damaged. */
export function deltaOpen(state: usize, source: usize, length: usize): bool {
  const deltas = changetype<Delta>(state)
  deltas.open(source, length)
  const blockSize = deltas.varint()
  const miniblocks = deltas.varint()
  const total = deltas.varint()
  deltas.previous = deltas.zigzag()
  if (deltas.failed || (blockSize | miniblocks | total) > <u64>i32.MAX_VALUE) return false
  if (blockSize === 0 || miniblocks === 0 || blockSize % (miniblocks << 3) !== 0) return false
  deltas.miniblocksPerBlock = <u32>miniblocks
  deltas.miniblockSize = <u32>(blockSize / miniblocks)
  deltas.firstPending = total > 0
  deltas.unopened = total > 0 ? <u32>total - 1 : 0
  deltas.widths = deltas.widthsEnd = 0
  deltas.left = 0
  return true
}

/** Decodes the next `count` values to 4 or 8 bytes each. False if there are fewer. */
export function deltaRead(state: usize, target: usize, valueBytes: u32, count: u32): bool {
  const deltas = changetype<Delta>(state)
  return valueBytes === 4 ? read<u32>(deltas, target, count) : read<u64>(deltas, target, count)
}

const LOOKAHEAD = memory.data(offsetof<Delta>(), 8)

/** The address after a decoder's last miniblock, or 0 if one is damaged. The decoder does not move. */
export function deltaEnd(state: usize): usize {
  memory.copy(LOOKAHEAD, state, offsetof<Delta>())
  const deltas = changetype<Delta>(LOOKAHEAD)
  while (deltas.unopened > 0) if (!deltas.nextMiniblock()) return 0
  return deltas.position
}
