// Compressors that are valid and simple, rather than good.

import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import { asBuffer, type Bytes, bigEndian, concat, inPartsOf, littleEndian, varint } from './bytes.js'
import type { ColumnMetaData } from './parquet-thrift.js'

/** Bytes as they are, then a copy of earlier ones. The last sequence has no copy. */
interface Sequence {
  readonly literal: Uint8Array
  readonly distance: number
  readonly length: number
}

/** Greedy matching, which keeps LZ4's rule for a block's end: no match starts in the last 12 bytes, or covers the last 5. */
function sequencesOf(input: Uint8Array, longestMatch: number): Sequence[] {
  const words = asBuffer(input)
  const lastSeen = new Map<number, number>()
  const sequences: Sequence[] = []
  let literalStart = 0
  for (let at = 0; at < input.length - 12; ) {
    const word = words.readInt32LE(at)
    const earlier = lastSeen.get(word)
    lastSeen.set(word, at)
    if (earlier === undefined || at - earlier > 0xffff) at++
    else {
      let length = 4
      while (
        length < longestMatch &&
        at + length < input.length - 5 &&
        input[earlier + length] === input[at + length]
      ) {
        length++
      }
      sequences.push({ literal: input.subarray(literalStart, at), distance: at - earlier, length })
      at += length
      literalStart = at
    }
  }
  return [...sequences, { literal: input.subarray(literalStart), distance: 0, length: 0 }]
}

function snappy(input: Uint8Array): Uint8Array {
  const parts: Bytes[] = [varint(input.length)]
  for (const { literal, distance, length } of sequencesOf(input, 64)) {
    if (literal.length > 60) parts.push([63 << 2], littleEndian(literal.length - 1, 4), literal)
    else if (literal.length > 0) parts.push([(literal.length - 1) << 2], literal)
    if (length > 0) parts.push([((length - 1) << 2) | 2], littleEndian(distance, 2))
  }
  return concat(parts)
}

export function lz4Block(input: Uint8Array): Uint8Array {
  const overflow = (count: number): Bytes =>
    count < 15 ? [] : [...new Array<number>(Math.floor((count - 15) / 255)).fill(255), (count - 15) % 255]
  return concat(
    sequencesOf(input, Number.POSITIVE_INFINITY).flatMap(({ literal, distance, length }) => {
      const token = (Math.min(literal.length, 15) << 4) | (length > 0 ? Math.min(length - 4, 15) : 0)
      const match = length > 0 ? [littleEndian(distance, 2), overflow(length - 4)] : []
      return [[token], overflow(literal.length), literal, ...match]
    }),
  )
}

/** Small, so that ordinary test pages have several blocks. */
const BLOCK_BYTES = 200

function lz4Hadoop(input: Uint8Array): Uint8Array {
  return concat(
    inPartsOf(BLOCK_BYTES, input).flatMap(block => {
      const packed = lz4Block(block)
      return [bigEndian(block.length, 4), bigEndian(packed.length, 4), packed]
    }),
  )
}

/** The magic, then: independent blocks of up to 64 kB, no checksums; and the check byte of those two flag bytes. */
const LZ4_FRAME_HEADER = [0x04, 0x22, 0x4d, 0x18, 0x60, 0x40, 0x82]
const LZ4_STORED_BLOCK = 0x80000000

function lz4Frame(input: Uint8Array): Uint8Array {
  const blocks = inPartsOf(BLOCK_BYTES, input).flatMap(block => {
    const packed = lz4Block(block)
    if (packed.length < block.length) return [littleEndian(packed.length, 4), packed]
    return [littleEndian(LZ4_STORED_BLOCK + block.length, 4), block]
  })
  return concat([LZ4_FRAME_HEADER, ...blocks, littleEndian(0, 4)])
}

/** The magic, then: a single segment, with its size in four bytes. */
const ZSTD_FRAME_HEADER = [0x28, 0xb5, 0x2f, 0xfd, 0xa0]

/** Raw blocks only, since Node 20 has no Zstandard compressor. */
function zstd(input: Uint8Array): Uint8Array {
  const blocks = input.length > 0 ? inPartsOf(BLOCK_BYTES, input) : [input]
  const framed = blocks.flatMap((block, i) => [
    littleEndian(block.length * 8 + Number(i === blocks.length - 1), 3),
    block,
  ])
  return concat([ZSTD_FRAME_HEADER, littleEndian(input.length, 4), ...framed])
}

export interface Codec {
  /** What the footer calls it. */
  readonly name: ColumnMetaData['codec']
  compress(input: Uint8Array): Uint8Array
}

const FAST_BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }

export const CODECS = {
  uncompressed: { name: 'UNCOMPRESSED', compress: input => input },
  snappy: { name: 'SNAPPY', compress: snappy },
  gzip: { name: 'GZIP', compress: input => gzipSync(input) },
  brotli: { name: 'BROTLI', compress: input => brotliCompressSync(input, FAST_BROTLI) },
  zstd: { name: 'ZSTD', compress: zstd },
  lz4Raw: { name: 'LZ4_RAW', compress: lz4Block },
  lz4Hadoop: { name: 'LZ4', compress: lz4Hadoop },
  lz4Frame: { name: 'LZ4', compress: lz4Frame },
  lz4Unframed: { name: 'LZ4', compress: lz4Block },
} as const satisfies Record<string, Codec>
