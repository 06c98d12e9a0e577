// Puffin files of deletion vectors.

import { bigEndian, concat, crc32, littleEndian, utf8 } from '../writer/index.js'

const MAGIC = utf8('PFA1')
/** The field id of `_pos`. */
const ROW_POSITION_ID = 2_147_483_645

/** A `deletion-vector-v1` blob around a serialised bitmap. */
export function vectorBlob(bitmap: Uint8Array): Uint8Array {
  const body = concat([[0xd1, 0xd3, 0x39, 0x64], bitmap])
  return concat([bigEndian(body.length, 4), body, bigEndian(crc32(body), 4)])
}

export interface PuffinVector {
  readonly blob: Uint8Array
  readonly dataFile: string
  readonly cardinality: number
}

export function writePuffin(vectors: readonly PuffinVector[]): { bytes: Uint8Array; offsets: number[] } {
  const offsets = [MAGIC.length]
  const blobs = vectors.map(({ blob, dataFile, cardinality }, i) => {
    offsets.push(offsets[i] + blob.length)
    return {
      type: 'deletion-vector-v1',
      fields: [ROW_POSITION_ID],
      'snapshot-id': -1,
      'sequence-number': -1,
      offset: offsets[i],
      length: blob.length,
      properties: { 'referenced-data-file': dataFile, cardinality: String(cardinality) },
    }
  })
  const payload = utf8(JSON.stringify({ blobs }))
  const footer = [MAGIC, payload, littleEndian(payload.length, 4), littleEndian(0, 4), MAGIC]
  return { bytes: concat([MAGIC, ...vectors.map(({ blob }) => blob), ...footer]), offsets }
}
