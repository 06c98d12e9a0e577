import { aBoolean, anAbortSignal, optionsOf } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { FileMetadata } from '../format/metadata.js'
import { openSource, type Source } from '../io/open-source.js'
import { ParquetFile } from '../scan/parquet-file.js'
import { checkScanOptions, Scan, type ScanOptions } from '../scan/scan.js'
import type { Table } from '../scan/table.js'
import type { FileSchema } from '../schema/file-schema.js'
import { columnsOf } from '../schema/stored-field.js'
import { checkValueOptions, type ValueOptions } from '../vector/value-options.js'

export interface OpenOptions {
  /** Which JavaScript type each kind of column becomes. */
  readonly values?: ValueOptions
  /** Whether to check each page that has a checksum against it. True by default. */
  readonly verifyChecksums?: boolean
  /** Stops the opening. A scan takes its own. */
  readonly signal?: AbortSignal
}

const checkOpenOptions = optionsOf<OpenOptions>({
  values: checkValueOptions,
  verifyChecksums: aBoolean,
  signal: anAbortSignal,
})

/** An opened Parquet file. It holds no handle, and needs no closing. */
export class Dataset<Row = Record<string, unknown>> {
  readonly schema: FileSchema
  readonly #file: ParquetFile
  readonly #table: Table

  /** @internal */
  constructor(file: ParquetFile, { values = {}, verifyChecksums = true }: OpenOptions) {
    this.schema = file.schema
    this.#file = file
    this.#table = {
      schema: file.schema,
      fields: file.fields,
      values: { ...values },
      *plan({ fields: wanted, limit, batchSize, stats }) {
        stats.filesRead++
        stats.bytesRead += file.footerBytesRead
        const fields = wanted.length > 0 ? file.fields : []
        file.checkReadable(fields)
        const { name, dataEnd, quirks, source } = file
        for (let rowGroup = 0; rowGroup < file.metadata.rowGroups.length && limit > 0; rowGroup++) {
          const rowCount = file.rowCount(rowGroup)
          if (rowCount === 0) continue
          const chunks = Object.fromEntries(
            columnsOf(fields).map(column => [column.index, file.locate(rowGroup, column)]),
          )
          const rows = { start: 0, end: Math.min(limit, rowCount) }
          limit -= rows.end
          yield {
            source,
            task: {
              file: { name, dataEnd, quirks },
              rowGroup,
              rowCount,
              rows,
              fields,
              chunks,
              verifyChecksums,
              batchSize,
            },
          }
        }
      },
    }
  }

  /** A file's footer, as it is stored. */
  async metadata(file = 0): Promise<FileMetadata> {
    if (file !== 0) throw new InvalidArgumentError(`there is no file ${file}: the dataset has 1`)
    return this.#file.metadata
  }

  scan(options: ScanOptions = {}): Scan<Row> {
    checkScanOptions('options', options)
    return new Scan(this.#table, { ...options })
  }
}

/** Reads a Parquet file's footer. `Row` types the rows, and is not checked against the file. */
export async function open<Row = Record<string, unknown>>(
  source: Source,
  options: OpenOptions = {},
): Promise<Dataset<Row>> {
  checkOpenOptions('options', options)
  return new Dataset(await ParquetFile.open(await openSource(source), options.signal), options)
}
