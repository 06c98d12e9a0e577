// The positions of a file's deleted rows, as the runs that a scan leaves out.

import { viewOf } from '../base/bytes.js'
import type { Limits } from '../base/limits.js'
import { appendRun, type RowRanges } from '../base/row-ranges.js'
import { crc32 } from '../wasm/crc32.js'
import { damagedVector, parseRoaring64 } from './roaring.js'

const MAGIC = 0xd1d33964
/** The size of the length, of the magic and of the checksum. */
const WORD_BYTES = 4

/** Runs of rows from a list of positions, which may be unsorted and may repeat. */
export function rangesOf(positions: readonly number[]): RowRanges {
  const isSorted = positions.every((position, i) => i === 0 || positions[i - 1] <= position)
  const sorted = isSorted ? positions : Float64Array.from(positions).sort()
  const ranges: number[] = []
  for (let i = 0; i < sorted.length; i++) if (sorted[i] >= 0) appendRun(ranges, sorted[i], sorted[i] + 1)
  return ranges
}

/** A deletion vector is a length, magic bytes, a 64-bit Roaring bitmap and a CRC-32. Only the bitmap is little-endian. */
export async function parseDeletionVector(blob: Uint8Array, limits: Limits): Promise<RowRanges> {
  const view = viewOf(blob)
  if (blob.length < 3 * WORD_BYTES) throw damagedVector(`it has only ${blob.length} bytes`)
  if (view.getUint32(WORD_BYTES) !== MAGIC) throw damagedVector('it lacks the magic bytes')
  const body = blob.subarray(WORD_BYTES, -WORD_BYTES)
  const length = view.getUint32(0)
  if (length !== body.length) throw damagedVector(`it claims ${length} bytes, but has ${body.length}`)
  if ((await crc32(body)) !== view.getUint32(WORD_BYTES + length)) throw damagedVector('it does not match its checksum')
  return parseRoaring64(body.subarray(WORD_BYTES), limits)
}
