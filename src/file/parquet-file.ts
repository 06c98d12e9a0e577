import { orAborted, throwIfAborted } from '../base/abort.js'
import { CorruptFileError, DecryptionError, locate } from '../base/errors.js'
import { memoized, once } from '../base/lazy.js'
import { checkBatchBytes, DEFAULT_LIMITS, type Limits, limitExceeded } from '../base/limits.js'
import type { FileDecryptor, UnlockedChunk } from '../crypto/file-decryptor.js'
import type { KeyOptions } from '../crypto/key-options.js'
import type { KeyName } from '../crypto/keyring.js'
import type { Provenance } from '../expr/statistics.js'
import { type ChunkLocation, locateChunk } from '../format/chunk-location.js'
import type { Precedent } from '../format/compact-reader.js'
import {
  chunkAt,
  fileMetadata,
  type LazyMetadata,
  parseInFooter,
  readFooter,
  type StoredFooter,
  withAllChunks,
} from '../format/footer.js'
import type { ColumnChunk, FileMetadata, KeyValue } from '../format/metadata.js'
import { type Quirks, quirksOf } from '../format/quirks.js'
import { type ByteSource, FOOTER_KEY, readMetadata } from '../io/byte-source.js'
import { FileSchema } from '../schema/file-schema.js'
import { crsKeyOf } from '../schema/parquet-types.js'
import { formatPath } from '../schema/path.js'
import { checkSchemaLimits } from '../schema/schema-tree.js'
import { type StoredColumn, type StoredField, slotBytesOf, storedFields } from '../schema/stored-field.js'

/** How the files of one table are opened. */
export interface Opening {
  readonly limits: Limits
  readonly keys?: KeyOptions
  /** Files that are opened with one share their schema, where it is the same. */
  readonly precedent?: Precedent
  /** Whether the schema takes in what key-value metadata says of geometries and of Arrow's types. */
  readonly readsKeyValues?: boolean
}

interface OpenFooter {
  readonly metadata: LazyMetadata
  /** As they are stored. */
  readonly bytes: Uint8Array
  readonly start: number
  readonly bytesRead: number
  /** Present for an encrypted file. */
  readonly decryptor?: FileDecryptor
}

export const loadDecryption: () => Promise<typeof import('./decryption.js')> = /* @__PURE__ */ once(
  () => import('./decryption.js'),
)

async function openFooter(
  name: string,
  source: ByteSource,
  signal: AbortSignal | undefined,
  { limits, keys, precedent }: Opening,
): Promise<OpenFooter> {
  let bytesRead = 0
  function read(offset: number, length: number): Promise<Uint8Array> {
    bytesRead += length
    return readMetadata(source, offset, length, signal)
  }
  throwIfAborted(signal)
  const stored =
    source.cache?.get<StoredFooter>(FOOTER_KEY) ?? (await readFooter(source.size, read, limits, source.tail?.length))
  source.cache?.set(FOOTER_KEY, stored, stored.bytes.length)
  const { start, bytes } = stored
  const plain = stored.isEncrypted ? undefined : parseInFooter(fileMetadata, stored.bytes, limits, precedent).value
  if (plain && !plain.encryptionAlgorithm) {
    // Otherwise anyone could put a file of their own in an encrypted one's place.
    if (keys && !keys.allowPlaintext)
      throw new DecryptionError(
        'keys were given, but the file is not encrypted; allowPlaintext (--allow-plaintext) reads it',
      )
    return { metadata: plain, bytes, start, bytesRead }
  }
  const { openEncrypted } = await loadDecryption()
  const decrypted = await orAborted(openEncrypted(name, stored, plain, keys ?? {}, limits), signal)
  return { ...decrypted, bytes, start, bytesRead }
}

/** For a footer that shares its schema with no other. */
const PARSED_BYTES_PER_BYTE = 16
/** A smaller file may expand as far as one of this size. */
const LEAST_FILE_BYTES = 1024

type Trees = Pick<ParquetFile, 'schema' | 'fields'>

const trees = new WeakMap<FileMetadata['schema'] | FileSchema, Trees>()

