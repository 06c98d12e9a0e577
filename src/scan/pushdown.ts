import { aBoolean, integerFrom, type OptionCheck, optionsOf } from '../base/arguments.js'
import type { Test } from '../expr/expression.js'
import type { DataType } from '../schema/field.js'

/** Which shortcuts a scan may take. All are on unless set to false, and none changes the answer for a sound file. */
export interface PushdownOptions {
  /** Skip files by their partition values. */
  readonly partitions?: boolean
  /** Believe row groups' statistics. */
  readonly statistics?: boolean
  /** Skips row groups for `=` and `IN`. */
  readonly bloomFilters?: boolean
  /** Skip a row group if no entry of a column's dictionary passes. */
  readonly dictionaries?: boolean
  /** Use the column index and the offset index. */
  readonly pageIndex?: boolean
  /** Decode the other columns only for rows that pass the filter. */
  readonly lateMaterialization?: boolean
  /** Believe what a file says of its dates, beyond their values. */
  readonly date?: boolean
  /** Believes metadata about timestamp columns. */
  readonly timestamp?: boolean
  /** Believes metadata about decimal columns. */
  readonly decimal?: boolean
  /** Skip by prefixes, as `startsWith` and `LIKE 'a%'` give. */
  readonly startsWith?: boolean
  /** Take `count`, `min` and `max` from statistics. */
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
