import { CorruptFileError, locate } from '../../base/errors.js'
import { DEFAULT_LIMITS, type Limits } from '../../base/limits.js'
import { type ChunkLocation, locateChunk } from '../../format/chunk-location.js'
import type { Precedent } from '../../format/compact-reader.js'
import { type Footer, type ReadRange, readFooter } from '../../format/footer.js'
import type { ColumnChunk, FileMetadata } from '../../format/metadata.js'
import { type Quirks, quirksOf } from '../../format/quirks.js'
import { type ByteSource, readExactly } from '../../io/byte-source.js'
import { FileSchema } from '../../schema/file-schema.js'
import { formatPath } from '../../schema/path.js'
import { type StoredColumn, type StoredField, storedFields } from '../../schema/stored-field.js'

const PARSED_BYTES_PER_BYTE = 16

const trees = new WeakMap<FileMetadata['schema'], Pick<ParquetFile, 'schema' | 'fields'>>()

/** Built once for all the files that share a list. */
function treesOf(elements: FileMetadata['schema']): Pick<ParquetFile, 'schema' | 'fields'> {
  const known = trees.get(elements)
  if (known) return known
  const schema = FileSchema.fromFooter(elements)
  const built = { schema, fields: storedFields(schema) }
  trees.set(elements, built)
  return built
}

/** How the files of one table are opened. */
export interface Opening {
  readonly limits: Limits
  /** Files that are opened with one share their schema, where it is the same. */
  readonly precedent?: Precedent
}

/** A file whose footer has been read. */
export class ParquetFile {
  readonly name: string
  readonly source: ByteSource
  readonly metadata: FileMetadata
  readonly schema: FileSchema
  readonly fields: readonly StoredField[]
  readonly quirks: Quirks
  readonly limits: Limits
  /** Where the footer starts. */
  readonly dataEnd: number
  /** What it took to read the footer. */
  readonly footerBytesRead: number

  private constructor(
    name: string,
    source: ByteSource,
    { metadata, start }: Footer,
    footerBytesRead: number,
    limits: Limits,
  ) {
    this.limits = limits
    this.name = name
    this.source = source
    this.metadata = metadata
    const { schema, fields } = treesOf(metadata.schema)
    this.schema = schema
    this.fields = fields
    this.quirks = quirksOf(metadata)
    this.dataEnd = start
    this.footerBytesRead = footerBytesRead
  }

  static async open(
    source: ByteSource,
    signal: AbortSignal | undefined,
    { limits, precedent }: Opening = { limits: DEFAULT_LIMITS },
  ): Promise<ParquetFile> {
    const name = source.name ?? '<source>'
    let bytesRead = 0
    const read: ReadRange = (offset, length) => {
      bytesRead += length
      return readExactly(source, offset, length, signal)
    }
    try {
      const footer = await readFooter(source.size, read, precedent)
      return new ParquetFile(name, source, footer, bytesRead, limits)
    } catch (error) {
      throw locate(error, { file: name })
    }
  }

  /** Roughly the memory that it takes. */
  get heldBytes(): number {
    const { size, fetchedFrom = size } = this.source
    return PARSED_BYTES_PER_BYTE * (size - this.dataEnd) + size - fetchedFrom
  }

  /** Whether each read costs a round trip. */
  get isRemote(): boolean {
    return Boolean(this.source.fetchedFrom)
  }

  rowCount(rowGroup: number): number {
    const { numRows } = this.metadata.rowGroups[rowGroup]
    if (Number.isSafeInteger(numRows) && numRows >= 0) return numRows
    throw new CorruptFileError(`the footer gives it ${numRows} rows`, { file: this.name, rowGroup })
  }

  locate(rowGroup: number, column: StoredColumn): ChunkLocation {
    try {
      return locateChunk(this.chunkOf(rowGroup, column), column, this.dataEnd, this.quirks)
    } catch (error) {
      throw locate(error, { file: this.name, column: formatPath(column.path), rowGroup })
    }
  }

  /** Chunks should be in the schema's order, but parquet-java goes by their paths, and so some writers' are not. */
  chunkOf(rowGroup: number, { index, path }: StoredColumn): ColumnChunk {
    const { columns } = this.metadata.rowGroups[rowGroup]
    if (columns.length !== this.schema.leaves.length) {
      const reason = `the row group has ${columns.length} chunks for ${this.schema.leaves.length} columns`
      throw new CorruptFileError(reason, { file: this.name, rowGroup })
    }
    const hasPath = ({ metaData }: ColumnChunk): boolean =>
      metaData?.pathInSchema?.length === path.length && metaData.pathInSchema.every((name, i) => name === path[i])
    return hasPath(columns[index]) ? columns[index] : (columns.find(hasPath) ?? columns[index])
  }
}