/** Built once for all the files that share a list. */
function treesOf(elements: FileMetadata['schema'], limits: Limits): Trees {
  const known = trees.get(elements)
  if (known) return known
  checkSchemaLimits(elements, limits)
  const schema = FileSchema.fromFooter(elements)
  const built = { schema, fields: storedFields(schema) }
  trees.set(elements, built)
  return built
}

const loadArrowSchema = /* @__PURE__ */ once(() => import('../format/arrow-schema.js'))
const loadGeoParquet = /* @__PURE__ */ once(() => import('../geo/geoparquet.js'))

async function withArrowSchema(plain: Trees, { keyValueMetadata }: LazyMetadata): Promise<Trees> {
  const encoded = keyValueMetadata?.find(({ key }) => key === 'ARROW:schema')?.value
  if (!encoded) return plain
  const schema = (await loadArrowSchema()).withArrowDetails(plain.schema, encoded)
  if (schema === plain.schema) return plain
  const built = trees.get(schema) ?? { schema, fields: storedFields(schema) }
  trees.set(schema, built)
  return built
}

function hasGeoMetadata({ keyValueMetadata, schema }: LazyMetadata): boolean {
  if (keyValueMetadata?.some(({ key }) => key === 'geo')) return true
  return schema.some(({ logicalType }) => crsKeyOf(logicalType) !== undefined)
}

const sharedQuirks = /* @__PURE__ */ memoized(
  (_: FileSchema, createdBy?: string, keyValueMetadata?: readonly KeyValue[]) =>
    quirksOf({ createdBy, keyValueMetadata }),
)

function hasPath({ metaData, cryptoMetadata }: ColumnChunk, path: readonly string[]): boolean {
  const stored = (metaData ?? (cryptoMetadata as { pathInSchema?: readonly string[] } | undefined))?.pathInSchema
  return stored?.length === path.length && stored.every((name, i) => name === path[i])
}

const inPlaintext = (): number => 0

/** A file whose footer has been read. */
export class ParquetFile {
  readonly name: string
  readonly source: ByteSource
  readonly lazyMetadata: LazyMetadata
  readonly schema: FileSchema
  readonly fields: readonly StoredField[]
  readonly quirks: Quirks
  readonly limits: Limits
  /** Where the footer starts. */
  readonly dataEnd: number
  /** As it is stored. */
  readonly footer: Uint8Array
  /** What it took to read the footer. */
  readonly footerBytesRead: number
  /** 0 for a column in plaintext, 1 for one under the footer's key, and 2 for one with a key of its own. */
  readonly secrecyOf: (column: StoredColumn) => number
  readonly #decryptor: FileDecryptor | undefined
  /** By the chunk as it is stored. Present for an encrypted file. */
  readonly #unlocked: Map<ColumnChunk, UnlockedChunk> | undefined
  #metadata: FileMetadata | undefined
  /** By row group and leaf, the positions of the chunks that have been looked for. */
  readonly #positions: number[][] = []

  private constructor(name: string, source: ByteSource, footer: OpenFooter, { schema, fields }: Trees, limits: Limits) {
    this.name = name
    this.source = source
    this.lazyMetadata = footer.metadata
    this.schema = schema
    this.fields = fields
    this.quirks = sharedQuirks(schema, footer.metadata.createdBy, footer.metadata.keyValueMetadata)
    this.limits = limits
    this.dataEnd = footer.start
    this.footer = footer.bytes
    this.footerBytesRead = footer.bytesRead
    this.#decryptor = footer.decryptor
    this.#unlocked = footer.decryptor && new Map()
    this.secrecyOf = footer.decryptor ? column => this.#secrecyOf(column) : inPlaintext
  }

  static async open(
    source: ByteSource,
    signal: AbortSignal | undefined,
    opening: Opening = { limits: DEFAULT_LIMITS },
  ): Promise<ParquetFile> {
    const name = source.name ?? '<source>'
    try {
      const footer = await openFooter(name, source, signal, opening)
      const { metadata } = footer
      let built = treesOf(metadata.schema, opening.limits)
      if (opening.readsKeyValues) built = await withArrowSchema(built, metadata)
      if (opening.readsKeyValues && hasGeoMetadata(metadata))
        built = (await loadGeoParquet()).withGeoMetadata(built.schema, metadata)
      return new ParquetFile(name, source, footer, built, opening.limits)
    } catch (error) {
      throw locate(error, { file: name })
    }
  }

