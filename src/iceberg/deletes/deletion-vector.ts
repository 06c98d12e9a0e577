// Puffin's `deletion-vector-v1` blob. Its length and checksum are big-endian, unlike the bitmap between them.

import { viewOf } from '../../base/bytes.js'
import type { Limits } from '../../base/limits.js'
import type { RowRanges } from '../../base/row-ranges.js'
import { crc32 } from '../../wasm/crc32.js'
import { damagedVector, parseRoaring64 } from './roaring.js'

const MAGIC = 0xd1d33964
/** The length, the magic and the checksum each take this many. */
const WORD_BYTES = 4

/** The deleted rows. */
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
