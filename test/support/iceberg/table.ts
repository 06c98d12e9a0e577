// A table's commits, refs and metadata file.

import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { utf8 } from '../writer/index.js'
import { type AvroOptions, writeAvro } from './avro.js'
import { ContentFiles } from './content-files.js'
import { type FormatVersion, manifestListSchema } from './manifest-schemas.js'
import { type Entry, writeManifest } from './manifests.js'
import { lastPartitionId, type PartitionField } from './partitions.js'
import { type CommitOptions, type Manifest, operationOf, planManifests, type Snapshot } from './snapshots.js'
import type { IcebergField } from './types.js'

export type MetadataJson = Record<string, unknown>

export interface TableOptions {
  readonly fields: readonly IcebergField[]
  readonly partitionBy?: readonly PartitionField[]
  /** 2 by default. */
  readonly formatVersion?: FormatVersion
  /** What paths are recorded under. By default a folder that does not exist, so that the table reads as a moved one. */
  readonly location?: string
  readonly properties?: Readonly<Record<string, string>>
  /** For all manifests and manifest lists, unless a commit has its own. */
  readonly avro?: AvroOptions
  /** Snapshot ids in it are `bigint`. */
  readonly editMetadata?: (metadata: MetadataJson) => void
}

export const FIRST_COMMIT_MS = 1_700_000_000_000
const FIRST_SNAPSHOT_ID = 2n ** 62n + 1n

/** JSON in which a `bigint` is a number with all its digits. */
export function exactJson(value: unknown): string {
  const marked = JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? `\0bigint${item}` : item), 1)
  return marked.replace(/"\\u0000bigint(-?\d+)"/g, '$1')
}

export class TableBuilder extends ContentFiles {
  /** Raise it between commits to upgrade the table. */
  formatVersion: FormatVersion
  readonly properties: Record<string, string>
  readonly snapshots: Snapshot[] = []
  readonly #options: TableOptions
  readonly #refs = new Map<string, { type: 'branch' | 'tag'; snapshot: Snapshot }>()
  readonly #log: { 'snapshot-id': bigint; 'timestamp-ms': number }[] = []
  #lastMs = FIRST_COMMIT_MS - 1000
  #lastSequenceNumber = 0
  #nextRowId = 0

  constructor(options: TableOptions) {
    super(options.location ?? '/moved-warehouse/table')
    this.#options = options
    this.formatVersion = options.formatVersion ?? 2
    this.properties = { ...options.properties }
    this.setSchema(options.fields)
    this.setSpec(options.partitionBy ?? [])
  }

  get current(): Snapshot | undefined {
    return this.#refs.get('main')?.snapshot
  }

