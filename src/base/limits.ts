// What a file or a filter may claim. The defaults are above what real files need, and below what would harm a service.

import { checkInteger, invalidArgument, type OptionCheck, optionsOf } from './arguments.js'
import { type ErrorPlace, LimitExceededError } from './errors.js'

/**
 * Bounds on what a file may claim, so that a small file cannot take all of a service's memory. Going past one is a
 * {@link LimitExceededError} that names it, raised before the memory is set aside. Limits apply to each file, not to a whole
 * table. Each takes a whole number, or `Infinity` unless a maximum is given here.
 */
export interface Limits {
  /**
   * The size of a footer. The default is 100 MiB. A larger page index or Bloom filter is ignored. Each struct or string in one
   * of the footer's lists counts as at least 16 bytes, against this limit or the default, whichever is greater.
   */
  readonly footerBytes: number
  /** How deeply a schema, a variant, a geometry collection or parsed JSON may nest. The default is 256, and the maximum 1,000. */
  readonly schemaDepth: number
  /** The number of columns and groups in a schema. The default is 250,000. Each counts once more for every 16 levels above it. */
  readonly schemaWidth: number
  /** The size of a page, stored or decompressed. The default is 2 GiB, the most that the format allows. */
  readonly pageBytes: number
  /**
   * The number of values that one leaf column has in one row, counting nulls and empty lists. It also bounds the members of one
   * variant or parsed JSON value, and the vertices, rings and members of one geometry. The default is 125 million.
   */
  readonly rowValues: number
  /**
   * How many bytes of values a scan may decode from a file, for each byte of the file. The default is 32 million. A file counts
   * as at least 1,024 bytes, so by default the smallest may expand to 32 GB. The error says what the limit would have to be.
   *
   * Each file is judged from its footer, before any page is read. Only the columns that the scan touches count, in the row groups
   * that statistics leave, and only as many rows as an unfiltered `limit` or `tail` keeps. A value or a null counts as its
   * width. Text or binary counts as 4 bytes, plus its length if the footer's size statistics give that.
   */
  readonly expansion: number
  /**
   * The memory that decoding one row group may hold at once. The default is 4 GB, and each thread decodes one row group at a
   * time. Batches shrink to fit, so only a single row, a page or the groups of an aggregate can be too large.
   *
   * | What | May take |
   * | --- | --- |
   * | A row group's open pages and dictionaries, its batch and its groups | All of it |
   * | The merged groups of `groupBy` or `distinct()`, with the values that `countDistinct` holds (about 35 bytes each, plus text) and that `median` holds (20 bytes each) | All of it |
   * | One row as JavaScript values, by an estimate. Batches, text, Arrow and copies do not need those. | Half |
   * | One row as JSON or CSV. Strings, binary, lists and structs over 4 MB are written in pieces, and do not count. | Half |
   * | One row in a batch | A quarter |
   * | A page that is compressed more than a thousandfold | A quarter |
   *
   * Whatever the limit, WebAssembly has 4 GiB, and one column of one row can have 2 GiB. In Node, groups that become objects or
   * a partial must also fit in four fifths of `--max-old-space-size`, with all else on the heap.
   */
  readonly memoryBytes: number
  /** How deeply a filter or an expression may nest. The default is 256, and the maximum 500. */
  readonly filterDepth: number
  /**
   * The size, stored or decompressed, of an Iceberg metadata file, catalog reply, manifest list, manifest or delete file. It also
   * bounds a Delta table's deletion vectors, and its commits since the last checkpoint. The default is 256 MiB.
   */
  readonly manifestBytes: number
  /** The size of one block of an Iceberg manifest, decompressed. The default is 64 MiB. */
  readonly avroBlockBytes: number
}

/** Those that apply while pages are decoded. */
export type PageLimits = Pick<Limits, 'pageBytes' | 'rowValues' | 'memoryBytes'>

export const DEFAULT_LIMITS: Limits = Object.freeze({
  footerBytes: 100 << 20,
  schemaDepth: 256,
  schemaWidth: 250_000,
  pageBytes: 2 ** 31,
  rowValues: 125_000_000,
  expansion: 32_000_000,
  memoryBytes: 4e9,
  filterDepth: 256,
  manifestBytes: 256 << 20,
  avroBlockBytes: 64 << 20,
})

/** Whatever walks a schema or a filter recurses, and must not overflow the stack. */
export const MOST_LIMITS = { schemaDepth: 1000, filterDepth: 500 } as const

const mostOf = (name: string): number | undefined => (MOST_LIMITS as Record<string, number | undefined>)[name]

function checkOf(limit: string): OptionCheck {
  const most = mostOf(limit) ?? Number.POSITIVE_INFINITY
  return (name, value) => {
    if (value !== most && checkInteger(name, value, 1) > most) throw invalidArgument(name, `at most ${most}`, value)
  }
}

export const checkLimits: OptionCheck = optionsOf(
  Object.fromEntries(Object.keys(DEFAULT_LIMITS).map(limit => [limit, checkOf(limit)])),
)

/** Limits travel in tasks, and JSON has no infinity. */
export function limitsOf(given: Partial<Limits> = {}): Limits {
  const set = Object.entries(given).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, Math.min(value, Number.MAX_SAFE_INTEGER)]],
  )
  return { ...DEFAULT_LIMITS, ...Object.fromEntries(set) }
}

/** `finding` is a clause, such as "the footer takes 5 bytes". */
export function limitExceeded<Name extends keyof Limits>(
  finding: string,
  limits: Pick<Limits, Name>,
  name: Name,
  place?: ErrorPlace,
): LimitExceededError {
  return new LimitExceededError(`${finding}, more than limits.${name} allows (${limits[name]})`, place)
}

/** The most bytes of values in a batch, and so in a row. They are in memory up to four times, from page to output. */
export const mostBatchBytes = ({ memoryBytes }: Pick<Limits, 'memoryBytes'>): number => memoryBytes / 4

/** Going past `limits.memoryBytes`. Unlike other limits, fewer rows at a time may keep within it. */
export class MemoryLimitError extends LimitExceededError {}

/** `finding` is a clause, and `needed` what the limit would have to be. */
export function memoryExceeded(
  finding: string,
  needed: number,
  limits: Pick<Limits, 'memoryBytes'>,
  place?: ErrorPlace,
): MemoryLimitError {
  const { reason } = limitExceeded(`${finding}, and so needs ${Math.ceil(needed)} bytes`, limits, 'memoryBytes')
  return new MemoryLimitError(reason, place)
}

/** Throws if `bytes` of values are too many for one batch. `subject` is what takes them, such as "a row". */
export function checkBatchBytes(
  subject: string,
  bytes: number,
  limits: Pick<Limits, 'memoryBytes'>,
  place?: ErrorPlace,
): void {
  const excess = bytes / mostBatchBytes(limits)
  if (excess > 1)
    throw memoryExceeded(`${subject} takes ${Math.ceil(bytes)} bytes`, excess * limits.memoryBytes, limits, place)
}
