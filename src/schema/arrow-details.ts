// What Arrow's type for a field says beyond Parquet's, and the codes by which Arrow's Schema.fbs says it.
// It rides on schema elements, and so follows a column through pruning, merging and stored tasks.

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
  /** Of text, binary or a list, in place of the layout with 32-bit offsets. */
  readonly layout?: 'large' | 'view'
  /** Of a decimal that is not 128 bits wide. */
  readonly decimalBits?: number
  /** Polars stores these integers as 16 plain bytes. */
  readonly int128?: 'signed' | 'unsigned'
  /** Of a categorical: the type of its indices, and whether the order of its categories has meaning. */
  readonly dictionary?: { readonly bits: number; readonly signed: boolean; readonly ordered: boolean }
  /** The field's own, which names an extension type, or lists the categories of a Polars enum. */
  readonly metadata?: readonly (readonly [key: string, value: string])[]
}

export const isExtensionKey = (key: string): boolean => key.startsWith('ARROW:extension:')

/** The details without the field's extension type, which is a claim about how the field is stored. */
export const withoutExtension = (details: ArrowDetails | undefined): ArrowDetails => ({
  ...details,
  metadata: details?.metadata?.filter(([key]) => !isExtensionKey(key)),
})

/** The details that two files' fields have in common. The result is `a` itself where they agree. */
export function commonDetails(a: ArrowDetails | undefined, b: ArrowDetails = {}): ArrowDetails | undefined {
  if (!a || a === b) return a
  const agree = (key: string): boolean =>
    JSON.stringify(a[key as keyof ArrowDetails]) === JSON.stringify(b[key as keyof ArrowDetails])
  if (Object.keys(a).every(agree)) return a
  // The width of the indices is the writer's to settle. An enum's order is in its metadata.
  const dictionary = a.dictionary && {
    ...a.dictionary,
    ordered: a.dictionary.ordered && b.dictionary?.ordered === true && agree('metadata'),
  }
  return { ...Object.fromEntries(Object.entries(a).filter(([key]) => agree(key))), dictionary }
}
