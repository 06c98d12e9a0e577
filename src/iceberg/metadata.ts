// What a table's metadata file says, in one form for every format version. All of it is frozen.

import type { Schema } from './schema/schema.js'

export interface PartitionField {
  /** Absent where the transform has several sources. */
  readonly sourceId?: number
  readonly fieldId: number
  readonly name: string
  /** Such as `identity`, `day` or `bucket[16]`. */
  readonly transform: string
}

export interface PartitionSpec {
  readonly id: number
  readonly fields: readonly PartitionField[]
}

/** The table's contents after one commit. */
export interface Snapshot {
  readonly id: bigint
  readonly parentId: bigint | undefined
  /** 0 in format version 1. */
  readonly sequenceNumber: bigint
  /** When it was made, in milliseconds since 1970. */
  readonly timestampMs: number
  /** The schema that was current then. Early writers did not record it. */
  readonly schemaId: number | undefined
  /** The writer's `operation`, and usually counts such as `added-records`. */
  readonly summary: Readonly<Record<string, string>>
}

export interface StoredSnapshot extends Snapshot {
  readonly manifestList?: string
  /** Version 1 may list the manifests here, in place of a manifest list. */
  readonly manifests?: readonly string[]
  readonly isEncrypted: boolean
}

/** A snapshot became the current one. */
export interface HistoryEntry {
  readonly snapshotId: bigint
  readonly timestampMs: number
}

export interface SnapshotRef {
  readonly type: 'branch' | 'tag'
  readonly snapshotId: bigint
}

export interface TableMetadata {
  readonly formatVersion: number
  readonly uuid: string | undefined
  readonly location: string
  readonly schemas: readonly Schema[]
  readonly currentSchema: Schema
  readonly specs: readonly PartitionSpec[]
  readonly properties: Readonly<Record<string, string>>
  readonly snapshots: readonly StoredSnapshot[]
  readonly currentSnapshot: StoredSnapshot | undefined
  readonly history: readonly HistoryEntry[]
  readonly refs: Readonly<Record<string, SnapshotRef>>
}
