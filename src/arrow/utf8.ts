// Arrow's readers trust that Utf8 is valid, so it is checked here, without making strings.

import { viewOf } from '../base/bytes.js'
import { decodeOne, type InvalidText } from '../vector/text.js'
import { type BytesVector, checkVectorBytes } from '../vector/vector.js'

const encoder = new TextEncoder()

/** By the table of well-formed byte sequences in the Unicode standard. */
export function isUtf8(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; ) {
    const lead = bytes[at++]
    if (lead < 0x80) continue
    const next = at + (lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3)
    if (lead < 0xc2 || lead > 0xf4 || next > end) return false
    // These bounds keep out overlong forms, surrogates, and what lies past U+10FFFF.
    const lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80
    const highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf
    if (bytes[at] < lowest || bytes[at] > highest) return false
    while (++at < next) if ((bytes[at] & 0xc0) !== 0x80) return false
  }
  return true
}

/** Throws as reading a row would, unless invalid bytes are to be replaced. */
export const repair = (bytes: Uint8Array, invalid: InvalidText): Uint8Array => encoder.encode(decodeOne(bytes, invalid))

function isAscii(bytes: Uint8Array): boolean {
  const view = viewOf(bytes)
  let bits = 0
  let at = 0
  for (const last = bytes.length - 4; at <= last; at += 4) bits |= view.getInt32(at, true)
  while (at < bytes.length) bits |= bytes[at++]
  return (bits & 0x80808080) === 0
}

function repairAll(vector: BytesVector, invalid: InvalidText): BytesVector {
  const offsets = new Int32Array(vector.length + 1)
  const entries = Array.from({ length: vector.length }, (_, i) => {
    const entry = repair(vector.values.subarray(vector.offsets[i], vector.offsets[i + 1]), invalid)
    offsets[i + 1] = checkVectorBytes(offsets[i] + entry.length)
    return entry
  })
  const values = new Uint8Array(offsets[vector.length])
  for (let i = 0; i < entries.length; i++) values.set(entries[i], offsets[i])
  return { ...vector, offsets, values }
}

/** Entry by entry, since two halves of a character are valid only together. */
export function validText(vector: BytesVector, invalid: InvalidText): BytesVector {
  const { values, offsets, length } = vector
  if (isAscii(values)) return vector
  for (let i = 0; i < length; i++) if (!isUtf8(values, offsets[i], offsets[i + 1])) return repairAll(vector, invalid)
  return vector
}
