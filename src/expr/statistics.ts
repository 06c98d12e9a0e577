// What statistics say of a column in a partition, a row group or a page, and whether none, some or all of those rows
// then pass a test. It believes only what the format and the writer's record allow, and in doubt says "some".

import type { ColumnOrder, Statistics } from '../format/metadata.js'
import type { ColumnIndex } from '../format/parquet-thrift.js'
import { isJulian, type Quirks } from '../format/quirks.js'
import type { BoxQuery } from '../geo/box.js'
import { type DataType, UNITS_PER_SECOND } from '../schema/field.js'
import type { StoredColumn, StoredField } from '../schema/stored-field.js'
import { gregorianFromHybrid, SECONDS_PER_DAY } from '../time/calendar.js'
import { REBASE_BEFORE_SECONDS } from '../time/spark-rebase.js'
import { keyOfConstant } from './constants.js'
import type { Test } from './expression.js'
import { overlap, type Verdict } from './key-set.js'
import { convertKey, type Key, keyOfInteger, NAN_KEY } from './keys.js'
import { keyOfStored } from './stored-keys.js'

/** What is known of one column in some rows. */
export interface ColumnStats {
  readonly rows: number
  readonly nullCount?: number
  /** Bounds of the values that are not null, NaN aside. */
  readonly min?: Key
  readonly max?: Key
  /** Whether `min` is the least value, rather than just a bound. */
  readonly minIsExact?: boolean
  readonly maxIsExact?: boolean
  readonly mayHoldNaN?: boolean
  /** Judges by the bounds of geometries. An empty one has no part in them, so they never show that all lie in a box. */
  readonly mayIntersect?: (query: BoxQuery) => boolean
}

export function constantStats(key: Key | null, rows: number): ColumnStats {
  return key === null
    ? { rows, nullCount: rows }
    : { rows, nullCount: 0, min: key, max: key, minIsExact: true, maxIsExact: true }
}

/** The verdict on two sets of rows together. */
export const together = (a: Verdict, b: Verdict): Verdict => (a === b ? a : 'some')

export function judge(test: Test, { rows, nullCount, min, max, mayHoldNaN, mayIntersect }: ColumnStats): Verdict {
  const ofNulls = test.op === 'null' && !test.negated ? 'all' : 'none'
  if (nullCount === rows) return ofNulls

  let ofValues: Verdict = 'some'
  if (test.op === 'null') ofValues = test.negated ? 'all' : 'none'
  else if (test.op === 'box') {
    if (mayIntersect?.(test) === false) ofValues = test.negated ? 'all' : 'none'
  } else if (test.op === 'keys') {
    ofValues = overlap(test.keys, min, max)
    if (mayHoldNaN) ofValues = together(ofValues, overlap(test.keys, NAN_KEY, NAN_KEY))
  }
  return nullCount === 0 ? ofValues : together(ofValues, ofNulls)
}

/** A leaf outside any list, and what its file says of its bounds. */
export interface Provenance {
  readonly field: StoredField
  readonly column: StoredColumn
  readonly order: ColumnOrder | undefined
  readonly quirks: Quirks
}

type Bounds = Pick<ColumnStats, 'min' | 'max' | 'minIsExact' | 'maxIsExact'>

const isBytes = ({ physicalType }: StoredColumn): boolean => physicalType.endsWith('BYTE_ARRAY')

/** Whether `min_value` and `max_value` were computed in the order of our keys. */
function hasOurOrder({ field: { type }, order }: Provenance): boolean {
  if (type.kind === 'int96') return order === 'INT96_TIMESTAMP_ORDER'
  return order === 'TYPE_ORDER' || (order === 'IEEE_754_TOTAL_ORDER' && type.kind === 'float')
}

/** The old bounds compared everything as signed numbers, and byte arrays as signed bytes. */
function hasSignedOrder({ field: { type }, column }: Provenance): boolean {
  return !isBytes(column) && type.kind !== 'int96' && !(type.kind === 'integer' && !type.signed)
}

/** Whether rebasing leaves a key, and all after it, as they are. */
export function isAfterRebase(key: Key, type: DataType): boolean {
  return key >= rebaseLimit(type)
}

/** Two days late, since rebasing in a zone can move a value forward. */
function rebaseLimit(type: DataType): Key {
  const seconds = BigInt(REBASE_BEFORE_SECONDS + 2 * SECONDS_PER_DAY)
  if (type.kind === 'date') return seconds / BigInt(SECONDS_PER_DAY)
  return keyOfInteger(seconds * BigInt(type.kind === 'timestamp' ? UNITS_PER_SECOND[type.unit] : 1e9), type) as Key
}

