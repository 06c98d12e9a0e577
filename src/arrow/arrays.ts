// An Arrow array as plain buffers, between a vector and flechette's classes.

import type { Field as ArrowField, DataType as ArrowType } from '@uwdata/flechette'
import type { Nulls, NumericArray, Vector } from '../vector/vector.js'
import type { TextDictionary } from './dictionary.js'

export interface ArrowArray extends Nulls {
  readonly values?: NumericArray
  readonly offsets?: Int32Array
  readonly children?: readonly ArrowArray[]
  /** What `values` are indices into. It may still grow. */
  readonly dictionary?: TextDictionary
}

/** The dictionaries so far, by column. Arrays that are made with the same map share them. */
export type Dictionaries = Map<object, TextDictionary>

export type ToArray = (vector: Vector, dictionaries: Dictionaries) => ArrowArray

/** How one of our types is converted to Arrow's. */
export interface Mapping {
  readonly type: ArrowType
  readonly toArray: ToArray
  /** The name of an extension type that `type` stores. */
  readonly extension?: string
  readonly extensionMetadata?: string
}

export interface ArrowColumn {
  readonly field: ArrowField
  readonly toArray: ToArray
}

export const nullsOf = ({ length, nullCount, validity }: Nulls): Nulls => ({ length, nullCount, validity })
