// A deletion vector, as Iceberg and Delta Lake store it.

import { viewOf } from '../base/bytes.js'
import type { Limits } from '../base/limits.js'
import { crc32 } from '../wasm/crc32.js'
import { damagedVector, parseRoaring64 } from './roaring.js'

const MAGIC = 0xd1d33964
/** The size of the length, of the magic and of the checksum. */
const WORD_BYTES = 4

/** A deletion vector is a length, magic bytes, a 64-bit Roaring bitmap and a CRC-32. Only the bitmap is little-endian. */
export async function parseDeletionVector(blob: Uint8Array, limits: Limits): Promise<Float64Array> {
  const view = viewOf(blob)
  if (blob.length < 3 * WORD_BYTES) throw damagedVector(`it has only ${blob.length} bytes`)
  if (view.getUint32(WORD_BYTES) !== MAGIC) throw damagedVector('it lacks the magic bytes')
  const body = blob.subarray(WORD_BYTES, -WORD_BYTES)
  const length = view.getUint32(0)
  if (length !== body.length) throw damagedVector(`it claims ${length} bytes, but has ${body.length}`)
  if ((await crc32(body)) !== view.getUint32(WORD_BYTES + length)) throw damagedVector('it does not match its checksum')
  return parseRoaring64(body.subarray(WORD_BYTES), limits)
}
