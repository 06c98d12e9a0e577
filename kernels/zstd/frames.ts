// Zstandard, as RFC 8878 defines it, less dictionaries. The output serves as the window.

import { xxHash64 } from '../bloom'
import { Progress } from '../copy'
import { BLOCK, MAX_BLOCK_BYTES } from './block'
import { carryHuffmanTable, forgetHuffmanTable, readLiterals } from './literals'
import { carrySequenceTables, forgetSequenceTables } from './sequence-tables'
import { carryDistances, forgetDistances, runSequences } from './sequences'

const MAGIC: u32 = 0xfd2fb528
/** A skippable frame starts with this, with any value in the low four bits. */
const SKIPPABLE_MAGIC: u32 = 0x184d2a50

const HAS_CHECKSUM: u32 = 0x04
const RESERVED: u32 = 0x08
const SINGLE_SEGMENT: u32 = 0x20

const BLOCK_HEADER_BYTES: usize = 3
const RAW: u32 = 0
const REPEATED: u32 = 1
const COMPRESSED: u32 = 2

// The functions here return the end of their output, or 0 for damaged input.

let input: usize = 0
let inputEnd: usize = 0

/** Passes over `length` bytes, and returns their address, or 0 if there are fewer. */
function take(length: usize): usize {
  if (length > inputEnd - input) return 0
  input += length
  return input - length
}

function littleEndian(address: usize, length: u32): u64 {
  return length === 0 ? 0 : load<u64>(address) & (<u64>-1 >> (64 - (length << 3)))
}

function decompressBlock(kind: u32, size: usize, window: usize, output: usize, outputEnd: usize): usize {
  const body = take(kind === REPEATED ? 1 : size)
  if (body === 0) return 0
  if (kind === COMPRESSED) {
    if (size > <usize>MAX_BLOCK_BYTES) return 0
    memory.copy(BLOCK, body, size)
    const sequences = readLiterals(size)
    return sequences < 0 ? 0 : runSequences(sequences, size, window, output, outputEnd)
  }
  if (size > outputEnd - output) return 0
  if (kind === RAW) memory.copy(output, body, size)
  else if (kind === REPEATED) memory.fill(output, load<u8>(body), size)
  else return 0
  return output + size
}

function startFrame(): void {
  forgetHuffmanTable()
  forgetSequenceTables()
  forgetDistances()
}

function decompressBlocks(window: usize, outputEnd: usize): usize {
  startFrame()
  let output = window
  for (let isLast = false; !isLast && output !== 0; ) {
    const at = take(BLOCK_HEADER_BYTES)
    if (at === 0) return 0
    const header = <u32>littleEndian(at, BLOCK_HEADER_BYTES)
    isLast = (header & 1) !== 0
    output = decompressBlock((header >> 1) & 3, header >> 3, window, output, outputEnd)
  }
  return output
}

const UNDECLARED: u64 = -1
let declaredSize: u64 = 0

/** Passes over the header after a frame's magic, and notes its size. Returns its address, or 0 if it is damaged. */
function takeFrameHeader(): usize {
  const flags = <u32>load<u8>(input)
  const windowBytes: u32 = flags & SINGLE_SEGMENT ? 0 : 1
  const dictionaryBytes: u32 = (1 << (flags & 3)) >> 1
  const sizeBytes: u32 = flags >> 6 === 0 ? 1 - windowBytes : 1 << (flags >> 6)
  const header = take(1 + windowBytes + dictionaryBytes + sizeBytes)
  if (header === 0 || flags & RESERVED || littleEndian(header + 1 + windowBytes, dictionaryBytes) !== 0) return 0
  declaredSize = sizeBytes === 0 ? UNDECLARED : littleEndian(input - sizeBytes, sizeBytes) + (sizeBytes === 2 ? 256 : 0)
  return header
}

function allows(size: usize): bool {
  return declaredSize === UNDECLARED || declaredSize === <u64>size
}

function decompressFrame(start: usize, outputEnd: usize): usize {
  const header = takeFrameHeader()
  const end = header === 0 ? 0 : decompressBlocks(start, outputEnd)
  if (end === 0 || !allows(end - start)) return 0
  if (!(load<u8>(header) & HAS_CHECKSUM)) return end
  const checksum = take(4)
  return checksum !== 0 && load<u32>(checksum) === <u32>xxHash64(start, end - start) ? end : 0
}

/** Decompresses any number of frames. Returns the bytes written, or -1 if one is damaged or exceeds `capacity`. */
export function zstdDecompress(source: usize, sourceLength: usize, target: usize, capacity: usize): i32 {
  input = source
  inputEnd = source + sourceLength
  let output = target
  while (input < inputEnd) {
    const magic = take(4)
    if (magic === 0) return -1
    if ((load<u32>(magic) & ~15) === SKIPPABLE_MAGIC) {
      if (take(4) === 0 || take(load<u32>(magic, 4)) === 0) return -1
    } else {
      output = load<u32>(magic) === MAGIC ? decompressFrame(output, target + capacity) : 0
      if (output === 0) return -1
    }
  }
  return <i32>(output - target)
}

/** The frame's tables follow it. */
@unmanaged
class ZstdStream extends Progress {
  hasEnded: bool
}

function carryFrame(state: usize, isSaving: bool): void {
  carryHuffmanTable(carrySequenceTables(carryDistances(state + 16, isSaving), isSaving), isSaving)
}

/** Starts on a frame of `size` bytes that has a window and no checksum. Returns the window's size, or else -1. */
export function zstdOpen(state: usize, sourceEnd: usize, size: usize): f64 {
  const stream = changetype<ZstdStream>(state)
  input = stream.source
  inputEnd = sourceEnd
  const header = take(4) !== 0 && load<u32>(stream.source) === MAGIC ? takeFrameHeader() : 0
  if (header === 0 || load<u8>(header) & (HAS_CHECKSUM | SINGLE_SEGMENT) || !allows(size)) return -1
  stream.source = input
  stream.hasEnded = false
  startFrame()
  carryFrame(state, true)
  const descriptor = <u64>load<u8>(header, 1)
  return <f64>((8 + (descriptor & 7)) << (7 + (descriptor >> 3)))
}

/** Decompresses the frame's blocks while a whole one is there, and there is room for the largest. False for damage. */
export function zstdStep(state: usize, sourceEnd: usize, window: usize, outputEnd: usize): bool {
  const stream = changetype<ZstdStream>(state)
  input = stream.source
  inputEnd = sourceEnd
  carryFrame(state, false)
  while (!stream.hasEnded && outputEnd - stream.output >= <usize>MAX_BLOCK_BYTES && take(BLOCK_HEADER_BYTES) !== 0) {
    const header = <u32>littleEndian(stream.source, BLOCK_HEADER_BYTES)
    const kind = (header >> 1) & 3
    if ((kind === REPEATED ? 1 : header >> 3) > inputEnd - input) break
    stream.output = decompressBlock(kind, header >> 3, window, stream.output, outputEnd)
    if (stream.output === 0) return false
    stream.source = input
    stream.hasEnded = (header & 1) !== 0
  }
  carryFrame(state, true)
  return true
}

/** Whether the frame's last block has been decompressed. */
export function zstdHasEnded(state: usize): bool {
  return changetype<ZstdStream>(state).hasEnded
}
