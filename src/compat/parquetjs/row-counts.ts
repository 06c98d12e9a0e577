import { checkInteger } from '../../base/arguments.js'

const MAX_ROWS = 2 ** 31 - 1

/** parquetjs only compares a size with a count, so programs give it fractions, `Infinity` and text from the environment. */
export function checkRows(name: string, size: unknown): number {
  const rows = typeof size === 'number' || typeof size === 'string' ? Math.ceil(Number(size)) : 0
  return checkInteger(name, rows > 0 ? Math.min(rows, MAX_ROWS) : size, 1)
}