  /** The footer with every chunk parsed. */
  get metadata(): FileMetadata {
    try {
      this.#metadata ??= withAllChunks(this.lazyMetadata)
      return this.#metadata
    } catch (error) {
      throw locate(error, { file: this.name })
    }
  }

  /** Roughly the memory that it takes. */
  get heldBytes(): number {
    const { size, tail, fetchedFrom = size - (tail?.length ?? 0) } = this.source
    return PARSED_BYTES_PER_BYTE * (size - this.dataEnd) + size - fetchedFrom
  }

  /** Whether each read costs a round trip. */
  get isRemote(): boolean {
    return Boolean(this.source.fetchedFrom)
  }

  rowCount(rowGroup: number): number {
    const { numRows } = this.lazyMetadata.rowGroups[rowGroup]
    if (Number.isSafeInteger(numRows) && numRows >= 0) return numRows
    throw new CorruptFileError(`the footer gives it ${numRows} rows`, { file: this.name, rowGroup })
  }

  /** Undefined unless the field is a leaf that the file stores. */
  provenanceOf(field: StoredField): Provenance | undefined {
    const { lazyMetadata: metadata, quirks, schema } = this
    const orders = metadata.columnOrders?.length === schema.leaves.length ? metadata.columnOrders : undefined
    return field.column && { field, column: field.column, order: orders?.[field.column.index], quirks }
  }

  /**
   * Throws if the footer shows that up to `mostRows` rows of some row groups decode to too many bytes, in all or in a
   * row. Runs of equal values take no room, so a few bytes could otherwise claim hours of work.
   */
  checkExpansion(
    columns: readonly StoredColumn[],
    rowGroups: Iterable<number> = this.lazyMetadata.rowGroups.keys(),
    mostRows: number = Number.POSITIVE_INFINITY,
  ): void {
    const { name: file, source, limits } = this
    let [rows, bytes] = [0, 0]
    for (const rowGroup of rowGroups) {
      const count = this.rowCount(rowGroup)
      if (count === 0) continue
      let [slotBytes, textBytes] = [0, 0]
      for (const column of columns) {
        const { numValues = 0, sizeStatistics } = this.chunkOf(rowGroup, column).metaData ?? {}
        slotBytes += Math.max(count, numValues) * slotBytesOf(column)
        textBytes += Math.max(sizeStatistics?.unencodedByteArrayDataBytes ?? 0, 0)
      }
      // Text may stay in a dictionary, and take no memory of its own.
      checkBatchBytes('a row', slotBytes / count, limits, { file, rowGroup })
      rows += count
      // A row costs work even where no column of it is read.
      bytes += Math.max(slotBytes + textBytes, count)
    }
    if (mostRows < rows) bytes = Math.ceil((bytes * mostRows) / rows)
    const expansion = Math.ceil(bytes / Math.max(source.size, LEAST_FILE_BYTES))
    if (expansion <= limits.expansion) return
    const finding = `the values to read come to ${bytes} bytes, an expansion of ${expansion}`
    throw limitExceeded(finding, limits, 'expansion', { file })
  }

