import {
  aBoolean,
  anAbortSignal,
  integerFrom,
  invalidArgument,
  type OptionCheck,
  oneOf,
  optionsOf,
} from '../base/arguments.js'
import { BUCKET_CHECKS, REMOTE_CHECKS, type RemoteOptions } from '../io/remote/options.js'
import type { Scan } from '../scan/scan.js'
import { FileSchema } from '../schema/file-schema.js'
import type { SchemaElement } from '../schema/schema-element.js'
import { CODECS, type Codec } from './compress/compressor.js'
import type { KnownSource } from './encode/context.js'

/** A key of the options that no user can give. */
export const DIALECT: unique symbol = Symbol('dialect')

/** How to write another library's kind of file. Its schema keeps its shape, so a bare REPEATED field does not become a list. */
export interface Dialect {
  /** The version of data pages. Without a dialect it is 1, which every reader but the oldest parquetjs can decompress. */
  readonly pageVersion: 1 | 2
  /** Has the last word on the footer's schema. */
  annotate(elements: SchemaElement[]): SchemaElement[]
}

const ENCODINGS = ['auto', 'smallest', 'dictionary', 'plain', 'rle', 'delta', 'byte-stream-split'] as const

/** How a column's values are encoded. See {@link WriteOptions.encoding} for `auto` and `smallest`. */
export type Encoding = (typeof ENCODINGS)[number]

/** A key of the options that no user can give. */
export const COPY: unique symbol = Symbol('copy')

/** A key of the options that no user can give. */
export const WORK: unique symbol = Symbol('work')

/** What became of a categorical column. */
export interface WrittenCategories {
  /** Undefined unless every page refers to one list, of which each row group's dictionary is the start. */
  readonly count: number | undefined
  /** Whether the dictionary has the order that the source declared, and no value that it did not. */
  readonly isAsDeclared: boolean
}

/** What is known of a file that is a copy of others. */
export interface Copy {
  /** Where the rows come from. */
  readonly scan?: Scan<unknown, unknown>
  /** Whether they are written as that gives them, and so are in its order. */
  readonly isVerbatim?: boolean
  /** Given where many files share it. */
  readonly known?: KnownSource
  /** Corrects key-value metadata that describes the rows, once they are written. Columns are top-level ones. */
  amend?(metadata: Map<string, string>, categoriesOf: (column: string) => WrittenCategories | undefined): void
}

/** How one column is written. */
export interface ColumnOptions {
  /** Overrides the file's `encoding` for this column. */
  readonly encoding?: Encoding
  /**
   * Adds a Bloom filter, with which a reader can skip row groups when it looks for one value. `true` allows one false
   * positive in 100, and a number gives another rate. BOOLEAN and FLOAT16 columns cannot have one.
   */
  readonly bloomFilter?: boolean | number
  /**
   * `false` keeps the column's values out of the footer and the page index, so that no filter can skip by them.
   *
   * Otherwise the bounds of text and binary are cut to 64 bytes and marked as inexact. One that cannot be cut is left
   * out past 4,096 bytes. A chunk that holds NaN has no bounds, since some readers would skip its NaN rows.
   */
  readonly statistics?: boolean
}

