import { decodeOne, type InvalidText } from '../vector/text.js'

/** Up to this length, a loop is quicker than a call to the decoder. */
const SHORT_TEXT = 32
/** Reused arguments for `String.fromCharCode`, one array for each length. */
const CODES = Array.from({ length: SHORT_TEXT + 1 }, (_, length) => new Array<number>(length).fill(0))

export function textAt(bytes: Uint8Array, start: number, end: number, invalid: InvalidText): string {
  if (end - start <= SHORT_TEXT) {
    const codes = CODES[end - start]
    let allBits = 0
    for (let i = 0; i < codes.length; i++) {
      codes[i] = bytes[start + i]
      allBits |= codes[i]
    }
    if (allBits < 0x80) return String.fromCharCode.apply(null, codes)
  }
  return decodeOne(bytes.subarray(start, end), invalid)
}

/** Surrogates stand for code points above all others. */
const rankOf = (unit: number): number => (unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit)

/** The order of an object's fields, which is that of their names' UTF-8. */
export function compareNames(a: string, b: string): number {
  for (let i = 0; i < a.length && i < b.length; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return rankOf(a.charCodeAt(i)) - rankOf(b.charCodeAt(i))
  }
  return a.length - b.length
}
