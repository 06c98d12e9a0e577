// Decodes Huffman-coded streams in the block, by the tables that were last read.

import { bitsBelow, fieldAt, streamTop } from './block'
import { CODE_LENGTHS, CODE_SYMBOLS, MAX_CODE_BITS } from './huffman-table'

/** One 64-bit load always holds this many codes. */
const SYMBOLS_PER_LOAD = 5
const JUMP_TABLE_BYTES = 6

/** Writes the symbol at the top of `bits`, and returns the bits after it. */
// @inline
function decodeSymbol(bits: u64, target: usize): u64 {
  const code = <usize>(bits >> (64 - MAX_CODE_BITS))
  store<u8>(target, load<u8>(code, CODE_SYMBOLS))
  return bits << load<u8>(code, CODE_LENGTHS)
}

/** Fills the target from a position on. False unless that takes the stream to its very start. */
function finishStream(position: i32, start: i32, target: usize, targetEnd: usize): bool {
  while (target < targetEnd && position >= 0) {
    // The lowest bit moves up as symbols are taken, and so counts their bits.
    let bits = bitsBelow(position) | 1
    for (const end = min(target + SYMBOLS_PER_LOAD, targetEnd); target < end; ) bits = decodeSymbol(bits, target++)
    position -= <i32>ctz(bits)
  }
  return position === start << 3
}

export function decodeOneStream(start: i32, end: i32, target: usize, count: i32): bool {
  return finishStream(streamTop(start, end), start, target, target + count)
}

/** Each stream gives a quarter of the symbols. They are decoded side by side, since each waits on its own loads. */
export function decodeFourStreams(start: i32, end: i32, target: usize, count: i32): bool {
  const startA = start + JUMP_TABLE_BYTES
  const startB = startA + fieldAt(start << 3, 16)
  const startC = startB + fieldAt((start + 2) << 3, 16)
  const startD = startC + fieldAt((start + 4) << 3, 16)
  const quarter = (count + 3) >> 2
  if (startD >= end || 3 * quarter > count) return false

  let a = streamTop(startA, startB)
  let b = streamTop(startB, startC)
  let c = streamTop(startC, startD)
  let d = streamTop(startD, end)
  let output = target
  for (const last = target + count - 3 * quarter - SYMBOLS_PER_LOAD; output <= last && (a | b | c | d) >= 0; ) {
    let bitsA = bitsBelow(a) | 1
    let bitsB = bitsBelow(b) | 1
    let bitsC = bitsBelow(c) | 1
    let bitsD = bitsBelow(d) | 1
    for (const stop = output + SYMBOLS_PER_LOAD; output < stop; output++) {
      bitsA = decodeSymbol(bitsA, output)
      bitsB = decodeSymbol(bitsB, output + quarter)
      bitsC = decodeSymbol(bitsC, output + 2 * quarter)
      bitsD = decodeSymbol(bitsD, output + 3 * quarter)
    }
    a -= <i32>ctz(bitsA)
    b -= <i32>ctz(bitsB)
    c -= <i32>ctz(bitsC)
    d -= <i32>ctz(bitsD)
  }
  return (
    finishStream(a, startA, output, target + quarter) &&
    finishStream(b, startB, output + quarter, target + 2 * quarter) &&
    finishStream(c, startC, output + 2 * quarter, target + 3 * quarter) &&
    finishStream(d, startD, output + 3 * quarter, target + count)
  )
}
