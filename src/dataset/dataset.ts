// `open`, and the dataset that it gives.

import { checkInteger, checkMethods, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import { HAS_FILES } from '../base/platform.js'
import type { FileMetadata } from '../format/metadata.js'
import { fileFinder, type Source } from '../io/open-source.js'
import type { FoundFile } from '../io/store.js'
import { Scan, type ScanOptions } from '../scan/scan.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { KeepsTypes, Retyped } from '../vector/value-types.js'
import { coreKernels } from '../wasm/workspace.js'
import type { FileTable } from './combined-table.js'
import { openFileTable } from './file-table.js'
import { checkOpenOptions, type OpenOptions } from './options.js'

const SOURCES_AT_ONCE = 16

/** One or more Parquet files, read as one table. It holds no handle, and needs no closing. */
export class Dataset<Row = Record<string, unknown>> {
  /** That of the first file, or the merged one, and then the columns that no file stores. */
  readonly schema: FileSchema
  /** The files' names, in the order in which they are read. */
  readonly files: readonly string[]
  readonly #table: FileTable

  static {
    checkMethods(Dataset, { metadata: 1, scan: 1 })
  }

  /** @internal */
  constructor(table: FileTable, files: readonly string[]) {
    this.schema = table.schemaOf(table.fields)
    this.files = Object.freeze(files)
    this.#table = table
  }

  /** The footer of the file at a position in `files`, as it is stored. It is not checked against the others. */
  async metadata(file = 0): Promise<FileMetadata> {
    const { files } = this.#table
    if (checkInteger('the position of a file', file, 0) >= files.length) {
      throw new InvalidArgumentError(`there is no file ${file}: the dataset has ${files.length}`)
    }
    const { metadata } = await files[file].open(undefined)
    // A copy, since scans go on using the first file's.
    return { ...structuredClone({ ...metadata, schema: [] }), schema: [...metadata.schema] }
  }

  /** A scan of all rows and columns. Nothing is read until it runs. */
  scan(options: ScanOptions = {}): Scan<Row> {
    return Scan.of(this.#table, options)
  }
}

/** Finds the files and reads the first one's footer. `Row` types the rows, and is not checked against the files. */
export function open<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options?: OpenOptions & KeepsTypes,
): Promise<Dataset<Row>>
/** The same, with `values` options that may change the types of numbers. */
export function open<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options?: OpenOptions,
): Promise<Dataset<Row & Retyped>>
export async function open<Row>(source: Source | readonly Source[], options: OpenOptions = {}): Promise<Dataset<Row>> {
  refuseSurplus('open', arguments, 2)
  checkOpenOptions('options', options)
  const sources: readonly Source[] = Array.isArray(source) ? source : [source]
  if (sources.length === 0) throw new InvalidArgumentError('the list of sources is empty')
  // A page's kernels come while the footer is read. If they fail to, the scan that needs them says so.
  if (!HAS_FILES) coreKernels().catch(() => {})
  const listed: FoundFile[][] = []
  for await (const files of mapAhead(sources, SOURCES_AT_ONCE, fileFinder(options))) {
    options.signal?.throwIfAborted()
    listed.push(files)
  }
  const found = listed.flat()
  return new Dataset(
    await openFileTable(found, options),
    found.map(({ name }) => name),
  )
}