/** Rebasing keeps the order of dates. It may not keep that of timestamps, so their old bounds are only widened. */
function rebased(bounds: Required<Bounds>, type: DataType): Bounds {
  const { min, max } = bounds
  if (type.kind === 'date') {
    return { ...bounds, min: BigInt(gregorianFromHybrid(Number(min))), max: BigInt(gregorianFromHybrid(Number(max))) }
  }
  if (isAfterRebase(min, type)) return bounds
  return isAfterRebase(max, type) ? { max, maxIsExact: bounds.maxIsExact } : { max: rebaseLimit(type) }
}

function boundsOf(statistics: Statistics, provenance: Provenance): Bounds {
  const { field, column, order, quirks } = provenance
  const { type } = field
  const isModern = statistics.minValue !== undefined && statistics.maxValue !== undefined
  const stored = isModern ? [statistics.minValue, statistics.maxValue] : [statistics.min, statistics.max]
  const [min, max] = stored.map(bytes => bytes && keyOfStored(bytes, type, column))
  if (min === undefined || max === undefined || min > max || !column.hasKnownOrder || order === 'UNKNOWN') return {}

  const isNumberInBytes = isBytes(column) && (type.kind === 'decimal' || type.kind === 'float')
  if (isNumberInBytes && quirks.misorderedDecimalBounds) return {}
  const isOrdered = isModern && hasOurOrder(provenance)
  const isOneValue = min === max && type.kind !== 'int96' && !(isBytes(column) && quirks.corruptBinaryBounds)
  if (!isOrdered && !isOneValue && !hasSignedOrder(provenance)) return {}
  // Under the total order, a bound is NaN only if every value is. Under the other, it shows a confused writer.
  if (type.kind === 'float' && max === NAN_KEY && !(isOrdered && order === 'IEEE_754_TOTAL_ORDER' && min === max))
    return {}

  const { isMinValueExact, isMaxValueExact } = statistics
  // A number that has been cut short is no bound at all.
  if (isNumberInBytes && (isMinValueExact === false || isMaxValueExact === false)) return {}
  const mayBeCut = ['string', 'json', 'binary', 'uuid'].includes(type.kind)
  const isExact = (flag: boolean | undefined, key: Key): boolean =>
    mayBeCut ? flag === true && (column.width === 0 || (key as string).length === column.width) : flag !== false
  const bounds = { min, max, minIsExact: isExact(isMinValueExact, min), maxIsExact: isExact(isMaxValueExact, max) }
  return isJulian(type, quirks) ? rebased(bounds, type) : bounds
}

function promotedBounds(statistics: Statistics, provenance: Provenance): Bounds {
  const { type, storedType } = provenance.field
  if (!storedType) return boundsOf(statistics, provenance)
  const bounds = boundsOf(statistics, { ...provenance, field: { ...provenance.field, type: storedType } })
  const [min, max] = [bounds.min, bounds.max].map(key => (key === undefined ? key : convertKey(key, storedType, type)))
  return min === undefined || max === undefined ? {} : { ...bounds, min, max }
}

export function statsOfChunk(statistics: Statistics, rows: number, provenance: Provenance): ColumnStats {
  const { field } = provenance
  if (field.type.kind === 'null') return { rows, nullCount: rows }
  const { nullCount = -1, nanCount } = statistics
  const bounds = promotedBounds(statistics, provenance)
  const isPlausible = nullCount >= 0 && (nullCount < rows || (nullCount === rows && !hasValueBounds(statistics)))
  return {
    rows,
    nullCount: field.definedLevel === 0 ? 0 : isPlausible ? nullCount : undefined,
    ...bounds,
    mayHoldNaN: (field.storedType ?? field.type).kind === 'float' && nanCount !== 0,
  }
}

function hasValueBounds({ max, maxValue }: Statistics): boolean {
  return Boolean((maxValue ?? max)?.length)
}

export function statsOfPage(index: ColumnIndex, page: number, rows: number, provenance: Provenance): ColumnStats {
  const nullCount = index.nullCounts?.[page]
  if (index.nullPages[page]) {
    // A writer may mark a page as null only because it has no bounds for it, as with one that holds a NaN.
    const isBacked = nullCount === undefined ? provenance.field.type.kind !== 'float' : nullCount === rows
    return statsOfChunk(isBacked ? { nullCount: rows } : {}, rows, provenance)
  }
  const statistics = {
    minValue: index.minValues[page],
    maxValue: index.maxValues[page],
    nanCount: index.nanCounts?.[page],
  }
  return statsOfChunk({ ...statistics, nullCount: nullCount === rows ? undefined : nullCount }, rows, provenance)
}

/** Those of rows that all have one value, which is given as the text of its key. */
export const statsOfConstant = (constant: string | null, type: DataType, rows: number): ColumnStats =>
  constantStats(constant === null ? null : keyOfConstant(constant, { type }), rows)
