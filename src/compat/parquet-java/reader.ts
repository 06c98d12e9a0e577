import { InvalidArgumentError, type Limits, UnsupportedError } from '../../index.js'
import {
  checkChoice,
  checkInteger,
  DEFAULT_LIMITS,
  invalidArgument,
  OPTION_CHECKS,
  parseLocation,
  RowIterator,
} from '../../low-level/index.js'
import { Configuration } from './configuration.js'
import { type Condition, Filter } from './filter-api.js'
import type { Group } from './group.js'
import { Path, sourceOf } from './path.js'
import { READ_SCHEMA_KEY } from './projection.js'
import { type ReadRequest, recordsOf } from './records.js'
import { s3OptionsOf } from './s3a.js'

/**
 * Holds the key under which a {@link Configuration} takes a projection, as text such as
 * `message trip { required int64 trip_id; }`. Only those columns are read, and groups have their fields in that order.
 *
 * Each field must be in the file, with the same repetition and physical type. Annotations, lengths and ids in the text
 * are passed over, and `getType()` has the file's.
 */
export const ReadSupport = Object.freeze({ PARQUET_READ_SCHEMA: READ_SCHEMA_KEY })

/** Asks for records as `Group`s, which is the only form there is. */
export class GroupReadSupport {}

const KEYS = {
  statistics: 'parquet.filter.stats.enabled',
  dictionaries: 'parquet.filter.dictionary.enabled',
  bloomFilters: 'parquet.filter.bloom.enabled',
  pageIndex: 'parquet.filter.columnindex.enabled',
  records: 'parquet.filter.record-level.enabled',
  checksums: 'parquet.page.verify-checksum.enabled',
}

/** Offsets are capped at 2^53, since Java code passes `Long.MAX_VALUE` for the rest of a file. */
function offsetOf(name: string, offset: bigint | number, least: number): number {
  const isNumeric = typeof offset === 'bigint' || typeof offset === 'number'
  return checkInteger(name, isNumeric ? Math.min(Number(offset), Number.MAX_SAFE_INTEGER) : offset, least)
}

function limitsIn(conf: Configuration): Partial<Limits> {
  const limits: Record<string, number> = {}
  for (const name of Object.keys(DEFAULT_LIMITS)) {
    const text = conf.get(`marquet.limits.${name}`)
    if (text !== null) limits[name] = Number(text)
  }
  OPTION_CHECKS.limits('marquet.limits', limits)
  return limits
}

/**
 * Sets up a {@link ParquetReader}. Its switches win over the configuration's keys, in whichever order they are given.
 */
export class ParquetReaderBuilder {
  readonly #path: Path
  readonly #start: (request: ReadRequest) => ParquetReader
  readonly #overrides: [key: string, value: string][] = []
  #conf = new Configuration()
  #condition: Condition | undefined
  #range: ReadRequest['range']

  /** @internal */
  constructor(support: GroupReadSupport, path: Path, start: (request: ReadRequest) => ParquetReader) {
    if (!(support instanceof GroupReadSupport)) throw invalidArgument('the read support', 'a GroupReadSupport', support)
    if (!(path instanceof Path)) throw new InvalidArgumentError('the path must be a Path, such as new Path(text) gives')
    this.#path = path
    this.#start = start
  }

  /** Gives the reader its {@link Configuration}. Unlike Java's, it resets no switch. */
  withConf(conf: Configuration): this {
    if (!(conf instanceof Configuration)) throw invalidArgument('the configuration', 'a Configuration', conf)
    this.#conf = conf
    return this
  }

  /** Keeps only the records that pass. The filter may name a column that the projection leaves out. */
  withFilter(filter: Filter): this {
    this.#condition = Filter.conditionOf(filter)
    return this
  }

  /** Keeps, in each file, the row groups whose midpoint is at or after `start` and before `end`. */
  withFileRange(start: bigint | number, end: bigint | number): this {
    const first = offsetOf('the start of a file range', start, 0)
    this.#range = [first, offsetOf('the end of the file range', end, first)]
    return this
  }

  /** Sets a key for this reader alone. */
  set(key: string, value: string): this {
    this.#overrides.push([key, value])
    return this
  }

  /** Skips row groups by their statistics. It is on by default, and its key is `parquet.filter.stats.enabled`. */
  useStatsFilter(isOn = true): this {
    return this.#switch('statistics', isOn)
  }

