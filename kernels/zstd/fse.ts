// Finite state entropy tables.

import { fieldAt } from './block'

/** What a state stands for, and how to find the next. Masks are stored, since that saves work on every sequence. */
@unmanaged
export class State {
  baseline: u32
  extraMask: u32
  /** The address of the next state, when its bits are zero. */
  next: u32
  nextMask: u16
  nextBits: u8
  /** `nextBits`, and the extra bits of the value. */
  allBits: u8
}

export const STATE_SHIFT = 4
const MAX_LOG = 9
const MAX_SYMBOLS = 53
/** A symbol with this probability takes one state, at the table's end. */
const RARE: i8 = -1

/** How many states each symbol has. */
const PROBABILITIES = memory.data(MAX_SYMBOLS * 2, 2)
const SYMBOLS = memory.data(1 << MAX_LOG)

// @inline
export function stateAt(table: usize, index: u32): State {
  return changetype<State>(table + (index << STATE_SHIFT))
}

/** A state for each symbol, which holds its meaning: values follow on from `first`, with `extraBits` more bits each. */
export function describeSymbols(meanings: usize, count: u32, first: u32, extraBits: usize): void {
  for (let symbol: u32 = 0; symbol < count; symbol++) {
    const meaning = stateAt(meanings, symbol)
    meaning.baseline = first
    meaning.allBits = load<u8>(extraBits + symbol)
    meaning.extraMask = ((<u32>1) << meaning.allBits) - 1
    first += meaning.extraMask + 1
  }
}

function build(table: usize, log: i32, symbolCount: i32, meanings: usize): void {
  const size = 1 << log
  let common = size
  for (let symbol = 0; symbol < symbolCount; symbol++) {
    if (load<i16>(symbol << 1, PROBABILITIES) === RARE) store<u8>(--common, symbol, SYMBOLS)
  }

  const step = (size >> 1) + (size >> 3) + 3
  for (let symbol = 0, index = 0; symbol < symbolCount; symbol++) {
    const probability = <i32>load<i16>(symbol << 1, PROBABILITIES)
    store<i16>(symbol << 1, abs(probability), PROBABILITIES)
    for (let placed = 0; placed < probability; placed++) {
      store<u8>(index, symbol, SYMBOLS)
      do index = (index + step) & (size - 1)
      while (index >= common)
    }
  }

  for (let index = 0; index < size; index++) {
    const symbol = <i32>load<u8>(index, SYMBOLS)
    const rank = <i32>load<i16>(symbol << 1, PROBABILITIES)
    store<i16>(symbol << 1, rank + 1, PROBABILITIES)
    const bits = log - 31 + clz(rank)
    const state = stateAt(table, index)
    v128.store(changetype<usize>(state), v128.load(meanings + (symbol << STATE_SHIFT)))
    state.next = table + (((rank << bits) - size) << STATE_SHIFT)
    state.nextMask = <u16>(((<i32>1) << bits) - 1)
    state.nextBits = <u8>bits
    state.allBits += <u8>bits
  }
}

/** From one signed byte for each symbol's probability. */
export function buildFromProbabilities(
  table: usize,
  log: i32,
  probabilities: usize,
  symbolCount: i32,
  meanings: usize,
): void {
  for (let symbol = 0; symbol < symbolCount; symbol++)
    store<i16>(symbol << 1, load<i8>(probabilities + symbol), PROBABILITIES)
  build(table, log, symbolCount, meanings)
}

/** A table of one state, which reads no bits. */
export function buildRepeating(table: usize, symbol: i32, meanings: usize): void {
  v128.store(table, v128.load(meanings + (symbol << STATE_SHIFT)))
  stateAt(table, 0).next = table
}

/** The size of the table described at an offset in the block, as a power of two. */
export function describedLog(offset: i32): i32 {
  return fieldAt(offset << 3, 4) + 5
}

/** Builds the table that the block describes at `start`. Returns where the description ends, or -1 if it is damaged. */
export function buildDescribed(table: usize, start: i32, end: i32, maxLog: i32, maxSymbols: i32, meanings: usize): i32 {
  const log = describedLog(start)
  if (log > maxLog) return -1
  let position = (start << 3) + 4
  let symbolCount = 0
  for (let left = 1 << log; left > 0; ) {
    if (symbolCount >= maxSymbols || position >= end << 3) return -1
    // Values up to `left + 1` are possible, and the codes to spare make the lowest of them a bit shorter.
    const width = 32 - clz(left + 1)
    const spare = (1 << width) - 2 - left
    let value = fieldAt(position, width - 1)
    if (value < spare) position += width - 1
    else {
      if (fieldAt(position + width - 1, 1)) value += (1 << (width - 1)) - spare
      position += width
    }
    store<i16>(symbolCount++ << 1, value - 1, PROBABILITIES)
    left -= abs(value - 1)

    for (let hasMoreZeros = value === 1; hasMoreZeros; position += 2) {
      let zeros = fieldAt(position, 2)
      hasMoreZeros = zeros === 3
      if (symbolCount + zeros > maxSymbols) return -1
      for (; zeros > 0; zeros--) store<i16>(symbolCount++ << 1, 0, PROBABILITIES)
    }
  }
  if (position > end << 3) return -1
  build(table, log, symbolCount, meanings)
  return (position + 7) >> 3
}
