// UTF-8 to strings.

import { CorruptFileError, InvalidArgumentError, LimitExceededError } from '../base/errors.js'
import type { BytesVector } from './vector.js'

/** What to do about bytes that are not UTF-8: text columns must hold none, while binary ones may. */
export type InvalidText = 'replace' | 'corrupt' | 'not-text'

const strict = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
const lenient = new TextDecoder('utf-8', { ignoreBOM: true })

/** A slice keeps the string that it was cut from alive, so that is kept modest. */
const MAX_BULK_BYTES = 64 << 10

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80

export function decodeOne(bytes: Uint8Array, invalid: InvalidText): string {
  try {
    return (invalid === 'replace' ? lenient : strict).decode(bytes)
  } catch (cause) {
    if (!(cause instanceof TypeError)) {
      throw new LimitExceededError(`a value of ${bytes.length} bytes is too long for a JavaScript string`, { cause })
    }
    const shown = JSON.stringify(lenient.decode(bytes.subarray(0, 40)))
    const advice = "values: { invalidText: 'replace' } or --replace-invalid-text reads it with replacement characters"
    const Fault = invalid === 'corrupt' ? CorruptFileError : InvalidArgumentError
    throw new Fault(`the value ${shown} is not valid UTF-8; ${advice}`)
  }
}

/** Decodes entries with one call and slices them apart. False if that fails, or an entry splits a character. */
function decodeTogether(
  { offsets, values }: BytesVector,
  start: number,
  end: number,
  out: unknown[],
  at: number,
): boolean {
  const base = offsets[start]
  let text: string
  try {
    text = strict.decode(values.subarray(base, offsets[end]))
  } catch {
    return false
  }
  if (text.length === offsets[end] - base) {
    for (let i = start; i < end; i++) out[at++] = text.slice(offsets[i] - base, offsets[i + 1] - base)
    return true
  }
  for (let i = start, from = 0; i < end; i++) {
    let to = from
    if (offsets[i] < offsets[i + 1] && isContinuation(values[offsets[i]])) return false
    for (let position = offsets[i]; position < offsets[i + 1]; position++) {
      const byte = values[position]
      if (!isContinuation(byte)) to += byte >= 0xf0 ? 2 : 1
    }
    out[at++] = text.slice(from, to)
    from = to
  }
  return true
}

/** The entries from `start` to `end` as strings, with nulls as empty ones. */
export function decodeTexts(vector: BytesVector, start: number, end: number, invalid: InvalidText): unknown[] {
  const { offsets, values } = vector
  const out = new Array<unknown>(end - start)
  for (let from = start; from < end; ) {
    let to = from + 1
    while (to < end && offsets[to + 1] - offsets[from] <= MAX_BULK_BYTES) to++
    if (!decodeTogether(vector, from, to, out, from - start)) {
      for (let i = from; i < to; i++) out[i - start] = decodeOne(values.subarray(offsets[i], offsets[i + 1]), invalid)
    }
    from = to
  }
  return out
}