/** How a file is written. A target in a bucket is reached with the same options as for `open`. */
export interface WriteOptions extends Omit<RemoteOptions, 'headers'> {
  /**
   * The file's columns and their types. A scan, a batch or an Arrow table brings its own. For rows, the default is
   * inferred from the first 10,000 or the first 32 MB, and a later row that does not fit is an error:
   *
   * | Value | Inferred column, which is always optional |
   * | --- | --- |
   * | A number; a `bigint` | DOUBLE; INT64 |
   * | A `Date` or `Timestamp` | A timestamp |
   * | An object; a `Map`; an array | A struct; a map; a list |
   * | A `Uint8Array` | Binary |
   * | Another typed array | A list of its own type, such as FLOAT for a `Float32Array` |
   * | Only nulls | The null type |
   *
   * Field ids are kept, unless two are the same. Legacy lists and maps are written in the standard layout. A logical
   * type from a later version of the format is copied byte for byte, unless its group is pruned or merged with another
   * shape.
   */
  readonly schema?: FileSchema
  /** How pages are compressed. The default is `snappy`. `zstd` gives smaller files, and takes longer. */
  readonly codec?: Codec
  /**
   * A higher level is slower and gives a smaller file. zstd takes 1 to 22 (3 by default), gzip 0 to 9 (6) and Brotli 0
   * to 11 (5).
   */
  readonly compressionLevel?: number
  /**
   * `auto`, the default, keeps to encodings that every reader takes. It uses a dictionary for as long as that pays and
   * stays within twice `pageBytes`, and then PLAIN.
   *
   * `smallest` also tries deltas, and byte-stream split for floats, on the first page of each row group. Spark refuses
   * byte-stream split, and fastparquet refuses deltas of text and misreads those of integers.
   */
  readonly encoding?: 'auto' | 'smallest'
  /** Options for single columns, by path. Those of a struct, list or map apply to all its leaves. */
  readonly columns?: Readonly<Record<string, ColumnOptions>>
  /** The footer's key-value metadata. Where the writer makes an `ARROW:schema`, that replaces one that you give. */
  readonly metadata?: Readonly<Record<string, string>>
  /** The most rows in a row group: 1,048,576 by default. */
  readonly rowGroupRows?: number
  /**
   * A row group also ends at about this size: 128 MB by default. It counts dictionaries and pages before compression,
   * and so bounds the writer's memory.
   */
  readonly rowGroupBytes?: number
  /** The most rows in a page: 20,000 by default. */
  readonly pageRows?: number
  /**
   * A page also ends when its values take about this much before encoding: 1 MB by default. A string or binary value of
   * over 4 MB gets a page of its own.
   */
  readonly pageBytes?: number
  /**
   * The unit of the UTC timestamps that INT96 columns become. A value that the unit cannot hold exactly is an error.
   *
   * By default a scan's INT96 columns are read once beforehand, so that no value is rounded or refused. Each gets
   * `micros` if that holds all its values, and otherwise `nanos`, which reaches only from 1677 to 2262. A column that
   * fits neither stays INT96. So do those of rows and batches, which cannot be read twice.
   */
  readonly int96Unit?: 'millis' | 'micros' | 'nanos'
  /**
   * The most threads to compress on, the calling one included. The default is the `threads` of the scan that is being
   * written, or else one for each core, up to 8. The file has the same bytes for any number.
   *
   * Pages are encoded on the calling thread, and compressed on the workers that scans use, when those are free. If a
   * worker dies with some of its pages, the write fails with a `WorkerError`.
   */
  readonly threads?: number
  /** `false` makes a file that is already at the path an error. */
  readonly overwrite?: boolean
  /** Aborts the write, which then leaves no file. */
  readonly signal?: AbortSignal
  /** @internal */
  readonly [DIALECT]?: Dialect
  /** @internal */
  readonly [COPY]?: Copy
  /** @internal The compression that the files of one write have had so far, which together may repay workers. */
  readonly [WORK]?: { ms: number }
}

/**
 * How {@link write} divides rows among the files of a folder, on a disk or in a bucket. Any of these options makes the
 * target a folder, as a slash at its end does.
 *
 * Files get unique names, which sort in the order of a partition's rows. A source without rows gives no partition, or
 * without `partitionBy` one file that holds the schema.
 */
