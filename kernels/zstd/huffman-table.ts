// Reads a Huffman code's description into tables that are indexed by a stream's next bits.

import { byteAt, fieldAt, streamTop } from './block'
import { buildDescribed, describedLog, describeSymbols, STATE_SHIFT, State, stateAt } from './fse'

export const MAX_CODE_BITS = 11
const CODES = 1 << MAX_CODE_BITS
const MAX_WEIGHTS = 255
const MAX_WEIGHT_LOG = 6
/** A header from here up counts weights of four bits each. One below it is the size of FSE-coded weights. */
const DIRECT_WEIGHTS = 128

export const CODE_SYMBOLS = memory.data(CODES + 16, 16)
export const CODE_LENGTHS = memory.data(CODES + 16, 16)

const WEIGHTS = memory.data(MAX_WEIGHTS + 17, 16)
const WEIGHT_STATES = memory.data((1 << MAX_WEIGHT_LOG) << STATE_SHIFT, 16)
const WEIGHT_MEANINGS = memory.data((MAX_CODE_BITS + 1) << STATE_SHIFT, 16)
describeSymbols(WEIGHT_MEANINGS, MAX_CODE_BITS + 1, 0, memory.data(MAX_CODE_BITS + 1))

/** Two states take turns, until one asks for more bits than are left. Returns the number of weights, or -1. */
function readCodedWeights(start: i32, end: i32): i32 {
  const log = describedLog(start)
  const streamStart = buildDescribed(WEIGHT_STATES, start, end, MAX_WEIGHT_LOG, MAX_CODE_BITS + 1, WEIGHT_MEANINGS)
  let position = streamTop(streamStart, end) - 2 * log
  if (streamStart < 0 || position < streamStart << 3) return -1
  let state: State = stateAt(WEIGHT_STATES, fieldAt(position + log, log))
  let other: State = stateAt(WEIGHT_STATES, fieldAt(position, log))
  for (let count = 0; count < MAX_WEIGHTS - 1; ) {
    store<u8>(count++, state.baseline, WEIGHTS)
    position -= state.nextBits
    if (position < streamStart << 3) {
      store<u8>(count++, other.baseline, WEIGHTS)
      return count
    }
    const next = stateAt(state.next, fieldAt(position, state.nextBits))
    state = other
    other = next
  }
  return -1
}

function readDirectWeights(start: i32, count: i32): i32 {
  for (let i = 0; i < count; i++) store<u8>(i, fieldAt((start << 3) + ((i ^ 1) << 2), 4), WEIGHTS)
  return count
}

/** A symbol of weight `w` takes 2^(w-1) table entries. The last symbol's weight is what makes their total a power of two. */
function buildTables(count: i32): bool {
  let total = 0
  for (let i = 0; i < count; i++) total += (1 << (<i32>load<u8>(i, WEIGHTS))) >> 1
  const maxBits = 32 - clz(total)
  const missing = (1 << maxBits) - total
  if (total === 0 || maxBits > MAX_CODE_BITS || popcnt(missing) !== 1) return false
  store<u8>(count++, ctz(missing) + 1, WEIGHTS)

  let code = 0
  for (let weight = 1; weight <= maxBits; weight++) {
    const length = maxBits + 1 - weight
    for (let base = 0; base < count; base += 16) {
      let symbols = i8x16.bitmask(i8x16.eq(v128.load(base, WEIGHTS), i8x16.splat(<i8>weight)))
      if (count - base < 16) symbols &= (1 << (count - base)) - 1
      for (; symbols !== 0; symbols &= symbols - 1) {
        const end = code + (CODES >> length)
        for (; code < end; code += 16) {
          v128.store(code, i8x16.splat(<i8>(base + ctz(symbols))), CODE_SYMBOLS)
          v128.store(code, i8x16.splat(<i8>length), CODE_LENGTHS)
        }
        code = end
      }
    }
  }
  return true
}

/** Reads the description at `start` in the block. Returns where it ends, or -1 if it is damaged. */
export function readHuffmanTable(start: i32, limit: i32): i32 {
  const header = byteAt(start++)
  const directCount = header - DIRECT_WEIGHTS + 1
  const end = start + (header < DIRECT_WEIGHTS ? header : (directCount + 1) >> 1)
  if (end > limit) return -1
  const count = header < DIRECT_WEIGHTS ? readCodedWeights(start, end) : readDirectWeights(start, directCount)
  return count > 0 && buildTables(count) ? end : -1
}
