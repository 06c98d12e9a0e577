// What a file or a filter may claim. The defaults are above what real files need, and below what would harm a service.

import { checkInteger, invalidArgument, type OptionCheck, optionsOf } from './arguments.js'
import { type ErrorPlace, LimitExceededError } from './errors.js'

/** Each takes a whole number, or `Infinity` where it has no most. */
export interface Limits {
  /** The bytes of a footer or a page index: 100 MiB. */
  readonly footerBytes: number
  /** The levels that a schema, a variant, a geometry or parsed JSON nests: 256, and 1,000 at most. */
  readonly schemaDepth: number
  /** The columns and groups in a schema: 250,000. */
  readonly schemaWidth: number
  /** The bytes of a page, stored or decompressed: 1 GiB. */
  readonly pageBytes: number
  /** The values of one column in one row, nulls and empty lists among them, or in one variant or geometry: 10 million. */
  readonly rowValues: number
  /** The bytes that a file's values come to, for each of its own: 2.5 million. A tenth may be in memory at once. */
  readonly expansion: number
  /** The levels that a filter nests: 256, and 500 at most. */
  readonly filterDepth: number
  /** The bytes of an Iceberg metadata file, catalog reply, manifest list, manifest or delete file, stored or decompressed: 256 MiB. */
  readonly manifestBytes: number
  /** The bytes of one block of a manifest, decompressed: 64 MiB. */
  readonly avroBlockBytes: number
}

/** Those that apply while pages are decoded. */
export type PageLimits = Pick<Limits, 'pageBytes' | 'rowValues' | 'expansion'>

export const DEFAULT_LIMITS: Limits = Object.freeze({
  footerBytes: 100 << 20,
  schemaDepth: 256,
  schemaWidth: 250_000,
  pageBytes: 1 << 30,
  rowValues: 10_000_000,
  expansion: 2_500_000,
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

/** Says what the limit would have to be. `excess` is what was found, over what was allowed. */
export function expansionExceeded(
  finding: string,
  excess: number,
  limits: Pick<Limits, 'expansion'>,
  place?: ErrorPlace,
): LimitExceededError {
  const needed = Math.ceil(excess * limits.expansion)
  return limitExceeded(`${finding}, an expansion of at least ${needed}`, limits, 'expansion', place)
}

/** A smaller file is allowed as much as one of this size. */
const LEAST_FILE_BYTES = 1024

/** How many bytes a file of this size may stand for in all. */
export const mostBytesOf = (fileBytes: number, { expansion }: Pick<Limits, 'expansion'>): number =>
  expansion * Math.max(fileBytes, LEAST_FILE_BYTES)

/** How many of those may be in memory at once. */
export const mostMemoryOf = (fileBytes: number, limits: Pick<Limits, 'expansion'>): number =>
  mostBytesOf(fileBytes, limits) / 10
