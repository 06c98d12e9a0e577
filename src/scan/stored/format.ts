// Tasks and partial aggregates as users store and send them. These types define the format, and every later release
// must read what this one writes. A task says what to read, not how: the worker plans that from the footer.
// That costs it one more request, but leaves the engine's own `Task` free to change, and spreads the reading of indexes
// and delete files over the workers.

import { fromBase64, toBase64 } from '../../base/bytes.js'
import { InvalidArgumentError, MarquetError, messageOf } from '../../base/errors.js'
import { type Limits, MOST_LIMITS } from '../../base/limits.js'
import { isComputed, type Predicate, type Term } from '../../expr/predicate.js'
import type { SchemaElementInit } from '../../schema/schema-element.js'
import type { Constant } from '../../schema/stored-field.js'
import { isTimestamp, Timestamp } from '../../time/timestamp.js'
import type { ValueOptions } from '../../vector/value-options.js'
import type { AggregateFunction } from '../aggregate/functions.js'
import type { StoredGroups } from '../aggregate/state.js'
import type { OrderKey } from '../order-keys.js'
import type { PushdownOptions } from '../pushdown.js'
import type { Slice } from '../query.js'

export const LATEST_VERSION = 3
/** The first that has `delta`. */
export const DELTA_VERSION = 3

declare const gives: unique symbol

/**
 * One share of a scan: some row groups of one file, and what to do with them. It is plain JSON, which `scan.plan()`
 * gives and `runTask` runs.
 *
 * A task holds no credential or key, and no login or query of a URL. It does show paths, column names and the query's
 * literals. A table's task names its data file and deletes, and never looks at the table again, so it is good until
 * those files are expired or vacuumed.
 */
export interface ScanTask<Row = Record<string, unknown>, Result = unknown> {
  /** The version of the format. Each release runs the tasks of all earlier ones. */
  readonly version: number
  /**
   * The task's position in its plan, and a hash. Planning the same scan of the same files again gives the same ids. The
   * hash tells tasks apart, and is not checked against their contents.
   */
  readonly id: string
  /**
   * The file that it reads, whose `location` is an absolute path, an address in a store or a URL. The last task of a
   * plan of partials may have none, if it only holds what metadata has answered or there is nothing to read.
   */
  readonly file?: { readonly location: string }
  /** The stored size of the columns that it reads, before indexes and filters save any of it. */
  readonly bytes: number
  /** Carries the types of its rows and of the merged result for the compiler. Nothing is there at run time. */
  readonly [gives]?: [Row, Result]
}

/**
 * One task's share of an aggregate, a top-N or distinct rows. It is plain JSON, which only `mergePartials` can read.
 */
export interface PartialAggregate<Result = unknown> {
  /** The version of the format. */
  readonly version: number
  /** The id of the task that gave it. */
  readonly id: string
  /** An aggregate's figures, in a form that programs must not rely on. */
  readonly groups?: unknown
  /** Carries the type of the merged result for the compiler. Nothing is there at run time. */
  readonly [gives]?: Result
}

/** The version of a file that was planned. */
export interface FileStamp {
  readonly location: string
  readonly size: number
  readonly footerCrc32: number
  readonly mtimeMs?: number
  readonly etag?: string
  readonly lastModified?: string
}

/** A delete file that applies to the task's data file. */
export type DeleteFile = { readonly location: string; readonly size: number } & (
  | { readonly kind: 'positions' }
  | { readonly kind: 'vector'; readonly offset?: number; readonly length?: number }
  | { readonly kind: 'equality'; readonly fieldIds: readonly number[] }
)

/** What a task says of a table's file, whatever the format. */
interface TablePart {
  /** The only origin that `headers` may be sent to. */
  readonly origin?: string
}

/** With it, columns are found by their ids. */
export interface IcebergPart extends TablePart {
  /** The property `schema.name-mapping.default`, where the file may need it. */
  readonly nameMapping?: string
  /** By field id, the values of identity partitions. */
  readonly partition: Readonly<Record<number, Constant>>
  /** The structs in which one of those is not null. */
  readonly filledStructs: readonly number[]
  /** By field id, each `initial-default`, as `toJsonSafe` gives it. */
  readonly defaults: Readonly<Record<number, unknown>>
  readonly deletes: readonly DeleteFile[]
  /** What position delete files call the data file. */
  readonly path?: string
}

