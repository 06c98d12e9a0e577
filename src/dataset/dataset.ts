// `open`, and the dataset that it gives.

import { checkInteger, checkMethods, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import { HAS_FILES } from '../base/platform.js'
import type { FileMetadata } from '../format/metadata.js'
import { fileFinder, type Source } from '../io/open-source.js'
import type { FoundFile } from '../io/store.js'
import type { ScanOptions } from '../scan/options.js'
import { Scan } from '../scan/scan.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { KeepsTypes, Retyped } from '../vector/value-types.js'
import { coreKernels } from '../wasm/workspace.js'
import type { FileTable } from './combined-table.js'
import { openFileTable } from './file-table.js'
import { checkOpenOptions, type OpenOptions } from './options.js'

const SOURCES_AT_ONCE = 16

/**
 * One or more Parquet files that are read as one table. {@link open} makes it. It holds no file open, and needs no
 * closing. It keeps the footers and indexes of remote files between scans, while each scan reads those of local files
 * again.
 */
export class Dataset<Row = Record<string, unknown>> {
  /** The columns of the first file, or the merged ones, followed by those that no file stores, such as partition keys. */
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

  /**
   * Gives the footer of one file, by its position in `files`. It is as the file stores it, and is not checked against
   * the other files.
   */
  async metadata(file = 0): Promise<FileMetadata> {
    const { files } = this.#table
    if (checkInteger('the position of a file', file, 0) >= files.length) {
      throw new InvalidArgumentError(`there is no file ${file}: the dataset has ${files.length}`)
    }
    const { metadata } = await files[file].open(undefined)
    // A copy, since scans go on using the first file's.
    return { ...structuredClone({ ...metadata, schema: [] }), schema: [...metadata.schema] }
  }

  /** Starts a scan of all the rows and columns. Nothing is read until the scan runs. */
  scan(options: ScanOptions = {}): Scan<Row> {
    return Scan.of(this.#table, options)
  }
}

/**
 * Opens Parquet files as a {@link Dataset}: it finds the files, and reads the first one's footer.
 *
 * A source is a path, a folder, a glob, a URL (`file:`, `http:`, `https:`, `s3:`, `gs:`, `abfss:`, `az:` or `hf:`), a
 * `Uint8Array`, an `ArrayBuffer`, a `Blob` or a {@link ByteSource}. Rows come in the order of the sources, and a
 * folder's files in the code-unit order of their paths. A path that exists is never taken for a glob.
 *
 * Folders and globs pass over names that start with `_` or `.`, and over Hadoop's `_$folder$` markers. They also pass
 * over files that are named as something else, such as `README.md`, `manifest` or `rows.csv.gz`, unless those start as
 * Parquet does. Any other file is data.
 *
 * A folder is refused if it is, holds or lies inside an Iceberg, Delta Lake or Hudi table, even through a symbolic
 * link. A table is known by `metadata/*.metadata.json`, `metadata/version-hint.text`, `_delta_log` or `.hoodie`. To
 * read a table's files as they are, with dead files and delete files, name them or use a glob that starts inside the
 * table, such as `trips/data/*.parquet`. A glob that starts above a table and matches any of its files is refused.
 *
 * A file that changes after its footer was read gives a {@link SourceError}. A local file is known by its inode, size
 * and modification time, so a change that preserves all three goes unnoticed.
 *
 * @typeParam Row - The type of the rows, as `marquet schema --format typescript` writes it. It is not checked against
 * the files.
 */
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
