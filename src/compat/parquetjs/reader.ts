import { checkChoice, invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { checkLimits, type Limits, limitsOf } from '../../base/limits.js'
import { ParquetFile } from '../../file/parquet-file.js'
import { fileFinder, type Source } from '../../io/open-source.js'
import { REMOTE_CHECKS, type RemoteOptions } from '../../io/remote/options.js'
import type { Path } from '../../schema/path.js'
import { RowIterator } from '../../vector/row-iterator.js'
import { ParquetCursor } from './cursor.js'
import type { ParquetRecord } from './definition.js'
import { Int64 } from './int64.js'
import { PlainTable } from './plain-table.js'
import { SHAPES, type Shapes } from './read-values.js'
import { type ClientParameters, s3Source } from './s3-source.js'
import { ParquetSchema } from './schema.js'
import { definitionOf } from './stored-types.js'
import { thriftMetadata } from './thrift-metadata.js'
import type { FileMetaData } from './thrift-types.js'

/** What every `open…` of a reader takes. */
export interface BufferReaderOptions {
  /** Whose rows to give. The two older packages leave out nulls, and `parquetjs` gives 64-bit integers as numbers. */
  shapes?: Shapes
  /** `'replace'` reads bytes that are not UTF-8 as U+FFFD, which are otherwise an error. */
  invalidText?: 'error' | 'replace'
  /** Changes what a file may claim, as for Marquet's own `open`. */
  limits?: Partial<Limits>
  /** Reads INT96 as a `Date` even in a file that parquetjs wrote, where it is otherwise a number. */
  treatInt96AsTimestamp?: boolean
  /** Leaves the bounds in `metadata` as bytes. */
  rawStatistics?: boolean
  /** Has no effect: like those below, it tunes parquetjs's own reading. */
  default_dictionary_size?: number
  /** Has no effect. */
  maxLength?: number
  /** Has no effect. */
  maxSpan?: number
  /** Has no effect. */
  queueWait?: number
  /** Has no effect. */
  cache?: boolean
  /** Has no effect. */
  metadata?: unknown
}

/** The names under which the three packages sign their files. */
const PARQUETJS = /^(parquet\.js|@dsnp\/parquetjs)$/

/** Reads one file, a row at a time. */
export class ParquetReader {
  readonly #file: ParquetFile
  readonly #table: PlainTable
  readonly #rawStatistics: boolean
  #schema: ParquetSchema | undefined
  #metadata: FileMetaData | undefined
  #isClosed = false

  private constructor(file: ParquetFile, options: BufferReaderOptions) {
    const holdsIntegers = !options.treatInt96AsTimestamp && PARQUETJS.test(file.metadata.createdBy ?? '')
    this.#file = file
    this.#rawStatistics = Boolean(options.rawStatistics)
    this.#table = new PlainTable(file, {
      shapes: checkChoice('options.shapes', options.shapes ?? '@dsnp/parquetjs', SHAPES),
      invalidText: checkChoice('options.invalidText', options.invalidText ?? 'error', ['error', 'replace'] as const),
      int96: holdsIntegers ? 'integer' : 'timestamp',
    })
  }

  /** Reads the footer of a local file. No descriptor is held. */
  static async openFile(path: string | Uint8Array | URL, options?: BufferReaderOptions): Promise<ParquetReader> {
    return ParquetReader.#open(ArrayBuffer.isView(path) ? new TextDecoder().decode(path) : path, options)
  }

  /** Takes the bytes of a whole file. */
  static async openBuffer(buffer: Uint8Array | ArrayBuffer, options?: BufferReaderOptions): Promise<ParquetReader> {
    if (typeof buffer !== 'object') throw invalidArgument('the buffer', "a file's bytes", buffer)
    return ParquetReader.#open(buffer, options)
  }

  /** Reads by range requests. */
  static async openUrl(
    location: string | URL | { url: string | URL; headers?: RemoteOptions['headers'] },
    options?: BufferReaderOptions,
  ): Promise<ParquetReader> {
    const isBare = typeof location === 'string' || location instanceof URL
    const { url, headers } = isBare ? { url: location, headers: undefined } : (location ?? {})
    const base = globalThis.location?.href
    // The value is not shown: it may hold a signature.
    if (!url || !URL.canParse(url, base) || !/^(https?|blob):$/.test(new URL(url, base).protocol)) {
      throw new InvalidArgumentError('openUrl takes an http: or https: URL, or an object with one as its url')
    }
    if (headers !== undefined) REMOTE_CHECKS.headers('headers', headers)
    return ParquetReader.#open(new URL(url, base), options, { headers })
  }

  /** Takes a client of version 2 or 3 of the AWS SDK. */
  static async openS3<Parameters extends ClientParameters>(
    client: object,
    parameters: Parameters,
    options?: BufferReaderOptions,
  ): Promise<ParquetReader> {
    return ParquetReader.#open(await s3Source(client, parameters), options)
  }

  static async #open(
    source: Source,
    options?: BufferReaderOptions,
    remote: RemoteOptions = {},
  ): Promise<ParquetReader> {
    const limits = options?.limits ?? {}
    checkLimits('options.limits', limits)
    const files = await fileFinder(remote)(source)
    if (files.length > 1) {
      throw new InvalidArgumentError(`${source} names ${files.length} files, but a ParquetReader reads one`)
    }
    const file = await ParquetFile.open(await files[0].source(), undefined, { limits: limitsOf(limits) })
    return new ParquetReader(file, options ?? {})
  }

  /** The same as `getSchema()`. */
  get schema(): ParquetSchema {
    this.#schema ??= new ParquetSchema(definitionOf(this.#file.schema.root))
    return this.#schema
  }

  /** The footer, or null once the reader is closed. */
  get metadata(): FileMetaData | null {
    if (this.#isClosed) return null
    this.#metadata ??= thriftMetadata(this.#file, this.#rawStatistics)
    return this.#metadata
  }

  /** Each column is a name, or an array of names as the schema has them. With none, all are read. */
  getCursor<Row = ParquetRecord>(columns?: readonly Path[] | null): ParquetCursor<Row> {
    return new ParquetCursor(this.#runsOf(columns ?? []))
  }

  /** Every row, with all columns. */
  [Symbol.asyncIterator](): AsyncIterableIterator<ParquetRecord> {
    return new RowIterator(this.#runsOf([])())
  }

  /** How many rows a cursor gives. */
  getRowCount(): Int64 {
    const file = this.#file
    return new Int64(file.metadata.rowGroups.reduce((rows, _, position) => rows + file.rowCount(position), 0))
  }

  /** The file's schema. */
  getSchema(): ParquetSchema {
    return this.schema
  }

  /** The footer's key-value metadata. */
  getMetadata(): Record<string, string | null> {
    return Object.fromEntries((this.#file.metadata.keyValueMetadata ?? []).map(({ key, value = null }) => [key, value]))
  }

  /** Ends its cursors. No handle is held between reads, so nothing leaks without this. */
  async close(): Promise<void> {
    this.#isClosed = true
  }

  #runsOf(columns: readonly Path[]): () => AsyncGenerator<ParquetRecord[], void, void> {
    const checkOpen = (): void => {
      if (this.#isClosed) throw new InvalidArgumentError('the reader is closed', { file: this.#file.name })
    }
    checkOpen()
    const scan = this.#table.scan(columns)
    return () => this.#table.chunksOf(scan, checkOpen)
  }
}
