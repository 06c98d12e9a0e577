// Sets of a batch's rows. They are an eighth of the smallest vector, so plain loops serve.

import { bitmapBytes, type Nulls, noNulls } from '../vector/vector.js'

export type Bitmap = Uint8Array

const BITS_SET = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll('0', '').length)

/** The rows that are not null. */
export const validRows = ({ validity, length }: Nulls): Bitmap =>
  validity ?? new Uint8Array(bitmapBytes(length)).fill(0xff)

export function both(a: Bitmap, b: Bitmap): Bitmap {
  const rows = new Uint8Array(a.length)
  for (let i = 0; i < rows.length; i++) rows[i] = a[i] & b[i]
  return rows
}

export function either(a: Bitmap, b: Bitmap): Bitmap {
  const rows = new Uint8Array(a.length)
  for (let i = 0; i < rows.length; i++) rows[i] = a[i] | b[i]
  return rows
}

export function without(a: Bitmap, b: Bitmap): Bitmap {
  const rows = new Uint8Array(a.length)
  for (let i = 0; i < rows.length; i++) rows[i] = a[i] & ~b[i]
  return rows
}

/** Null in all but these rows. It takes the bitmap over, and clears the bits past its end. */
export function nullsOutside(rows: Bitmap, length: number): Nulls {
  if (length % 8 > 0) rows[length >> 3] &= (1 << (length % 8)) - 1
  let nullCount = length
  for (let i = 0; i < bitmapBytes(length); i++) nullCount -= BITS_SET[rows[i]]
  return nullCount === 0 ? noNulls(length) : { length, nullCount, validity: rows }
}

/** Null where any of them is. */
export function nullsOfAny(all: readonly Nulls[]): Nulls {
  const [{ length }] = all
  const some = all.filter(({ validity }) => validity)
  if (some.length === 0) return noNulls(length)
  if (some.length === 1) return { length, nullCount: some[0].nullCount, validity: some[0].validity }
  return nullsOutside(some.map(validRows).reduce(both), length)
}