/** A Delta file's deletion vector: in a file, or else `inline` as Z85. */
export type StoredDeletionVector = { readonly size: number; readonly cardinality: number } & (
  | { readonly location: string; readonly offset: number }
  | { readonly inline: string }
)

export interface DeltaPart extends TablePart {
  readonly columnMapping: 'none' | 'name' | 'id'
  /** In the mode `name`, by the dotted path of each struct's field. */
  readonly physicalNames?: readonly (readonly [path: string, physicalName: string])[]
  /** By column, each value's key as text. */
  readonly partition: readonly (readonly [name: string, value: string | null])[]
  readonly vector?: StoredDeletionVector
}

/** A task of a table has the member of its format. */
export interface FormatParts {
  readonly iceberg?: IcebergPart
  readonly delta?: DeltaPart
}

/** Undefined for a plain file. */
export const tablePartOf = ({ iceberg, delta }: FormatParts): TablePart | undefined => iceberg ?? delta

/** A column by its exact names, or a computed one. */
export type StoredColumn = readonly string[] | { readonly name: string; readonly term: Term }

export const isPath = (column: StoredColumn): column is readonly string[] => Array.isArray(column)

/** Lists, since not every store keeps the order of an object's keys. */
export interface StoredAggregate {
  readonly measures: readonly {
    readonly name: string
    readonly fn: AggregateFunction
    readonly column?: readonly string[]
    /** In place of `column`. */
    readonly term?: Term
    readonly where?: Predicate
  }[]
  /** Absent where the result is one object. */
  readonly groupBy?: readonly StoredColumn[]
}

/**
 * The steps of a scan over one table, which is the files for the first stage and the result of the one before for the
 * rest. Its terms are as they were written, and name only that table's columns.
 */
export interface Stage {
  readonly select?: readonly StoredColumn[]
  readonly where?: readonly Predicate[]
  readonly orderBy?: readonly OrderKey[]
  /** Those of the whole result, which only the merge can apply. */
  readonly slices?: readonly Slice[]
  readonly distinct?: boolean
  readonly aggregate?: StoredAggregate
}

/** What a task and its partial say of the query: its first stage and the later ones, with literals as `toJsonSafe` gives them. */
export interface StoredQuery extends Stage {
  readonly stages?: readonly Stage[]
  /** The table's columns that it touches. */
  readonly schema: readonly SchemaElementInit[]
  /** Those of them that folders' names give, whose text compares as a literal's type does. */
  readonly partitionKeys?: readonly string[]
}

/** A flat vector, with its buffers in base64. `Column.values` lists each type's layout. */
export interface StoredVector {
  readonly length: number
  readonly validity?: string
  readonly offsets?: string
  readonly values?: string
  readonly children?: readonly StoredVector[]
}

/** Only those that differ from the defaults. */
export interface StoredOptions {
  readonly values?: ValueOptions
  readonly limits?: Partial<Limits>
  readonly pushdown?: boolean | PushdownOptions
  readonly verifyChecksums?: boolean
  readonly batchSize?: number
}

export interface StoredTask extends ScanTask, StoredQuery, FormatParts {
  readonly file?: FileStamp
  /** Their positions in the file. */
  readonly rowGroups: readonly number[]
  /** That of its rows, if it computes columns. Only binding could tell, and `runTask` cannot wait for that code. */
  readonly rowSchema?: readonly SchemaElementInit[]
  /** The columns that the file's path gives. */
  readonly constants?: readonly (readonly [name: string, value: Constant])[]
  readonly rowNumberColumn?: string
  /** Of the rows that pass, how many to leave out, and then how many to keep. */
  readonly offset?: number
  readonly limit?: number
  /** The aggregate of the files that needed no task. */
  readonly answered?: StoredGroups
  /** Where tasks give partials, the id of the task before. Each id thus depends on all before it, so plans cannot be spliced. */
  readonly follows?: string
  /** On the last of them. With the positions in the ids, it shows whether any partial is missing. */
  readonly isLast?: boolean
  readonly options: StoredOptions
}

