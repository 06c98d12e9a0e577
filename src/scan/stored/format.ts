// Tasks and partial aggregates as users store and send them. docs/tasks.md is the reference, and every later release
// must read what this one writes. A task says what to read, not how: the worker plans that from the footer.
// That costs it one more request, but leaves the engine's own `Task` free to change, and spreads the reading of indexes
// and delete files over the workers.

import { fromBase64, toBase64 } from '../../base/bytes.js'
import type { Limits } from '../../base/limits.js'
import type { SchemaElementInit } from '../../schema/schema-element.js'
import type { Constant } from '../../schema/stored-field.js'
import { isTimestamp, Timestamp } from '../../time/timestamp.js'
import type { ValueOptions } from '../../vector/value-options.js'
import type { AggregateFunction } from '../aggregate/functions.js'
import type { StoredGroups } from '../aggregate/state.js'
import type { PushdownOptions } from '../pushdown.js'

export const FORMAT_VERSION = 1

declare const gives: unique symbol

/** Some row groups of one file, and what to make of them. It is plain JSON, holds no secret, and runs with `runTask`. */
export interface ScanTask<Row = Record<string, unknown>, Result = unknown> {
  /** Of the format. A release runs the tasks of all earlier ones. */
  readonly version: number
  /** Differs between the tasks of a plan, and is the same if the same scan of the same files is planned again. */
  readonly id: string
  /** Absent from an aggregate's last task, if that holds what a table's metadata has answered, or there is no other. */
  readonly file?: { readonly location: string }
  /** The stored bytes of the columns that it reads, before indexes and filters save any. */
  readonly bytes: number
  /** Carries the types of its rows and of the merged aggregate for the compiler. Nothing is there at run time. */
  readonly [gives]?: [Row, Result]
}

/** What one task contributes to an aggregate. It is plain JSON, which only `mergePartials` can read. */
export interface PartialAggregate<Result = unknown> {
  /** Of the format. */
  readonly version: number
  /** That of its task. */
  readonly id: string
  /** Its figures, in no form that a program can rely on. */
  readonly groups: unknown
  /** Carries the type of the merged aggregate for the compiler. Nothing is there at run time. */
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

/** With it, columns are found by their ids. */
export interface IcebergPart {
  /** The only origin that `headers` may be sent to. */
  readonly origin?: string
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

/** Lists, since not every store keeps the order of an object's keys. */
export interface StoredAggregate {
  readonly measures: readonly {
    readonly name: string
    readonly fn: AggregateFunction
    readonly column?: readonly string[]
  }[]
  /** Absent where the result is one object. */
  readonly groupBy?: readonly (readonly string[])[]
}

/** Only those that differ from the defaults. */
export interface StoredOptions {
  readonly values?: ValueOptions
  readonly limits?: Partial<Limits>
  readonly pushdown?: boolean | PushdownOptions
  readonly verifyChecksums?: boolean
  readonly batchSize?: number
}

export interface StoredTask extends ScanTask {
  readonly file?: FileStamp
  readonly rowGroups: readonly number[]
  /** The table's columns that it touches. */
  readonly schema: readonly SchemaElementInit[]
  /** The columns that the file's path gives. */
  readonly constants?: readonly (readonly [name: string, value: Constant])[]
  readonly rowNumberColumn?: string
  readonly iceberg?: IcebergPart
  readonly select?: readonly (readonly string[])[]
  /** Predicates, as `toJsonSafe` gives them. */
  readonly where?: readonly unknown[]
  /** Of the rows that pass, how many to leave out, and then how many to keep. */
  readonly offset?: number
  readonly limit?: number
  readonly aggregate?: StoredAggregate
  /** The aggregate of the files that needed no task. */
  readonly answered?: StoredGroups
  /** In an aggregate, the id of the task before. Each id thus depends on all before it, so plans cannot be spliced. */
  readonly follows?: string
  /** On an aggregate's last task. With the positions in the ids, it shows whether any partial is missing. */
  readonly isLast?: boolean
  readonly options: StoredOptions
}

export interface StoredPartial extends PartialAggregate {
  readonly schema: StoredTask['schema']
  readonly aggregate: StoredAggregate
  readonly values?: ValueOptions
  readonly follows?: string
  readonly isLast?: boolean
  readonly groups: StoredGroups
}

const mapMembers = (value: object, change: (member: unknown) => unknown): unknown =>
  Array.isArray(value)
    ? value.map(change)
    : Object.fromEntries(Object.entries(value).map(([key, member]) => [key, change(member)]))

/** Predicates and Iceberg's defaults hold values that JSON lacks. Each becomes an object whose one key names its type. */
export function toJsonSafe(value: unknown): unknown {
  if (typeof value === 'bigint') return { bigint: String(value) }
  if (Object.is(value, -0)) return { float: '-0' }
  if (typeof value === 'number' && !Number.isFinite(value)) return { float: String(value) }
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof Uint8Array) return { bytes: toBase64(value) }
  if (value instanceof Date) return { date: value.getTime() }
  return isTimestamp(value) ? { timestamp: [value.epochSeconds, value.nanos] } : mapMembers(value, toJsonSafe)
}

export function fromJsonSafe(json: unknown): unknown {
  if (typeof json !== 'object' || json === null) return json
  if ('bigint' in json) return BigInt(json.bigint as string)
  if ('float' in json) return Number(json.float)
  if ('bytes' in json) return fromBase64(json.bytes as string)
  if ('date' in json) return new Date(json.date as number)
  return 'timestamp' in json ? new Timestamp(...(json.timestamp as [number, number])) : mapMembers(json, fromJsonSafe)
}
