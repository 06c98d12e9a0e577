import { parseIfSound } from './compact-reader.js'
import { BLOOM_BLOCK_BYTES, bloomFilterHeader } from './parquet-thrift.js'

/** Undefined for a filter that is damaged, or of a kind that we do not know. */
export function parseBloomHeader(bytes: Uint8Array): { headerBytes: number; blocks: number } | undefined {
  const parsed = parseIfSound(bloomFilterHeader, bytes)
  const blocks = (parsed?.value.bitsetBytes ?? 0) / BLOOM_BLOCK_BYTES
  return parsed && Number.isInteger(blocks) && blocks > 0 ? { headerBytes: parsed.length, blocks } : undefined
}

export function blockOf(hash: bigint, blocks: number): number {
  return Number((BigInt.asUintN(32, hash >> 32n) * BigInt(blocks)) >> 32n)
}