  commit(options: CommitOptions = {}): Snapshot {
    const { branch = 'main', snapshotId: id = FIRST_SNAPSHOT_ID + BigInt(this.snapshots.length) } = options
    const { timestampMs = this.#lastMs + 1000, avro = this.#options.avro } = options
    const sequenceNumber = this.formatVersion === 1 ? 0 : (options.sequenceNumber ?? this.#lastSequenceNumber + 1)
    const parent = this.#refs.get(branch)?.snapshot ?? this.current
    const firstRowId = this.#nextRowId

    const { written, kept } = planManifests(parent?.manifests ?? [], options, id, sequenceNumber)
    const write = (entries: Entry[], i: number): Manifest => {
      const { bytes, listed: described } = writeManifest(this, entries, { ...options, avro })
      const listed = {
        manifest_path: this.store(`metadata/${id}-m${i}.avro`, bytes),
        added_snapshot_id: id,
        sequence_number: sequenceNumber,
        min_sequence_number: sequenceNumber,
        ...described,
      }
      options.editManifest?.(listed)
      return { entries, listed }
    }
    const manifests = [...written.map(write), ...kept].map(manifest => this.#withRowIds(manifest))
    const records = manifests.map(({ listed }) => listed)
    const writeList = (): string =>
      this.store(`metadata/snap-${id}.avro`, writeAvro(manifestListSchema(this.formatVersion), records, avro))

    const json = {
      'snapshot-id': id,
      'parent-snapshot-id': parent?.id,
      'sequence-number': this.formatVersion > 1 ? sequenceNumber : undefined,
      'timestamp-ms': timestampMs,
      'schema-id': this.schema['schema-id'],
      summary: { operation: operationOf(options), ...options.summary },
      ...(options.bareManifests
        ? { manifests: records.map(listed => listed.manifest_path) }
        : { 'manifest-list': writeList() }),
      ...(this.formatVersion > 2 && { 'first-row-id': firstRowId, 'added-rows': this.#nextRowId - firstRowId }),
    }
    const snapshot = { id, timestampMs, sequenceNumber, manifests, json }
    this.snapshots.push(snapshot)
    this.#lastSequenceNumber = Math.max(this.#lastSequenceNumber, sequenceNumber)
    this.branch(branch, snapshot, timestampMs)
    return snapshot
  }

  /** Makes or moves a branch. Moving `main` is a rollback, and goes into the snapshot log. */
  branch(name: string, snapshot: Snapshot, timestampMs = this.#lastMs + 1000): void {
    this.#refs.set(name, { type: 'branch', snapshot })
    this.#lastMs = Math.max(this.#lastMs, timestampMs)
    if (name === 'main') this.#log.push({ 'snapshot-id': snapshot.id, 'timestamp-ms': timestampMs })
  }

  tag(name: string, snapshot: Snapshot): void {
    this.#refs.set(name, { type: 'tag', snapshot })
  }

  metadata(): MetadataJson {
    const refs = [...this.#refs].map(([name, { type, snapshot }]) => [name, { type, 'snapshot-id': snapshot.id }])
    const metadata: MetadataJson = structuredClone({
      'format-version': this.formatVersion,
      'table-uuid': '9c12d441-03fe-4693-9a96-a0705ddf69c1',
      location: this.location,
      'last-updated-ms': this.#lastMs,
      'last-column-id': Math.max(0, ...this.types.keys()),
      ...(this.formatVersion === 1
        ? { schema: this.schema, 'partition-spec': this.specs[this.specId].fields }
        : { 'last-sequence-number': this.#lastSequenceNumber }),
      ...(this.formatVersion > 2 && { 'next-row-id': this.#nextRowId }),
      schemas: this.schemas,
      'current-schema-id': this.schema['schema-id'],
      'partition-specs': this.specs,
      'default-spec-id': this.specId,
      'last-partition-id': lastPartitionId(this.specs),
      'sort-orders': [{ 'order-id': 0, fields: [] }],
      'default-sort-order-id': 0,
      properties: this.properties,
      'current-snapshot-id': this.current?.id,
      snapshots: this.snapshots.map(({ json }) => json),
      'snapshot-log': this.#log,
      refs: Object.fromEntries(refs),
    })
    this.#options.editMetadata?.(metadata)
    return metadata
  }

  /** Relative to the table. It changes with each commit. */
  get metadataName(): string {
    return `metadata/v${this.snapshots.length + 1}.metadata.json`
  }

  /** Every file, by its path relative to the table. */
  files(): Map<string, Uint8Array> {
    return new Map(this.stored)
      .set(this.metadataName, utf8(exactJson(this.metadata())))
      .set('metadata/version-hint.text', utf8(String(this.snapshots.length + 1)))
  }

  /** Returns the folder. */
  writeTo(folder: string): string {
    for (const [name, bytes] of this.files()) {
      mkdirSync(dirname(join(folder, name)), { recursive: true })
      writeFileSync(join(folder, name), bytes)
    }
    return folder
  }

  #withRowIds(manifest: Manifest): Manifest {
    const { entries, listed } = manifest
    if (this.formatVersion < 3 || listed.content !== 0 || 'first_row_id' in listed) return manifest
    const first_row_id = this.#nextRowId
    this.#nextRowId += Number(listed.added_rows_count) + Number(listed.existing_rows_count)
    return { entries, listed: { ...listed, first_row_id } }
  }
}
