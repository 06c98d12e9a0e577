import type { Field } from '../schema/field.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { ValueOptions } from '../vector/value-options.js'
import type { ParquetFile } from './plan/parquet-file.js'

/** Also the most descriptors that opening or planning holds. */
export const FILES_AT_ONCE = 16

/** One of a table's files, which need not have been opened. */
export interface DataFile {
  /** For each column that has one value in the whole file, that value's key as text, or null. */
  readonly constants: ReadonlyMap<string, string | null>
  size(signal: AbortSignal | undefined): Promise<number>
  open(signal: AbortSignal | undefined): Promise<ParquetFile>
}

/** What a scan reads from. */
export interface Table {
  readonly fields: readonly Field[]
  readonly files: readonly DataFile[]
  /** The column that gives each row's position in its file. */
  readonly rowNumberColumn?: string
  readonly values: ValueOptions
  readonly caseSensitive: boolean
  readonly verifyChecksums: boolean
  /** Whether a file is checked only before its first row, rather than before any. */
  readonly checksLazily: boolean
  /** The schema of some of the fields, which may be pruned. */
  schemaOf(fields: readonly Field[]): FileSchema
  /** Throws if a file stores one of these pruned fields in another way than the table does. */
  check(dataFile: DataFile, file: ParquetFile, touched: readonly Field[]): void
}
