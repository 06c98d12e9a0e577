import type { Exact } from '../../expr/exact-text.js'

/** Checks a value that is not null, and puts it at a byte offset in a vector's layout. */
export type Store = (view: DataView, at: number, value: unknown) => void

const TWO_TO_32 = 2 ** 32

/** Of a safe integer, without a `BigInt`. */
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
