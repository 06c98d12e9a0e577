// The first section of a compressed block: the bytes that no match gives.

import { BLOCK, byteAt, carry, fieldAt, MAX_BLOCK_BYTES } from './block'
import { decodeFourStreams, decodeOneStream } from './huffman'
import { CODE_LENGTHS, CODE_SYMBOLS, MAX_CODE_BITS, readHuffmanTable } from './huffman-table'

const RAW = 0
const REPEATED = 1
const WITH_TABLE = 2

const DECODED = memory.data(MAX_BLOCK_BYTES + 64, 16)

/** Where the literals that were last read lie. */
export let literals: usize = 0
export let literalsEnd: usize = 0
const HAS_TABLE = memory.data(1)

export function forgetHuffmanTable(): void {
  store<bool>(HAS_TABLE, false)
}

export function carryHuffmanTable(stash: usize, isSaving: bool): usize {
  stash = carry(CODE_SYMBOLS, 1 << MAX_CODE_BITS, stash, isSaving)
  stash = carry(CODE_LENGTHS, 1 << MAX_CODE_BITS, stash, isSaving)
  return carry(HAS_TABLE, 1, stash, isSaving)
}

function readPlain(kind: i32, format: i32, blockBytes: i32): i32 {
  const headerBytes = format & 1 ? (format >> 1) + 2 : 1
  const count = headerBytes === 1 ? fieldAt(3, 5) : fieldAt(4, (headerBytes << 3) - 4)
  const end = headerBytes + (kind === RAW ? count : 1)
  if (count > MAX_BLOCK_BYTES || end > blockBytes) return -1
  if (kind === REPEATED) memory.fill(DECODED, <u8>byteAt(headerBytes), count)
  literals = kind === RAW ? BLOCK + headerBytes : DECODED
  literalsEnd = literals + count
  return end
}

function readCoded(kind: i32, format: i32, blockBytes: i32): i32 {
  const sizeBits = format < 2 ? 10 : 6 + 4 * format
  const count = fieldAt(4, sizeBits)
  let start = (4 + 2 * sizeBits) >> 3
  const end = start + fieldAt(4 + sizeBits, sizeBits)
  if (count > MAX_BLOCK_BYTES || end > blockBytes) return -1
  if (kind === WITH_TABLE) {
    start = readHuffmanTable(start, end)
    store<bool>(HAS_TABLE, start >= 0)
  }
  if (!load<bool>(HAS_TABLE)) return -1
  literals = DECODED
  literalsEnd = DECODED + count
  const isSound =
    format === 0 ? decodeOneStream(start, end, DECODED, count) : decodeFourStreams(start, end, DECODED, count)
  return isSound ? end : -1
}

/** Returns where the section ends in the block, or -1 if it is damaged. */
export function readLiterals(blockBytes: i32): i32 {
  const kind = fieldAt(0, 2)
  const format = fieldAt(2, 2)
  return kind === RAW || kind === REPEATED ? readPlain(kind, format, blockBytes) : readCoded(kind, format, blockBytes)
}