export interface FolderOptions {
  /**
   * The top-level columns whose values name Hive's `key=value` folders, from the outside in. The files do not store
   * them, so at least one other column must remain. Each footer records the keys' types under `marquet.partitions`, and
   * `open` gives them back as the last columns.
   *
   * A key may be text, a boolean, a number, a decimal, a date, a time, a timestamp or a UUID.
   *
   * | Value | Folder |
   * | --- | --- |
   * | `New York`, `é` | `k=New York`, `k=é` |
   * | `a/b=c`, `50%`, `..` | `k=a%2Fb%3Dc`, `k=50%25`, `k=.%2E` |
   * | The text `007`, `1e3` or `NULL` | `k=%3007`, `k=%31e3`, `k=%4EULL`, so that Spark and DuckDB read text |
   * | A timestamp | `k=2024-01-31T12%3A00%3A00.000Z` |
   * | Null | `k=__HIVE_DEFAULT_PARTITION__` |
   *
   * These are errors, since they would not be read back as they were:
   *
   * - The empty string, the text `__HIVE_DEFAULT_PARTITION__`, and -0. `nullif(city, '')` turns empty text into null.
   * - A folder's name of more than 255 bytes.
   * - Values that differ only in case or in Unicode form, on a file system that takes them for one.
   * - A key whose name needs an escape, starts with `_` or a dot, or differs from another column's only in case.
   *
   * Rows may come in any order. Up to 32 partitions are written side by side (fewer if rows have over 64 columns), or
   * any number if the source is sorted by the keys. The rows of the others are sorted first, through a temporary file
   * if they take over 128 MB. A partition that comes back after its file was closed gets a second file. About 40 files
   * are open at most, and their row groups hold at most twice `rowGroupBytes` between them.
   */
  readonly partitionBy?: readonly string[]
  /**
   * A partition goes on in another file before this size is passed: 512 MB by default. Full files have at least about
   * seven eighths of it. It is exceeded only where one row or the footer nearly fills it.
   */
  readonly maxFileBytes?: number
  /**
   * What to do if the folder has files that are not hidden. `refuse`, the default, is an error. `append` adds to them.
   * `replace` deletes the Parquet files of each partition that is written, or without `partitionBy` all of them.
   *
   * New files must have the folder's keys, in the same order, and they take the schema of its first file. A column that
   * the source lacks is null. A value that does not fit is an error, and so is a scan's column of text where the folder
   * has integers or decimals. A new column is an error too, unless every old file is replaced and, where there are
   * partitions, the source has a schema. Where the old files do not record a key's type, text stays text, and so does a
   * key that is null throughout the source's first item.
   *
   * A folder that belongs to an Iceberg, Delta Lake or Hudi table is refused. So is one whose files are listed in
   * `_metadata` or `_spark_metadata`, since readers that go by that list would miss the new ones.
   *
   * If an old file cannot be deleted, the new ones stay, and the error names it.
   */
  readonly existing?: 'refuse' | 'append' | 'replace'
}

const recordOf =
  (check: OptionCheck): OptionCheck =>
  (name, record) => {
    const isPlain = Object.prototype.toString.call(record) === '[object Object]'
    if (!isPlain) throw invalidArgument(name, 'a plain object', record)
    for (const [key, value] of Object.entries(record as object)) check(`${name}[${JSON.stringify(key)}]`, value)
  }

export const aText: OptionCheck = (name, value) => {
  if (typeof value !== 'string' || /\p{Surrogate}/u.test(value)) throw invalidArgument(name, 'Unicode text', value)
}

const checkColumn: OptionCheck = optionsOf<ColumnOptions>({
  encoding: oneOf(...ENCODINGS),
  bloomFilter(name, value) {
    const isRate = typeof value === 'number' && value > 0 && value < 1
    if (typeof value !== 'boolean' && !isRate) throw invalidArgument(name, 'a boolean or a rate between 0 and 1', value)
  },
  statistics: aBoolean,
})

const WRITE_CHECKS: Record<keyof Omit<WriteOptions, symbol>, OptionCheck> = {
  schema(name, value) {
    if (!(value instanceof FileSchema)) throw invalidArgument(name, 'a FileSchema', value)
  },
  codec: oneOf(...CODECS),
  compressionLevel: integerFrom(0),
  encoding: oneOf('auto', 'smallest'),
  columns: recordOf(checkColumn),
  metadata: recordOf(aText),
  rowGroupRows: integerFrom(1),
  rowGroupBytes: integerFrom(1),
  pageRows: integerFrom(1),
  pageBytes: integerFrom(1),
  int96Unit: oneOf('millis', 'micros', 'nanos'),
  threads: integerFrom(1),
  overwrite: aBoolean,
  signal: anAbortSignal,
  ...BUCKET_CHECKS,
  fetch: REMOTE_CHECKS.fetch,
  http: REMOTE_CHECKS.http,
}

export const checkWriteOptions: OptionCheck = optionsOf(WRITE_CHECKS)

export const checkFolderOptions: OptionCheck = optionsOf<Omit<WriteOptions, symbol> & FolderOptions>({
  ...WRITE_CHECKS,
  partitionBy(name, value) {
    if (!Array.isArray(value) || value.some(key => typeof key !== 'string'))
      throw invalidArgument(name, "an array of columns' names", value)
  },
  maxFileBytes: (name, value) => value === Number.POSITIVE_INFINITY || integerFrom(1)(name, value),
  existing: oneOf('refuse', 'append', 'replace'),
})
