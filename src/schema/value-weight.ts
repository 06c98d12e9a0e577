// What a value costs to write out, in bytes, as far as the schema tells.

import type { StoredColumn } from './stored-field.js'

/** Making a JavaScript value or a piece of text takes about as long as writing this many bytes. */
const BYTES_PER_LEVEL = 32
/** A value that is an object in JavaScript, or has to be formatted, takes about twice as long. */
const SLOW_BYTES = 32
/** The time that a decimal's digits take grows as their square. */
const BYTES_PER_SQUARED_DIGIT = 1 / 128

const isQuick = ({ logicalType, physicalType }: StoredColumn): boolean =>
  logicalType
    ? ['STRING', 'INTEGER', 'NULL'].includes(logicalType.type)
    : ['BOOLEAN', 'INT32', 'INT64', 'FLOAT', 'DOUBLE'].includes(physicalType)

/** The same for a null. It leaves out a byte array's length, which only the pages tell. */
export function weightOf(column: StoredColumn): number {
  const { path, width, logicalType } = column
  const digits = logicalType?.type === 'DECIMAL' ? logicalType.precision : 0
  const own = width + (isQuick(column) ? 0 : SLOW_BYTES) + Math.floor(digits ** 2 * BYTES_PER_SQUARED_DIGIT)
  return path.reduce((sum, name) => sum + BYTES_PER_LEVEL + name.length, own)
}
