// The options of `open`.

import {
  aBoolean,
  anAbortSignal,
  checkChoice,
  invalidArgument,
  isObject,
  type OptionCheck,
  oneOf,
  optionsOf,
} from '../base/arguments.js'
import { checkLimits, type Limits } from '../base/limits.js'
import type { KeyOptions } from '../crypto/key-options.js'
import { REMOTE_CHECKS, type RemoteOptions } from '../io/remote/options.js'
import { checkValueOptions, type ValueOptions } from '../vector/value-options.js'

export const GENERATED_TYPES = ['string', 'boolean', 'int32', 'int64', 'double', 'date', 'timestamp'] as const

export type GeneratedType = (typeof GENERATED_TYPES)[number]

export type DeclaredPartitions = Readonly<Record<string, GeneratedType>>

/** How {@link open} finds and reads files. */
export interface OpenOptions extends RemoteOptions {
  /** Which JavaScript type each kind of column becomes. */
  readonly values?: ValueOptions
  /**
   * Gives the dataset the columns of all its files, with null for what a file lacks, and widens types that differ. It
   * reads every footer when the dataset opens.
   */
  readonly mergeSchema?: boolean
  /**
   * How `key=value` folders become columns. `false` ignores them. An object declares the types of some keys, such as `{
   * year: 'int32' }`, with `string`, `boolean`, `int32`, `int64`, `double`, `date` or `timestamp`. A key above the
   * folder that all sources share counts only if it is declared.
   *
   * A key that is not declared has the type that the first file records, if Marquet wrote it and every value fits.
   * Otherwise it is an INT64 if all its values are integers (`007` is not one), a DATE if all are ISO dates, or else
   * text. A text key also compares with a number, a boolean, a date or a timestamp if all its values read as that:
   * `month=01` matches `month = 1`, and is still returned as `"01"`.
   *
   * Values are percent-decoded. A key is null for `__HIVE_DEFAULT_PARTITION__`, for a file in no folder of that key,
   * and, unless it is text, for DuckDB's `NULL`.
   *
   * If the files also store a column of a key's name, it keeps its type and place. The folders give its values if the
   * key is declared, or if every file has one that fits a text, integer, date or boolean column. Otherwise they are
   * ignored.
   */
  readonly partitions?: boolean | DeclaredPartitions
  /**
   * When each file's schema is checked against the dataset's. By default, all are checked before any row is returned.
   * `'lazy'` checks each file only before its own first row, so the first rows come sooner.
   *
   * Columns match by path. One that a scan uses must have the same physical type, logical type, repetition and fixed
   * length in each file, under groups of the same repetition. A converted type equals its logical equivalent. Files
   * that partition values rule out are not checked, nor are those after the one that fills an unfiltered limit.
   */
  readonly schemaCheck?: 'eager' | 'lazy'
  /**
   * Makes column names match only in their exact case. By default, a name that matches none exactly may match one
   * without case.
   */
  readonly caseSensitive?: boolean
  /** Adds a column of this name, with the path of each row's file. */
  readonly fileNameColumn?: string
  /** Adds a column of this name, with each row's position in its file, from 0. */
  readonly rowNumberColumn?: string
  /** Whether each page that has a checksum is checked against it. The default is true. */
  readonly verifyChecksums?: boolean
  /** The keys for encrypted files. */
  readonly keys?: KeyOptions
  /** How much a file or a filter may claim before it is refused. */
  readonly limits?: Partial<Limits>
  /** Stops the opening. It has no effect on scans, which take their own signal. */
  readonly signal?: AbortSignal
}

const aName: OptionCheck = (name, value) => {
  if (typeof value !== 'string' || value === '') throw invalidArgument(name, 'a name for the column', value)
}

export const checkPartitions: OptionCheck = (name, value) => {
  if (typeof value === 'boolean') return
  if (!isObject(value)) {
    throw invalidArgument(name, "false, or an object such as { year: 'int32' }", value)
  }
  for (const [key, type] of Object.entries(value)) checkChoice(`${name}.${key}`, type, GENERATED_TYPES)
}

export const checkOpenOptions: OptionCheck = optionsOf<OpenOptions>({
  values: checkValueOptions,
  mergeSchema: aBoolean,
  partitions: checkPartitions,
  schemaCheck: oneOf('eager', 'lazy'),
  caseSensitive: aBoolean,
  fileNameColumn: aName,
  rowNumberColumn: aName,
  verifyChecksums: aBoolean,
  // `openFileTable` checks these, once it has loaded decryption.
  keys() {},
  limits: checkLimits,
  signal: anAbortSignal,
  ...REMOTE_CHECKS,
})
