// What the compiler can tell about a column's storage from the type of its values. Nothing here exists at run time.

import type { Timestamp } from '../time/timestamp.js'
import type { NumericArray } from './vector.js'

declare const storedAs: unique symbol
declare const retyped: unique symbol

/** The typed array that holds each type of column. */
interface Arrays {
  int8: Int8Array
  int16: Int16Array
  int32: Int32Array
  int64: BigInt64Array
  uint8: Uint8Array
  uint16: Uint16Array
  uint32: Uint32Array
  uint64: BigUint64Array
  float16: Float32Array
  float32: Float32Array
  float64: Float64Array
  decimal: BigInt64Array
  date: Int32Array
  time32: Int32Array
  time64: BigInt64Array
}

/**
 * A value in a row's type, with the type of column that stores it, as in `fare: Stored<number, 'float64'>`. It is an ordinary
 * `Value`, and any `Value` can be assigned to it. It gives the column's {@link sum} and {@link Column.values} their exact types.
 * `marquet schema --format typescript` writes these for you.
 *
 * `As` is `'int8'` to `'int64'`, `'uint8'` to `'uint64'`, `'float16'` to `'float64'`, `'decimal'`, `'date'`, `'time32'` for a TIME
 * in milliseconds, or `'time64'` for any other.
 */
export type Stored<Value, As extends keyof Arrays> = Value & StoredAs<As>

/** The open string lets values of different columns be assigned to each other. */
interface StoredAs<As> {
  /** Carries the column's type for the compiler. Nothing is there at run time. */
  readonly [storedAs]?: As | (string & {})
}

/**
 * Marks rows whose types do not show how their columns are stored: a `number` in them may be a 64-bit integer or a decimal. Rows
 * have it when they come from SQL, or when the {@link ValueOptions} may change `int64`, `decimal`, `date` or `time`. Their sums and
 * {@link Column.values} have wide types, except where a column is declared as {@link Stored}.
 */
export type Retyped = {
  /** Carries the mark for the compiler. Nothing is there at run time. */
  readonly [retyped]?: true
}

/** Options under which a `number` is never a 64-bit integer or a decimal, and a `bigint` is never a decimal or a time. */
export interface KeepsTypes {
  /** The choices that leave numbers in their default types. */
  readonly values?: {
    readonly int64?: 'bigint'
    readonly decimal?: 'string'
    readonly date?: 'string' | 'date'
    readonly time?: 'string'
  }
}

type IfRetyped<Row, Then, Otherwise = never> = [keyof Row & typeof retyped] extends [never] ? Otherwise : Then

/** To intersect with a row that is made from `Row`, so that it keeps the mark. */
export type MarkOf<Row> = IfRetyped<Row, Retyped, unknown>

/** The types of column that can give a value. Text is stored as `uint8` is. */
type StorageOf<Value, Row> = typeof storedAs extends keyof Value
  ? Extract<Value[typeof storedAs], keyof Arrays>
  : Value extends number
    ? IfRetyped<Row, keyof Arrays, `${'int' | 'uint'}${8 | 16 | 32}` | `float${32 | 64}`>
    : Value extends bigint
      ? 'int64' | 'uint64' | IfRetyped<Row, 'decimal' | 'time32'>
      : Value extends string
        ? 'uint8' | 'decimal' | 'date' | IfRetyped<Row, 'uint64'>
        : Value extends boolean | Uint8Array
          ? 'uint8'
          : Value extends Timestamp
            ? 'int64'
            : Value extends Date
              ? 'int64' | 'date'
              : keyof Arrays

type Storage<Value, Row> = Value extends null | undefined ? never : StorageOf<Value, Row>

type SumOfStored<As> = As extends `float${number}`
  ? number
  : As extends 'decimal'
    ? string
    : As extends `${'int' | 'uint'}${number}`
      ? bigint
      : never

/** The sum of some values of a column of `Row`. Text has none, so a string that has one is a decimal. */
export type SumOf<Value, Row> = SumOfStored<
  Exclude<Storage<Value, Row>, [Value] extends [string | null | undefined] ? 'uint8' : never>
>

/** The compiler cannot call `reduce` on a union of typed arrays, unless they all share a signature. */
interface Reducible<Element> {
  /** As a typed array's own. */
  reduce(callback: (total: Element, element: Element, index: number) => Element): Element
  /** As a typed array's own. */
  reduce(callback: (total: Element, element: Element, index: number) => Element, initial: Element): Element
  /** As a typed array's own. */
  reduce<Total>(callback: (total: Total, element: Element, index: number) => Total, initial: Total): Total
}

type IsUnion<Each, All = Each> = Each extends unknown ? ([All] extends [Each] ? false : true) : never

type Usable<Some extends NumericArray> = [Some] extends [never]
  ? NumericArray
  : NumericArray extends Some
    ? NumericArray
    : true extends IsUnion<Some>
      ? Some & Reducible<Some[number]>
      : Some

/** The typed array of a column of `Row` that has such values. Inferring keeps a batch covariant in its row. */
export type ValuesOf<Value, Row> = [Value, Row] extends [infer V, infer R]
  ? Usable<Arrays[Storage<V, R>]> extends infer Values extends NumericArray
    ? Values
    : never
  : never
