// Reads the blocks of a Bloom filter. It only saves work, so one that makes no sense is ignored.

import { viewOf } from '../base/bytes.js'
import type { ModuleCipher } from '../crypto/modules.js'
import { BLOOM_BLOCK_BYTES, bloomFilterHeader } from '../format/bloom-header.js'
import { parseIfSound } from '../format/compact-reader.js'
import type { ColumnMetadata } from '../format/metadata.js'
import { SMALL_REMOTE_FILTER_BYTES } from './index-reader.js'
import type { ParquetFile } from './parquet-file.js'

const HEADER_BYTES = 64
/** A filter up to this size is read whole. Of a larger one, only the blocks that the keys fall in are. */
const SMALL_FILTER_BYTES = 4096
const MODULE_LENGTH_BYTES = 4

/** Undefined for a range that cannot be read. */
type ReadIndex = (offset: number, length: number | undefined) => Promise<Uint8Array | undefined>

export interface BloomBlocks {
  readonly count: number
  /** The bytes of the blocks from `start` to `end`. */
  read(start: number, end: number): Uint8Array | Promise<Uint8Array | undefined>
}

/** Undefined for a filter that is damaged, or of a kind that we do not know. */
export function parseBloomHeader(bytes: Uint8Array): { headerBytes: number; blocks: number } | undefined {
  const parsed = parseIfSound(bloomFilterHeader, bytes)
  const blocks = (parsed?.value.bitsetBytes ?? 0) / BLOOM_BLOCK_BYTES
  return parsed && Number.isInteger(blocks) && blocks > 0 ? { headerBytes: parsed.length, blocks } : undefined
}

export function blockOf(hash: bigint, blocks: number): number {
  return Number((BigInt.asUintN(32, hash >> 32n) * BigInt(blocks)) >> 32n)
}

async function plainBlocks(
  parquet: ParquetFile,
  readIndex: ReadIndex,
  offset: number,
  length: number | undefined,
): Promise<BloomBlocks | undefined> {
  const room = parquet.dataEnd - offset
  const mostReadWhole = parquet.isRemote ? SMALL_REMOTE_FILTER_BYTES : SMALL_FILTER_BYTES
  const head = await readIndex(offset, Math.min(length && length <= mostReadWhole ? length : HEADER_BYTES, room))
  const header = head && parseBloomHeader(head)
  if (!head || !header || header.headerBytes + header.blocks * BLOOM_BLOCK_BYTES > Math.min(length ?? room, room))
    return undefined
  return {
    count: header.blocks,
    read(...blocks) {
      const [start, end] = blocks.map(block => header.headerBytes + block * BLOOM_BLOCK_BYTES)
      return end <= head.length ? head.subarray(start, end) : readIndex(offset + start, end - start)
    },
  }
}

/** Its bits are authenticated as a whole, and so read as one. */
async function encryptedBlocks(
  readIndex: ReadIndex,
  offset: number,
  length: number | undefined,
  cipher: ModuleCipher,
): Promise<BloomBlocks | undefined> {
  const whole = await readIndex(offset, length)
  const read = async (start: number, size: number): Promise<Uint8Array | undefined> =>
    whole ? whole.subarray(start, start + size) : readIndex(offset + start, size)
  async function moduleAt(start: number): Promise<Uint8Array | undefined> {
    const prefix = await read(start, MODULE_LENGTH_BYTES)
    if (prefix?.length !== MODULE_LENGTH_BYTES) return undefined
    return read(start, MODULE_LENGTH_BYTES + viewOf(prefix).getUint32(0, true))
  }
  const head = await moduleAt(0)
  const header = head && parseBloomHeader(await cipher.decrypt('Bloom filter header', head))
  const body = head && header && (await moduleAt(head.length))
  const bits = body && (await cipher.decrypt('Bloom filter', body))
  if (!header || bits?.length !== header.blocks * BLOOM_BLOCK_BYTES) return undefined
  return {
    count: header.blocks,
    read: (start, end) => bits.subarray(start * BLOOM_BLOCK_BYTES, end * BLOOM_BLOCK_BYTES),
  }
}

/** Undefined for a filter that is absent, damaged or of an unknown kind. */
export async function bloomBlocksOf(
  parquet: ParquetFile,
  { bloomFilterOffset: offset, bloomFilterLength: length }: ColumnMetadata,
  readIndex: ReadIndex,
  cipher: ModuleCipher | undefined,
): Promise<BloomBlocks | undefined> {
  if (offset === undefined) return undefined
  return cipher ? encryptedBlocks(readIndex, offset, length, cipher) : plainBlocks(parquet, readIndex, offset, length)
}
