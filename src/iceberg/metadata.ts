// What a table's metadata file says, in one form for every format version. All of it is frozen.

import type { Schema } from './schema/schema.js'

/** A value by which data files are grouped. */
export interface PartitionField {
  /** The id of the column that it is computed from. It is absent where the transform has several sources. */
  readonly sourceId?: number
  /** The id under which manifests store the value. */
  readonly fieldId: number
  /** Its name, such as `pickup_at_day`. */
  readonly name: string
  /** How it is computed, such as `identity`, `day` or `bucket[16]`. */
  readonly transform: string
}

/** One way in which a table is or was partitioned. */
export interface PartitionSpec {
  /** The id by which manifests name it. */
  readonly id: number
  /** The values that divide the files. It is empty for a table without partitions. */
  readonly fields: readonly PartitionField[]
}

/** The table's contents after one commit. */
export interface Snapshot {
  /** Its id, which the `snapshot` option of a scan takes. */
  readonly id: bigint
  /** The id of the snapshot that it was made from, if there is one. */
  readonly parentId: bigint | undefined
  /** Its place in the order of the table's commits. It is 0 in format version 1. */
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

/** A moment at which a snapshot became the current one. */
export interface HistoryEntry {
  /** The snapshot that became current. */
  readonly snapshotId: bigint
  /** When it did, in milliseconds since 1970. */
  readonly timestampMs: number
}

/** A name for a snapshot. */
export interface SnapshotRef {
  /** A branch moves with each commit to it, and a tag stays. */
  readonly type: 'branch' | 'tag'
  /** The snapshot that it names. */
  readonly snapshotId: bigint
}

export interface TableMetadata {
  readonly formatVersion: number
  readonly uuid: string | undefined
  readonly location: string
  readonly schemas: readonly Schema[]
  readonly currentSchema: Schema
  /** The highest field id that has ever been given out. */
  readonly lastColumnId: number
  readonly specs: readonly PartitionSpec[]
  /** The spec that new files are written under. */
  readonly defaultSpecId: number
  readonly lastSequenceNumber: bigint
  readonly lastUpdatedMs: number
  /** The first row id of the next snapshot, from version 3 on. */
  readonly nextRowId: bigint | undefined
  readonly properties: Readonly<Record<string, string>>
  readonly snapshots: readonly StoredSnapshot[]
  readonly currentSnapshot: StoredSnapshot | undefined
  readonly history: readonly HistoryEntry[]
  readonly refs: Readonly<Record<string, SnapshotRef>>
}
