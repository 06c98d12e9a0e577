// The deprecated LZ4 codec never had an agreed framing, so writers used three.

import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'

const FRAME_MAGIC = 0x184d2204
const HAS_DICTIONARY_ID = 0x01
const HAS_CONTENT_CHECKSUM = 0x04
const HAS_CONTENT_SIZE = 0x08
const HAS_BLOCK_CHECKSUMS = 0x10
/** Marks a block of a frame as stored without compression. */
const STORED = 0x80000000

/** Returns the bytes written, or -1 if the input is not in this framing. */
type Framing = (workspace: Workspace, source: Address, length: number, target: Address, capacity: number) => number

/** Hadoop's: a big-endian raw size, then as many blocks, each after its own big-endian size, as it takes to fill it. */
const hadoopBlocks: Framing = ({ kernels, view }, source, length, target, capacity) => {
  const end = source + length
  let written = 0
  while (end - source >= 4) {
    const goal = written + view.getUint32(source)
    source += 4
    if (goal > capacity) return -1
    while (written < goal) {
      const blockLength = end - source >= 4 ? view.getUint32(source) : 0
      source += 4
      if (blockLength === 0 || blockLength > end - source) return -1
      const produced = kernels.lz4Decompress(source, blockLength, target + written, goal - written, 0)
      if (produced < 0) return -1
      source += blockLength
      written += produced
    }
  }
  return source === end ? written : -1
}

/** The LZ4 frame format. Its own checksums are passed over: a page has one for that. */
const frames: Framing = (workspace, source, length, target, capacity) => {
  const { kernels, view } = workspace
  const end = source + length
  let written = 0
  while (source < end) {
    if (end - source < 7 || view.getUint32(source, true) !== FRAME_MAGIC) return -1
    const flags = view.getUint8(source + 4)
    if (flags & HAS_DICTIONARY_ID) return -1
    source += flags & HAS_CONTENT_SIZE ? 15 : 7
    for (;;) {
      if (end - source < 4) return -1
      const header = view.getUint32(source, true)
      source += 4
      if (header === 0) break
      const blockLength = header & ~STORED
      if (blockLength > end - source) return -1
      if (header & STORED) {
        if (blockLength > capacity - written) return -1
        workspace.copy(target + written, source, blockLength)
        written += blockLength
      } else {
        const produced = kernels.lz4Decompress(source, blockLength, target + written, capacity - written, written)
        if (produced < 0) return -1
        written += produced
      }
      source += blockLength + (flags & HAS_BLOCK_CHECKSUMS ? 4 : 0)
    }
    if (flags & HAS_CONTENT_CHECKSUM) source += 4
  }
  return written
}

export const decompressLegacyLz4: Framing = (workspace, source, length, target, capacity) => {
  for (const framing of [hadoopBlocks, frames]) {
    if (framing(workspace, source, length, target, capacity) === capacity) return capacity
  }
  return workspace.kernels.lz4Decompress(source, length, target, capacity, 0)
}