  /** Finds the keys of any of the columns that are encrypted, and decrypts their metadata. */
  async unlock(
    columns: readonly StoredColumn[],
    rowGroups: Iterable<number> = this.lazyMetadata.rowGroups.keys(),
  ): Promise<void> {
    if (!this.#decryptor || !this.#unlocked) return
    for (const rowGroup of rowGroups) {
      const { ordinal = rowGroup } = this.lazyMetadata.rowGroups[rowGroup]
      for (const column of this.rowCount(rowGroup) > 0 ? columns : []) {
        const position = this.#positionOf(rowGroup, column)
        const stored = this.chunkAt(rowGroup, position)
        if (this.#unlocked.has(stored)) continue
        try {
          if (!stored.cryptoMetadata) this.#decryptor.checkPlaintext(column.path)
          else this.#unlocked.set(stored, await this.#decryptor.unlock(stored, column.path, [ordinal, position]))
        } catch (error) {
          throw locate(error, { file: this.name, column: formatPath(column.path), rowGroup })
        }
      }
    }
  }

  /** Undefined unless the chunk is encrypted, and has been unlocked. */
  unlockedChunk(rowGroup: number, column: StoredColumn): UnlockedChunk | undefined {
    return this.#unlocked?.get(this.#storedChunk(rowGroup, column))
  }

  isLocked(rowGroup: number, column: StoredColumn): boolean {
    return Boolean(this.#storedChunk(rowGroup, column).cryptoMetadata) && !this.unlockedChunk(rowGroup, column)
  }

  #secrecyOf(column: StoredColumn): number {
    const rowGroup = this.lazyMetadata.rowGroups.findIndex(({ numRows }) => numRows > 0)
    const type = rowGroup < 0 ? undefined : this.#storedChunk(rowGroup, column).cryptoMetadata?.type
    return type === undefined ? 0 : type === 'ENCRYPTION_WITH_FOOTER_KEY' ? 1 : 2
  }

  /** For the tasks of this file, which hold no key. */
  get keyOf(): ((name: KeyName) => Promise<Uint8Array>) | undefined {
    const keyring = this.#decryptor?.keyring
    return keyring && (name => keyring.require(name))
  }

  locate(rowGroup: number, column: StoredColumn): ChunkLocation {
    try {
      const stored = this.#storedChunk(rowGroup, column)
      const unlocked = this.#unlocked?.get(stored)
      if (stored.cryptoMetadata && !unlocked)
        throw new DecryptionError('the column is encrypted, but the footer does not say with which algorithm')
      return locateChunk(unlocked?.chunk ?? stored, column, this.dataEnd, this.quirks)
    } catch (error) {
      throw locate(error, { file: this.name, column: formatPath(column.path), rowGroup })
    }
  }

  chunkOf(rowGroup: number, column: StoredColumn): ColumnChunk {
    const stored = this.#storedChunk(rowGroup, column)
    return this.#unlocked?.get(stored)?.chunk ?? stored
  }

  /** By its position in the row group, and as it is stored. */
  chunkAt(rowGroup: number, position: number): ColumnChunk {
    try {
      return chunkAt(this.lazyMetadata.rowGroups[rowGroup].columns, position)
    } catch (error) {
      throw locate(error, { file: this.name })
    }
  }

  /** Chunks that a long-lived file holds on to are copied by the garbage collector, which costs more than parsing them. */
  forgetChunks(): void {
    // An encrypted file's are known by their identity.
    if (!this.#unlocked) for (const { columns } of this.lazyMetadata.rowGroups) columns.forget()
  }

  /** All of a row group's, as they are stored. */
  chunksOf(rowGroup: number): ColumnChunk[] {
    const { length } = this.lazyMetadata.rowGroups[rowGroup].columns
    return Array.from({ length }, (_, position) => this.chunkAt(rowGroup, position))
  }

  #storedChunk(rowGroup: number, column: StoredColumn): ColumnChunk {
    return this.chunkAt(rowGroup, this.#positionOf(rowGroup, column))
  }

  #positionOf(rowGroup: number, column: StoredColumn): number {
    this.#positions[rowGroup] ??= []
    this.#positions[rowGroup][column.index] ??= this.#findChunk(rowGroup, column)
    return this.#positions[rowGroup][column.index]
  }

  /** Chunks should be in the schema's order, but parquet-java goes by their paths, and so some writers' are not. */
  #findChunk(rowGroup: number, { index, path }: StoredColumn): number {
    const { columns } = this.lazyMetadata.rowGroups[rowGroup]
    if (columns.length !== this.schema.leaves.length) {
      const reason = `the row group has ${columns.length} chunks for ${this.schema.leaves.length} columns`
      throw new CorruptFileError(reason, { file: this.name, rowGroup })
    }
    if (hasPath(this.chunkAt(rowGroup, index), path)) return index
    const found = this.chunksOf(rowGroup).findIndex(chunk => hasPath(chunk, path))
    return found < 0 ? index : found
  }
}
