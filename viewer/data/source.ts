// What the page shows, wherever it came from.

import type { PageOptions, SourceName, SourceSettings } from '../../src/cli/view/protocol.js'
import type { ParquetFile } from '../../src/file/parquet-file.js'
import type { FileKey } from '../../src/inspect/skip-map.js'
import type { ByteSource } from '../../src/io/byte-source.js'
import type { ListedFile, Table } from '../../src/scan/table.js'
import type { Field } from '../../src/schema/field.js'
import type { StoredField } from '../../src/schema/stored-field.js'

export interface SourceFile {
  readonly key: string
  /** Without the folders that all the files share. */
  readonly name: string
  readonly content: 'data' | 'positions' | 'equality'
  readonly bytes?: number
  readonly rows?: number
  /** Those of its rows that a Delta table's deletion vector takes away. */
  readonly deletedRows?: number
  readonly sequenceNumber?: number
  /** The delete files that apply to a data file in its snapshot. */
  readonly deletes?: readonly SourceFile[]
  open(): Promise<ByteSource>
  /** Finds one of a table's fields in its data file, whose own names may differ. Throws for a misfit. */
  fieldOf?(parquet: ParquetFile, field: Field): StoredField
}

/** Some files, or one snapshot of a table. */
export interface Version {
  readonly table: Table
  readonly snapshotId?: bigint
  /** Set where the schema is later than the snapshot's own, so that only this name gives both. */
  readonly branch?: string
  /** Says which snapshot it is. */
  readonly label?: string
  /** What a table's metadata says of the table. */
  readonly about?: {
    readonly facts: readonly (readonly [name: string, value: string | undefined])[]
    readonly properties: Readonly<Record<string, string>>
  }
  readonly keyOf: FileKey
  files(): Promise<readonly SourceFile[]>
  /** The keys of the delete files that a scan reads with a file that it has listed. */
  deletesOf?(file: ListedFile): readonly string[]
  /** Whether a stored field that the table lacks is known to have been one of its own. */
  hasDropped?(field: StoredField): boolean
}

/** A snapshot, or a Delta table's commit. */
export interface ListedSnapshot {
  readonly id: bigint
  readonly timestampMs: number
  readonly refs: readonly string[]
  /** All else that the table says of it, its `operation` included. */
  readonly summary: Readonly<Record<string, string>>
}

/** What a table of any format has, and plain files lack. */
export interface TableHistory {
  /** Oldest first. */
  snapshots(): Promise<readonly ListedSnapshot[]>
  version(snapshotId: bigint, signal: AbortSignal): Promise<Version>
}

export type { SourceSettings }

/** All that a command or a program needs to read a source as the page does, apart from its secrets. */
export interface Origin extends SourceName {
  readonly format: 'parquet' | 'csv' | 'json' | 'iceberg' | 'delta'
  /** Those in force, whether a flag or the person chose them. */
  readonly settings: SourceSettings
  /** Whether it was opened with keys. */
  readonly needsKeys?: boolean
}

/** How a source is to be opened. */
export interface Opening {
  readonly settings?: SourceSettings
}

export interface Source {
  readonly title: string
  readonly origin: Origin
  readonly options: PageOptions
  readonly hasManyFiles: boolean
  /** The version to show first. */
  readonly start: Version
  readonly history?: TableHistory
}

/** A map stays apart from a struct, and one bad byte does not hide a column's other values. */
export const forDisplay = (options: PageOptions = {}): PageOptions => ({
  ...options,
  values: { ...options.values, timestamp: 'string', map: 'map', geometry: 'geojson', invalidText: 'replace' },
})