  /**
   * Skips row groups by their dictionaries. It is on by default, and its key is `parquet.filter.dictionary.enabled`.
   */
  useDictionaryFilter(isOn = true): this {
    return this.#switch('dictionaries', isOn)
  }

  /** Skips row groups by their Bloom filters. It is on by default, and its key is `parquet.filter.bloom.enabled`. */
  useBloomFilter(isOn = true): this {
    return this.#switch('bloomFilters', isOn)
  }

  /** Skips pages by the page index. It is on by default, and its key is `parquet.filter.columnindex.enabled`. */
  useColumnIndexFilter(isOn = true): this {
    return this.#switch('pageIndex', isOn)
  }

  /**
   * A filter always applies to each record, so `build` refuses one with an `UnsupportedError` where this is off. Its
   * key is `parquet.filter.record-level.enabled`.
   */
  useRecordFilter(isOn = true): this {
    return this.#switch('records', isOn)
  }

  /**
   * Verifies the checksums of pages. Unlike Java's, it is on by default. Its key is
   * `parquet.page.verify-checksum.enabled`.
   */
  usePageChecksumVerification(isOn = true): this {
    return this.#switch('checksums', isOn)
  }

  /**
   * Makes the reader. It touches no file, so a missing file or a filter that does not fit shows at the first `read`.
   * Later changes to the configuration do not reach the reader.
   */
  build(): ParquetReader {
    const conf = new Configuration(this.#conf)
    for (const [key, value] of this.#overrides) conf.set(key, value)
    const isOn = (name: keyof typeof KEYS): boolean => conf.getBoolean(KEYS[name], true)
    if (this.#condition && !isOn('records')) {
      throw new UnsupportedError(`a filter always applies to each record: leave useRecordFilter and ${KEYS.records} on`)
    }
    const source = sourceOf(this.#path)
    return this.#start({
      source,
      s3: source.startsWith('s3://') ? s3OptionsOf(conf, parseLocation(source).bucket) : undefined,
      readSchema: conf.get(READ_SCHEMA_KEY),
      condition: this.#condition,
      range: this.#range,
      pushdown: {
        statistics: isOn('statistics'),
        dictionaries: isOn('dictionaries'),
        bloomFilters: isOn('bloomFilters'),
        pageIndex: isOn('pageIndex'),
      },
      verifyChecksums: isOn('checksums'),
      limits: limitsIn(conf),
    })
  }

  #switch(name: keyof typeof KEYS, isOn: boolean): this {
    return this.set(KEYS[name], String(checkChoice('a switch', isOn, [true, false])))
  }
}

/** Reads the records of a file or a folder, in order. */
export class ParquetReader {
  /** Aborted with what every later `read` rejects with, so that a failure never passes for the end. */
  readonly #ending = new AbortController()
  readonly #records: RowIterator<Group>
  #hasEnded = false

  private constructor(request: ReadRequest) {
    this.#records = new RowIterator(recordsOf(request, this.#ending.signal))
  }

  /** Starts a reader of a file, folder or glob. */
  static builder(support: GroupReadSupport, path: Path): ParquetReaderBuilder {
    return new ParquetReaderBuilder(support, path, request => new ParquetReader(request))
  }

  /** The next record, or null after the last. After an error, or after `close`, every call rejects. */
  read(): Promise<Group | null> {
    return this.#records.next().then(this.#deliver, this.#fail)
  }

  /** Stops any reading ahead. It need not be awaited. Records that have been read stay valid. */
  async close(): Promise<void> {
    this.#end(new InvalidArgumentError('the reader is closed'))
    await this.#records.return()
  }

  /** The records that are left. The reader is closed when the loop ends. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Group, void, void> {
    try {
      for (let group = await this.read(); group; group = await this.read()) yield group
    } finally {
      await this.close()
    }
  }

  readonly #deliver = ({ value }: IteratorResult<Group, undefined>): Group | null => {
    if (this.#hasEnded) throw this.#ending.signal.reason
    return value ?? null
  }

  readonly #fail = (error: unknown): never => {
    this.#end(error)
    throw this.#ending.signal.reason
  }

  #end(reason: unknown): void {
    this.#hasEnded = true
    this.#ending.abort(reason)
  }
}
