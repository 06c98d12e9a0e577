import { misfit } from './misfit.js'

const utf8 = new TextEncoder()
/** Above this, the engine's encoder repays the cost of calling it. */
const SHORT_TEXT = 48
const HALF_A_PAIR = /\p{Surrogate}/u

/** Writes UTF-8 at `start`, where there must be three bytes for each of the text's units. Gives its length. */
export function encodeText(text: string, bytes: Uint8Array, start: number): number {
  const { length } = text
  if (length <= SHORT_TEXT) {
    let allBits = 0
    for (let i = 0; i < length; i++) {
      const code = text.charCodeAt(i)
      bytes[start + i] = code
      allBits |= code
    }
    if (allBits < 0x80) return length
  }
  const { written } = utf8.encodeInto(text, bytes.subarray(start, start + 3 * length))
  if (written > length && HALF_A_PAIR.test(text)) throw misfit(text, 'Unicode text: it has half of a surrogate pair')
  return written
}
