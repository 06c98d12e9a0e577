// What a value costs to write out, in bytes, as far as the schema tells.

import type { StoredColumn } from './stored-field.js'

/** Making a JavaScript value or a piece of text takes about as long as writing this many bytes. */
const BYTES_PER_LEVEL = 64
/** The time that a decimal's digits take grows as their square. */
const BYTES_PER_SQUARED_DIGIT = 1 / 128

/** The same for a null. It leaves out a byte array's length, which only the pages tell. */
export function weightOf({ path, width, logicalType }: StoredColumn): number {
  const digits = logicalType?.type === 'DECIMAL' ? logicalType.precision : 0
  const own = width + Math.floor(digits ** 2 * BYTES_PER_SQUARED_DIGIT)
  return path.reduce((sum, name) => sum + BYTES_PER_LEVEL + name.length, own)
}
