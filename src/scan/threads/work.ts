// Rough estimates of work, in milliseconds of one core. They only decide where tasks run and how they are split.

import { countRows } from '../../base/row-ranges.js'
import type { Codec } from '../../format/metadata.js'
import type { Task, TaskChunk } from '../task.js'

const NANOS_PER_DECODED_BYTE = 0.3
const NANOS_PER_STORED_BYTE: Partial<Record<Codec, number>> = { UNCOMPRESSED: 0.2, ZSTD: 3, GZIP: 10, BROTLI: 10 }

export function chunkWork({ decodedBytes, start, end, codec }: TaskChunk): number {
  return (decodedBytes * NANOS_PER_DECODED_BYTE + (end - start) * (NANOS_PER_STORED_BYTE[codec] ?? 1)) / 1e6
}

export function taskWork({ chunks, rows, rowCount }: Task): number {
  return (Object.values(chunks).reduce((sum, chunk) => sum + chunkWork(chunk), 0) * countRows(rows)) / rowCount
}
