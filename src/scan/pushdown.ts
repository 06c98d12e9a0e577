import { aBoolean, integerFrom, type OptionCheck, optionsOf } from '../base/arguments.js'
import type { Test } from '../expr/expression.js'
import type { DataType } from '../schema/field.js'

/**
 * Which shortcuts a scan may take. Each is on unless you set it to false, and none changes the answer for a sound file.
 *
 * Metadata that is known to be unreliable is never used: bounds in a legacy sort order, from a writer with a known
 * fault, or of floats that may hide a NaN. A bound that may be truncated can skip data, but never answers `min` or
 * `max`. Whatever these options say, a column that is only counted or tested for null has its nulls read, and none of
 * its values.
 */
export interface PushdownOptions {
  /** Skips files by their partition values. */
  readonly partitions?: boolean
  /** Skips row groups by their bounds and null counts, and drops a test that all their rows pass. */
  readonly statistics?: boolean
  /** Skips row groups by their Bloom filters, for `=` and for `IN` with up to 1,000 values. */
  readonly bloomFilters?: boolean
  /** Skips a row group if no entry of a column's dictionary passes the filter. */
  readonly dictionaries?: boolean
  /** Skips pages by their bounds, and fetches only the pages that hold wanted rows. */
  readonly pageIndex?: boolean
  /** Decodes the other columns only for the rows that pass the filter. */
  readonly lateMaterialization?: boolean
  /** Believes metadata about date columns. */
  readonly date?: boolean
  /** Believes metadata about timestamp columns. */
  readonly timestamp?: boolean
  /** Believes metadata about decimal columns. */
  readonly decimal?: boolean
  /** Skips by prefixes, such as those of `startsWith` and `LIKE 'a%'`. */
  readonly startsWith?: boolean
  /** Takes `count`, `min` and `max` from statistics, for each row group in which that is sound. */
  readonly aggregate?: boolean
  /** An `IN` list longer than this skips only by the range of its values. There is no such length by default. */
  readonly inThreshold?: number
}

export type Pushdown = Required<PushdownOptions>

/** A way in which a scan reads less. */
export type Mechanism =
  | 'projection'
  | 'partitions'
  | 'byteRange'
  | 'statistics'
  | 'bloomFilters'
  | 'pageIndex'
  | 'deletes'
  | 'dictionaries'
  | 'slices'
  | 'aggregates'

const SWITCHES = [
  'partitions',
  'statistics',
  'bloomFilters',
  'dictionaries',
  'pageIndex',
  'lateMaterialization',
  'date',
  'timestamp',
  'decimal',
  'startsWith',
  'aggregate',
] as const

const forEachSwitch = <T>(value: (name: (typeof SWITCHES)[number]) => T): Record<(typeof SWITCHES)[number], T> =>
  Object.fromEntries(SWITCHES.map(name => [name, value(name)])) as Record<(typeof SWITCHES)[number], T>

const checkSwitches = optionsOf<PushdownOptions>({ ...forEachSwitch(() => aBoolean), inThreshold: integerFrom(0) })

export const checkPushdown: OptionCheck = (name, value) => {
  if (typeof value !== 'boolean') checkSwitches(name, value)
}

export function resolvePushdown(given: boolean | PushdownOptions = true): Pushdown {
  const options = typeof given === 'boolean' ? {} : given
  const switches = forEachSwitch(name => options[name] ?? given !== false)
  return { ...switches, inThreshold: options.inThreshold ?? Number.POSITIVE_INFINITY }
}

export function trustsType({ kind }: DataType, pushdown: Pushdown): boolean {
  if (kind === 'int96') return pushdown.timestamp
  return kind === 'date' || kind === 'timestamp' || kind === 'decimal' ? pushdown[kind] : true
}

/** Whether what a file says of a column may decide the test. */
export function trustsTest(test: Test, pushdown: Pushdown): boolean {
  return trustsType(test.column.type, pushdown) && (pushdown.startsWith || !(test.op === 'keys' && test.isPrefix))
}

export function isLongList(test: Test, { inThreshold }: Pushdown): boolean {
  return test.op === 'keys' && (test.listLength ?? 0) > Math.max(inThreshold, 1)
}
