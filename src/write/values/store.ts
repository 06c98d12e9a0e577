import type { Exact } from '../../expr/exact-text.js'
import { misfit } from './misfit.js'

/** Checks a value that is not null, and puts it at a byte offset in a vector's layout. */
export type Store = (view: DataView, at: number, value: unknown) => void

const TWO_TO_32 = 2 ** 32

/** Stores a safe integer as 64 bits, without making a `BigInt`. */
export function storeWord(view: DataView, at: number, value: number): void {
  view.setInt32(at, value | 0, true)
  view.setInt32(at + 4, Math.floor(value / TWO_TO_32), true)
}

/** No column has more digits, and a larger power would only take time. */
const MAX_SHIFT = 20_000

/** The number times 10^`scale`, or undefined where that is no integer. */
export function scaled({ digits, exponent }: Exact, scale: number): bigint | undefined {
  const shift = Math.min(exponent + scale, MAX_SHIFT)
  if (shift >= 0) return digits * 10n ** BigInt(shift)
  const divisor = 10n ** BigInt(-shift)
  return digits % divisor === 0n ? digits / divisor : undefined
}

const utf8 = new TextEncoder()
/** Text longer than this goes through `TextEncoder`, which is then worth the cost of the call. */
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
