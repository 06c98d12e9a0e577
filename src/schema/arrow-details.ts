// What Arrow's type for a field says beyond Parquet's, and the codes by which Arrow's Schema.fbs says it.

import type { DurationUnit } from './field.js'

/** By their codes. */
export const ARROW_TYPES = [
  'NONE',
  'Null',
  'Int',
  'FloatingPoint',
  'Binary',
  'Utf8',
  'Bool',
  'Decimal',
  'Date',
  'Time',
  'Timestamp',
  'Interval',
  'List',
  'Struct',
  'Union',
  'FixedSizeBinary',
  'FixedSizeList',
  'Map',
  'Duration',
  'LargeBinary',
  'LargeUtf8',
  'LargeList',
  'RunEndEncoded',
  'BinaryView',
  'Utf8View',
] as const

/** By their codes. */
export const ARROW_UNITS: readonly DurationUnit[] = ['SECONDS', 'MILLIS', 'MICROS', 'NANOS']

/** Plain data. Only `duration` changes what values mean; the rest is passed on to files and Arrow, where it holds true. */
export interface ArrowDetails {
  readonly duration?: DurationUnit
  /** The zone in which an instant is shown. */
  readonly zone?: string
  /** The length of every list. */
  readonly listSize?: number
  /** In place of the layout with 32-bit offsets. */
  readonly layout?: 'LargeUtf8' | 'Utf8View' | 'LargeBinary' | 'BinaryView' | 'LargeList'
  /** Of a categorical: the type of its indices, and whether the order of its categories has meaning. */
  readonly dictionary?: { readonly bits: number; readonly signed: boolean; readonly ordered: boolean }
  /** The field's own, which names an extension type, or lists the categories of a Polars enum. */
  readonly metadata?: readonly (readonly [key: string, value: string])[]
}
