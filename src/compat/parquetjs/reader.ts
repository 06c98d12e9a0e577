import { InvalidArgumentError, type Limits, type OpenOptions, type Path, type Scan, type Source } from '../../index.js'
import {
  checkChoice,
  invalidArgument,
  OPTION_CHECKS,
  openFiles,
  type ParquetFile,
  PlainTable,
  RowIterator,
} from '../../low-level/index.js'
import type { ParquetRecord } from './definition.js'
import { Int64 } from './int64.js'
import { type Reading, rowShapeOf, SHAPES, type Shapes } from './read-values.js'
import { loadBson } from './runtime.js'
import { type ClientParameters, s3Source } from './s3-source.js'
import { ParquetSchema } from './schema.js'
import { definitionOf, plainSchema } from './stored-types.js'
import { thriftMetadata } from './thrift-metadata.js'
import type { FileMetaData } from './thrift-types.js'

type Chunks = AsyncGenerator<ParquetRecord[], void, void>

/**
 * A position among a file's rows. Cursors are independent of each other. A row has these values:
 *
 * | Column | Value |
 * | --- | --- |
 * | BOOLEAN | A boolean |
 * | Integers up to 32 bits, TIME_MILLIS, FLOAT, DOUBLE | A number |
 * | 64-bit integers, TIME_MICROS, and times and timestamps in nanoseconds | A `bigint` |
 * | DECIMAL in an integer | The nearest number |
 * | DECIMAL in bytes | A `Buffer`, unscaled and big-endian |
 * | UTF8, ENUM | A string |
 * | JSON, BSON | The parsed value |
 * | Other bytes, UUID, FLOAT16 | A `Buffer` |
 * | DATE | A `Date` at UTC midnight |
 * | TIMESTAMP_MILLIS, TIMESTAMP_MICROS, INT96 | A `Date`, rounded down to the millisecond |
 * | INTERVAL | `{ months, days, milliseconds }` |
 * | A repeated field | An array, or `null` if it is empty |
 * | LIST, MAP | The groups as they are stored: `{ list: [{ element }] }`, `{ key_value: [{ key, value }] }` or an older layout |
 *
 * Checksums are verified, and dates from old versions of Spark are moved to today's calendar. The RLE integers that
 * parquetjs writes are read up to a `typeLength` of 32 bits.
 */
export class ParquetCursor<Row = ParquetRecord> {
  readonly #start: () => Chunks
  #chunks: Chunks
  #rows: ParquetRecord[] = []
  #index = 0
  /** The read in progress, which overlapping calls wait for. A failed one is kept, so that later calls fail too. */
  #refilling: Promise<unknown> | undefined

  /** @internal */
  constructor(start: () => Chunks) {
    this.#start = start
    this.#chunks = start()
  }

  /** The next row, or null after the last. */
  next(): Promise<Row | null> {
    if (this.#refilling) return this.#refilling.then(() => this.next())
    if (this.#index < this.#rows.length) return Promise.resolve(this.#rows[this.#index++] as Row)
    const first = this.#refill(this.#chunks)
    this.#refilling = first
    return first
  }

  /** Goes back to before the first row. */
  rewind(): void {
    // The old scan is abandoned, so an error in stopping it is of no use to anyone.
    this.#chunks.return().catch(() => {})
    this.#chunks = this.#start()
    this.#rows = []
    this.#refilling = undefined
  }

  async #refill(chunks: Chunks): Promise<Row | null> {
    const { value: rows = [] } = (await chunks.next()) as IteratorResult<ParquetRecord[], undefined>
    if (chunks === this.#chunks) {
      this.#rows = rows
      this.#index = 1
      this.#refilling = undefined
    }
    return (rows[0] as Row | undefined) ?? null
  }
}

/** What every `open…` of a reader takes. */
export interface BufferReaderOptions {
  /**
   * Whose rows to give. The default, `@dsnp/parquetjs`, has `null` for a null or an empty repeated field.
   * `parquetjs-lite` leaves the key out. `parquetjs` does too, and gives 64-bit integers as numbers, or an error past
   * 2^53.
   */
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
  readonly #reading: Reading
  readonly #rawStatistics: boolean
  #schema: ParquetSchema | undefined
  #metadata: FileMetaData | undefined
  #isClosed = false

  private constructor(file: ParquetFile, options: BufferReaderOptions) {
    const holdsIntegers = !options.treatInt96AsTimestamp && PARQUETJS.test(file.metadata.createdBy ?? '')
    this.#file = file
    this.#rawStatistics = Boolean(options.rawStatistics)
    this.#reading = {
      shapes: checkChoice('options.shapes', options.shapes ?? '@dsnp/parquetjs', SHAPES),
      invalidText: checkChoice('options.invalidText', options.invalidText ?? 'error', ['error', 'replace'] as const),
      int96: holdsIntegers ? 'integer' : 'timestamp',
    }
    this.#table = new PlainTable(file, plainSchema(file.schema))
  }

