// From parquetjs's options, and those in its schema, to the options of Marquet's writer.

import { InvalidArgumentError, UnsupportedError } from '../../index.js'
import { checkInteger, formatPath, invalidArgument } from '../../low-level/index.js'
import type { ColumnOptions, WriteOptions } from '../../write/index.js'
import type { ParquetCompression, ParquetField } from './definition.js'
import type { ParquetSchema } from './schema.js'

const MAX_ROWS = 2 ** 31 - 1

/** parquetjs only compares a size with a count, so programs give it fractions, `Infinity` and text from the environment. */
export function checkRows(name: string, size: unknown): number {
  const rows = typeof size === 'number' || typeof size === 'string' ? Math.ceil(Number(size)) : 0
  return checkInteger(name, rows > 0 ? Math.min(rows, MAX_ROWS) : size, 1)
}

/**
 * A column's Bloom filter. It follows the format, so other engines can use it. `@dsnp/parquetjs` hashes a number's text
 * instead, so its `check` wrongly answers false for numbers in it.
 */
export interface BloomFilterOptions {
  /** A name, or a path's names joined with commas. */
  column: string
  /** The share of absent values that pass the filter: 0.001 by default. */
  falsePositiveRate?: number
  /** Has no effect: each filter is sized for the values that it holds. */
  numFilterBytes?: number
  /** Has no effect. */
  numDistinct?: number
}

/** What a writer or a transformer takes. */
export interface WriterOptions {
  /** The most rows in a row group: 4,096 by default. A row group also ends at 128 MB of memory. */
  rowGroupSize?: number
  /**
   * The most rows in a page: 8,192 by default. The oldest package, `parquetjs`, reads a file only if this is at least
   * `rowGroupSize`.
   */
  pageSize?: number
  /** The columns that get a Bloom filter. */
  bloomFilters?: readonly BloomFilterOptions[]
  /**
   * For `openFile`, `'wx'` refuses to replace a file. For other flags, or for `mode`, `fd` or `start`, pass a stream of
   * your own to `openStream`.
   */
  flags?: string
  /**
   * Writes version 2 data pages, as it does by default. The oldest package cannot read compressed pages of version 1.
   */
  useDataPageV2?: boolean
  /** Has no effect: pages always have an index. */
  pageIndex?: boolean
  /** Has no effect. */
  encoding?: string
  /** Has no effect. */
  autoClose?: boolean
  /** Has no effect. */
  emitClose?: boolean
  /** Has no effect. */
  highWaterMark?: number
}

const DEFAULT_ROW_GROUP_ROWS = 4096
const DEFAULT_PAGE_ROWS = 8192
/** Pages end by rows alone, so that by default a chunk has one, which is all that the oldest package can read. */
const PAGE_BYTES = 128 << 20
const DEFAULT_FALSE_POSITIVE_RATE = 0.001

type Codec = NonNullable<WriteOptions['codec']>

const CODECS: Record<ParquetCompression, Codec> = {
  UNCOMPRESSED: 'none',
  SNAPPY: 'snappy',
  GZIP: 'gzip',
  BROTLI: 'brotli',
}

/** A file has one codec: that of the first column which asks for any. */
function codecOf(leaves: readonly ParquetField[]): Codec {
  return CODECS[leaves.find(({ compression }) => compression !== 'UNCOMPRESSED')?.compression ?? 'UNCOMPRESSED']
}

function bloomRates(schema: ParquetSchema, filters: WriterOptions['bloomFilters'] = []): Map<ParquetField, number> {
  if (!Array.isArray(filters)) throw invalidArgument('options.bloomFilters', 'an array', filters)
  return new Map(
    filters.map(({ column, falsePositiveRate = DEFAULT_FALSE_POSITIVE_RATE }: BloomFilterOptions) => {
      if (typeof column !== 'string') throw invalidArgument("a Bloom filter's column", 'a name', column)
      const field = schema.findField(column)
      if (field.isNested) throw new InvalidArgumentError('a group cannot have a Bloom filter', { column })
      return [field, falsePositiveRate]
    }),
  )
}

export function writeOptionsOf(schema: ParquetSchema, options: WriterOptions): WriteOptions {
  const leaves = schema.fieldList.filter(field => !field.isNested)
  const rates = bloomRates(schema, options.bloomFilters)
  const pathOf = (leaf: ParquetField): string =>
    formatPath(
      schema
        .findFieldBranch(leaf.path)
        .flatMap(({ name, repetitionType }) => (repetitionType === 'REPEATED' ? [name, 'element'] : name)),
    )
  const columnOf = (leaf: ParquetField): ColumnOptions => ({
    // PLAIN is all that every one of the three packages reads. Their RLE integers are no part of the format.
    encoding: leaf.encoding?.endsWith('DICTIONARY') && leaf.primitiveType !== 'BOOLEAN' ? 'dictionary' : 'plain',
    statistics: schema.findFieldBranch(leaf.path).every(({ statistics }) => statistics !== false),
    bloomFilter: rates.get(leaf),
  })
  return {
    codec: codecOf(leaves),
    columns: Object.fromEntries(leaves.map(leaf => [pathOf(leaf), columnOf(leaf)])),
    rowGroupRows: checkRows('options.rowGroupSize', options.rowGroupSize || DEFAULT_ROW_GROUP_ROWS),
    pageBytes: PAGE_BYTES,
    pageRows: checkRows('options.pageSize', options.pageSize || DEFAULT_PAGE_ROWS),
  }
}

/** parquetjs hands its options to `fs.createWriteStream`. Passing over these would put other bytes or rights on disk. */
export function mayOverwrite(options: WriterOptions): boolean {
  const { flags = 'w' } = options
  const refused = /^wx?\+?$/.test(flags)
    ? ['mode', 'fd', 'start', 'baseOffset'].find(name => (options as Record<string, unknown>)[name] !== undefined)
    : `flags: '${flags}'`
  if (refused) throw new UnsupportedError(`openFile does not take ${refused}; pass a stream of your own to openStream`)
  return !flags.includes('x')
}
