import { parseIfSound } from './page-index.js'
import { i32, marker, struct, union } from './thrift.js'

export const BLOOM_BLOCK_BYTES = 32

/** Each of these unions has one member so far: split blocks, XXH64 and no compression. */
const firstMember = union({ 1: marker(true) })

const header = struct<{ bitsetBytes: number; algorithm: boolean; hash: boolean; compression: boolean }>(
  'Bloom filter',
  {
    bitsetBytes: [1, i32, 'required'],
    algorithm: [2, firstMember, 'required'],
    hash: [3, firstMember, 'required'],
    compression: [4, firstMember, 'required'],
  },
)

/** Undefined for a filter that is damaged, or of a kind that we do not know. */
export function parseBloomHeader(bytes: Uint8Array): { headerBytes: number; blocks: number } | undefined {
  const parsed = parseIfSound(header, bytes)
  const blocks = (parsed?.value.bitsetBytes ?? 0) / BLOOM_BLOCK_BYTES
  return parsed && Number.isInteger(blocks) && blocks > 0 ? { headerBytes: parsed.length, blocks } : undefined
}

export function blockOf(hash: bigint, blocks: number): number {
  return Number((BigInt.asUintN(32, hash >> 32n) * BigInt(blocks)) >> 32n)
}
