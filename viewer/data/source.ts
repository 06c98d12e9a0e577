// What the page shows, wherever it came from.

import { InvalidArgumentError } from '../../src/base/errors.js'
import type { KeyFile } from '../../src/cli/key-file.js'
import type { PageOptions, SourceName, SourceSettings } from '../../src/cli/view/protocol.js'
import type { OpenOptions } from '../../src/dataset/options.js'
import type { ParquetFile } from '../../src/file/parquet-file.js'
import type { SurveyProgress } from '../../src/import/options.js'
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

/** What the person has typed or chosen. A column's key is empty until it is given. It is only ever held in memory. */
export interface Keys extends KeyFile {
  readonly allowPlaintext?: boolean
}

/** How a source is to be opened. */
export interface Opening {
  /** Unless it is empty, it replaces what the command's flags say. */
  readonly settings?: SourceSettings
  readonly keys?: Keys
  /** Hears how far the survey of CSV or JSON has come. */
  readonly onProgress?: (progress: SurveyProgress) => void
}

/** Another way to read a source. */
export interface Choice {
  readonly label: string
  /** All of them, and not only those that change. */
  readonly settings: SourceSettings
}

/** What a person should know of how a source is read. */
export interface Note {
  readonly text: string
  readonly choices?: readonly Choice[]
  /** Present if keys would show more: the columns that lack theirs. */
  readonly locked?: readonly string[]
}

/** A source that cannot be opened until the person has made a choice, or changed a setting. */
export class Question extends InvalidArgumentError {
  readonly choices: readonly Choice[]
  /** What was tried, if its settings are to be shown. */
  readonly origin: Origin | undefined

  constructor({ text, choices = [] }: Note, origin?: Origin) {
    super(text)
    this.choices = choices
    this.origin = origin
  }
}

export interface Source {
  readonly title: string
  readonly origin: Origin
  readonly options: PageOptions & Pick<OpenOptions, 'keys'>
  readonly keys?: Keys
  /** It may have to read more of the source. */
  notes?(signal: AbortSignal): AsyncIterable<Note> | Iterable<Note>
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
