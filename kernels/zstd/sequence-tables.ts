// The three codes in which sequences are written. Their numbers are those of RFC 8878, section 3.1.1.3.2.

import { byteAt, carry } from './block'
import {
  buildDescribed,
  buildFromProbabilities,
  buildRepeating,
  describedLog,
  describeSymbols,
  STATE_SHIFT,
  State,
} from './fse'

const PREDEFINED = 0
const ONE_SYMBOL = 1
const DESCRIBED = 2
const NO_TABLE = -1

@unmanaged
export class Code {
  table: usize
  state: State
  /** The table's size, as a power of two. */
  log: i32
  maxLog: i32
  meanings: usize
  symbolCount: i32
  predefinedProbabilities: usize
  predefinedCount: i32
  predefinedLog: i32

  /** Takes up a table in one of the four modes. Returns where its description ends, or -1 if that is damaged. */
  choose(mode: i32, start: i32, end: i32): i32 {
    if (mode === PREDEFINED) {
      this.log = this.predefinedLog
      buildFromProbabilities(this.table, this.log, this.predefinedProbabilities, this.predefinedCount, this.meanings)
    } else if (mode === ONE_SYMBOL) {
      if (start >= end || byteAt(start) >= this.symbolCount) return -1
      this.log = 0
      buildRepeating(this.table, byteAt(start++), this.meanings)
    } else if (mode === DESCRIBED) {
      this.log = describedLog(start)
      return buildDescribed(this.table, start, end, this.maxLog, this.symbolCount, this.meanings)
    }
    return this.log === NO_TABLE ? -1 : start
  }
}

const MAX_LOG = 9
const MAX_SYMBOLS = 53
const CODE_BYTES = 64 + (((1 << MAX_LOG) + MAX_SYMBOLS) << STATE_SHIFT)

function defineCode(room: usize, maxLog: i32, first: u32, extraBits: usize, symbolCount: i32): Code {
  const code = changetype<Code>(room)
  code.table = room + 64
  code.maxLog = maxLog
  code.meanings = code.table + ((1 << MAX_LOG) << STATE_SHIFT)
  code.symbolCount = symbolCount
  describeSymbols(code.meanings, symbolCount, first, extraBits)
  return code
}

function predefine(code: Code, log: i32, probabilities: usize, count: i32): void {
  code.predefinedLog = log
  code.predefinedProbabilities = probabilities
  code.predefinedCount = count
}

const LITERAL_LENGTH_BITS = memory.data<u8>([
  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
])
const LITERAL_LENGTH_PROBABILITIES = memory.data<i8>([
  4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1,
])
export const LITERAL_LENGTHS = defineCode(memory.data(CODE_BYTES, 16), 9, 0, LITERAL_LENGTH_BITS, 36)
predefine(LITERAL_LENGTHS, 6, LITERAL_LENGTH_PROBABILITIES, 36)

const MATCH_LENGTH_BITS = memory.data<u8>([
  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3,
  3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
])
const MATCH_LENGTH_PROBABILITIES = memory.data<i8>([
  1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
  1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
])
export const MATCH_LENGTHS = defineCode(memory.data(CODE_BYTES, 16), 9, 3, MATCH_LENGTH_BITS, 53)
predefine(MATCH_LENGTHS, 6, MATCH_LENGTH_PROBABILITIES, 53)

const OFFSET_BITS = memory.data<u8>([
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
])
const OFFSET_PROBABILITIES = memory.data<i8>([
  1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1,
])
export const OFFSETS = defineCode(memory.data(CODE_BYTES, 16), 8, 1, OFFSET_BITS, 32)
predefine(OFFSETS, 5, OFFSET_PROBABILITIES, 29)

export function forgetSequenceTables(): void {
  LITERAL_LENGTHS.log = OFFSETS.log = MATCH_LENGTHS.log = NO_TABLE
}

export function carrySequenceTables(stash: usize, isSaving: bool): usize {
  stash = carry(changetype<usize>(LITERAL_LENGTHS), CODE_BYTES, stash, isSaving)
  stash = carry(changetype<usize>(OFFSETS), CODE_BYTES, stash, isSaving)
  return carry(changetype<usize>(MATCH_LENGTHS), CODE_BYTES, stash, isSaving)
}

/** Reads the modes at `start` in the block, and the tables after them. Returns where those end, or -1. */
export function readSequenceTables(start: i32, end: i32): i32 {
  const modes = byteAt(start++)
  if (modes & 3) return -1
  start = LITERAL_LENGTHS.choose(modes >> 6, start, end)
  if (start >= 0) start = OFFSETS.choose((modes >> 4) & 3, start, end)
  return start < 0 ? -1 : MATCH_LENGTHS.choose((modes >> 2) & 3, start, end)
}
