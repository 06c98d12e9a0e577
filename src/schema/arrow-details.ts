// What Arrow's type for a field says beyond Parquet's.
// It rides on schema elements, and so follows a column through pruning, merging and stored tasks.

import type { DurationUnit } from './field.js'

/** By their codes in Arrow's Schema.fbs. */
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