  /** Opens a local file. No descriptor is held, so deleting or changing the file while it is being read is an error. */
  static async openFile(path: string | Uint8Array | URL, options?: BufferReaderOptions): Promise<ParquetReader> {
    return ParquetReader.#open(ArrayBuffer.isView(path) ? new TextDecoder().decode(path) : path, options)
  }

  /** Opens the bytes of a whole file. */
  static async openBuffer(buffer: Uint8Array | ArrayBuffer, options?: BufferReaderOptions): Promise<ParquetReader> {
    if (typeof buffer !== 'object') throw invalidArgument('the buffer', "a file's bytes", buffer)
    return ParquetReader.#open(buffer, options)
  }

  /** Opens a file on a web server, and reads it by range requests. */
  static async openUrl(
    location: string | URL | { url: string | URL; headers?: OpenOptions['headers'] },
    options?: BufferReaderOptions,
  ): Promise<ParquetReader> {
    const isBare = typeof location === 'string' || location instanceof URL
    const { url, headers } = isBare ? { url: location, headers: undefined } : (location ?? {})
    const base = globalThis.location?.href
    // The value is not shown: it may hold a signature.
    if (!url || !URL.canParse(url, base) || !/^(https?|blob):$/.test(new URL(url, base).protocol)) {
      throw new InvalidArgumentError('openUrl takes an http: or https: URL, or an object with one as its url')
    }
    if (headers !== undefined) OPTION_CHECKS.headers('headers', headers)
    return ParquetReader.#open(new URL(url, base), options, headers)
  }

  /**
   * Opens a file through your client of the AWS SDK: an `S3Client` or `S3` of version 3, an `S3` of version 2, or
   * `{ S3Client: client, HeadObjectCommand, GetObjectCommand }`. In a bundle, avoid a bare `S3Client`, whose commands
   * are loaded from `@aws-sdk/client-s3` at run time.
   */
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
    headers?: OpenOptions['headers'],
  ): Promise<ParquetReader> {
    const limits = options?.limits ?? {}
    OPTION_CHECKS.limits('options.limits', limits)
    const { count, files } = await openFiles(source, { limits, headers })
    if (count > 1) {
      throw new InvalidArgumentError(`${source} names ${count} files, but a ParquetReader reads one`)
    }
    const { value: file } = await files.next()
    return new ParquetReader(file as ParquetFile, options ?? {})
  }

  /** The same as `getSchema()`. */
  get schema(): ParquetSchema {
    this.#schema ??= new ParquetSchema(definitionOf(this.#file.schema.root))
    return this.#schema
  }

  /**
   * The footer, or null once the reader is closed. It lacks the fields for encryption, size statistics and geospatial
   * statistics, and the bounds of a JSON column stay bytes. Its 64-bit fields are like
   * {@link ParquetReader.getRowCount}'s result.
   */
  get metadata(): FileMetaData | null {
    if (this.#isClosed) return null
    this.#metadata ??= thriftMetadata(this.#file, this.#rawStatistics)
    return this.#metadata
  }

  /**
   * Starts a cursor at the first row. Each column is a name, or an array of names as the schema has them, and with none
   * all are read. A group's name gives the whole group. An unknown column is an error that names the nearest.
   */
  getCursor<Row = ParquetRecord>(columns?: readonly Path[] | null): ParquetCursor<Row> {
    return new ParquetCursor(this.#runsOf(columns ?? []))
  }

  /** Every row, with all columns. */
  [Symbol.asyncIterator](): AsyncIterableIterator<ParquetRecord> {
    return new RowIterator(this.#runsOf([])())
  }

  /**
   * The number of rows that a cursor gives. The result has the reading methods of `node-int64`, such as `toNumber`, but
   * is not an instance of it.
   */
  getRowCount(): Int64 {
    const file = this.#file
    return new Int64(file.metadata.rowGroups.reduce((rows, _, position) => rows + file.rowCount(position), 0))
  }

  /**
   * The file's schema. What is absent is `undefined` rather than `null`, and a DECIMAL in an integer has the
   * `primitiveType` INT64.
   */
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

  /** Each call of the result starts the scan anew. */
  #runsOf(columns: readonly Path[]): () => Chunks {
    this.#checkOpen()
    const scan = this.#table.scan(columns)
    return () => this.#chunksOf(scan)
  }

  async *#chunksOf(scan: Scan): Chunks {
    this.#checkOpen()
    const bson = this.#table.reads(scan, 'BSON') ? await loadBson() : undefined
    for await (const chunk of this.#table.chunksOf(scan, rowShapeOf({ ...this.#reading, bson }))) {
      yield chunk
      this.#checkOpen()
    }
  }

  #checkOpen(): void {
    if (this.#isClosed) throw new InvalidArgumentError('the reader is closed', { file: this.#file.name })
  }
}
