// Java's numeric types, as arguments and as text.

import { invalidArgument } from '../../low-level/index.js'

export function checkInt(name: string, value: unknown): number {
  if (typeof value === 'number' && (value | 0) === value) return value
  throw invalidArgument(name, 'an int: a whole number from -2^31 to 2^31 - 1', value)
}

export function checkLong(name: string, value: unknown): bigint {
  if (Number.isSafeInteger(value)) return BigInt(value as number)
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return value
  throw invalidArgument(name, 'a long: a bigint from -2^63 to 2^63 - 1, or a whole number below 2^53', value)
}

/** The nearest of the shortest spellings that give the value back, where two digits count as no longer than one. */
function shortestExponential(value: number, isFloat: boolean): string {
  if (!isFloat) return value.toExponential().includes('.') ? value.toExponential() : value.toExponential(1)
  let digits = 1
  while (Math.fround(Number(value.toExponential(digits))) !== value) digits++
  return value.toExponential(digits)
}

/** As `Float.toString` and `Double.toString` are specified: `1.0`, `0.001`, `1.0E7`. */
export function floatingPointText(value: number, isFloat: boolean): string {
  if (!Number.isFinite(value)) return String(value)
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0'
  const text = shortestExponential(value, isFloat)
  const [mantissa, exponent] = text.split('e')
  if (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e7) return `${mantissa}E${Number(exponent)}`
  const shortest = Number(text)
  return Number.isInteger(shortest) ? `${shortest}.0` : String(shortest)
}
