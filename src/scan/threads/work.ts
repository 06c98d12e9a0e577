// Rough estimates of work, in milliseconds of one core. They only decide where tasks run and how they are split.

import { countRows } from '../../base/row-ranges.js'
import type { Codec } from '../../format/metadata.js'
import type { Task, TaskChunk } from '../task.js'

const NANOS_PER_DECODED_BYTE = 0.2
const NANOS_PER_STORED_BYTE: Partial<Record<Codec, number>> = { ZSTD: 1.5, GZIP: 6, BROTLI: 6 }
/** What compression saved has to be copied back a match at a time. */
const NANOS_PER_SAVED_BYTE: Partial<Record<Codec, number>> = { ZSTD: 1.6, GZIP: 2, BROTLI: 2 }

export function chunkWork({ decodedBytes, uncompressedBytes, start, end, codec }: TaskChunk): number {
  const stored = (end - start) * (NANOS_PER_STORED_BYTE[codec] ?? 0.3)
  const saved = Math.max(0, uncompressedBytes - (end - start)) * (NANOS_PER_SAVED_BYTE[codec] ?? 0.8)
  return (decodedBytes * NANOS_PER_DECODED_BYTE + stored + saved) / 1e6
}

export function taskWork({ chunks, rows, rowCount }: Task): number {
  return (Object.values(chunks).reduce((sum, chunk) => sum + chunkWork(chunk), 0) * countRows(rows)) / rowCount
}