export interface StoredPartial extends PartialAggregate, StoredQuery {
  readonly values?: ValueOptions
  readonly limits?: Partial<Limits>
  readonly follows?: string
  readonly isLast?: boolean
  readonly groups?: StoredGroups
  /** In place of `groups`: batches, each a vector for each column and then one for each key of the order. */
  readonly rows?: readonly (readonly StoredVector[])[]
}

/** The first stage that needs the rows of all tasks. Tasks give partials of it, and the merge runs what follows. */
export const isBlocking = ({ aggregate, distinct, orderBy, slices }: Stage): boolean =>
  Boolean(aggregate || distinct || orderBy || slices)

/** What each task must keep of its own rows for the slices to find theirs among them, unless that is all. */
export function boundOf(slices: readonly Slice[] = []): Slice | undefined {
  let skipped = 0
  for (const { kind, rows } of slices) {
    if (kind !== 'offset') return { kind, rows: Math.min(skipped + rows, Number.MAX_SAFE_INTEGER) }
    skipped += rows
  }
  return undefined
}

export const selectsComputed = ({ select = [] }: Stage): boolean => !select.every(isPath)

const FIRST_FUNCTIONS: readonly AggregateFunction[] = ['count', 'min', 'max', 'sum', 'avg']

/** The earliest version that can say the query. */
export function versionOf([first, ...later]: readonly Stage[]): number {
  const { where = [], aggregate, ...rest } = first
  const isNew =
    later.length > 0 ||
    isBlocking(rest) ||
    selectsComputed(first) ||
    where.some(predicate => isComputed(predicate, MOST_LIMITS)) ||
    aggregate?.groupBy?.some(key => !isPath(key)) ||
    aggregate?.measures.some(measure => measure.term || measure.where || !FIRST_FUNCTIONS.includes(measure.fn))
  return isNew ? 2 : 1
}

/** All the stages, with their literals still in JSON. */
export function stagesOf({ select, where, orderBy, slices, distinct, aggregate, stages = [] }: StoredQuery): Stage[] {
  return [{ select, where, orderBy, slices, distinct, aggregate }, ...stages]
}

/** `name` is that of the task or partial, for messages. */
export function parseStages(name: string, query: StoredQuery): Stage[] {
  const parse = ([member, json]: [string, unknown]): [string, unknown] => {
    try {
      return [member, fromJsonSafe(json)]
    } catch (cause) {
      if (cause instanceof MarquetError) throw cause
      throw new InvalidArgumentError(`${name}.${member} holds a damaged literal: ${messageOf(cause)}`, { cause })
    }
  }
  return stagesOf(query).map(stage => Object.fromEntries(Object.entries(stage).map(parse)))
}

const mapMembers = (value: object, change: (member: unknown) => unknown): unknown =>
  Array.isArray(value)
    ? value.map(change)
    : Object.fromEntries(Object.entries(value).map(([key, member]) => [key, change(member)]))

/** Predicates and Iceberg's defaults hold values that JSON lacks. Each becomes an object whose one key names its type. */
export function toJsonSafe(value: unknown, version = 1): unknown {
  if (typeof value === 'bigint') return { bigint: String(value) }
  if (Object.is(value, -0)) return { float: '-0' }
  if (typeof value === 'number' && !Number.isFinite(value)) return { float: String(value) }
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof Uint8Array) return { bytes: toBase64(value) }
  if (value instanceof Date) return { date: value.getTime() }
  if (!isTimestamp(value)) return mapMembers(value, member => toJsonSafe(member, version))
  // In an expression, a timestamp's zone is part of its type.
  return { timestamp: [value.epochSeconds, value.nanos, ...(version > 1 && !value.isUtc ? [false] : [])] }
}

export function fromJsonSafe(json: unknown): unknown {
  if (typeof json !== 'object' || json === null) return json
  if ('bigint' in json) return BigInt(json.bigint as string)
  if ('float' in json) return Number(json.float)
  if ('bytes' in json) return fromBase64(json.bytes as string)
  if ('date' in json) return new Date(json.date as number)
  return 'timestamp' in json ? new Timestamp(...(json.timestamp as [number, number])) : mapMembers(json, fromJsonSafe)
}
