// Data and delete files, and what a manifest says about them.

import { type Row, type WriteOptions, writeParquet } from '../writer/index.js'
import { type MetricsById, metricsOf, overrideMetrics } from './metrics.js'
import { vectorBlob, writePuffin } from './puffin.js'
import { type Positions, roaring64 } from './roaring.js'
import { Schemas } from './schemas.js'
import { field, type IcebergField, parquetSchemaOf, selectFields } from './types.js'

export interface ContentFile {
  readonly content: 'data' | 'positions' | 'equality'
  /** As recorded, under the table's location. */
  readonly path: string
  readonly format: string
  readonly specId: number
  readonly partition: readonly unknown[]
  readonly recordCount: number
  readonly size: number
  readonly metrics: MetricsById
  /** Inherited from its commit if absent. */
  readonly sequenceNumber?: number
  readonly equalityIds?: readonly number[]
  readonly referencedFile?: string
  readonly contentOffset?: number
  readonly contentSize?: number
  readonly keyMetadata?: Uint8Array
}

/** What is given here is recorded in place of what the builder would find. The spec is by default the current one. */
export interface EntryOptions extends Partial<Omit<ContentFile, 'metrics'>> {
  /** Where the file is put, relative to the table. */
  readonly name?: string
  /** False for none; otherwise laid over those of the rows. Bounds are values, or serialised bytes. */
  readonly metrics?: false | MetricsById<unknown>
}

export interface FileOptions extends EntryOptions {
  readonly write?: WriteOptions
  /** Written in place of the current schema's. */
  readonly fields?: readonly IcebergField[]
  /** False leaves field ids out of the Parquet file. */
  readonly fieldIds?: boolean
}

/** A data file, and positions in it. */
export type Deleted = readonly [file: ContentFile, positions: Positions]

const POSITION_FIELDS = [
  field(2_147_483_546, 'file_path', 'string', { required: true }),
  field(2_147_483_545, 'pos', 'long', { required: true }),
]

/** Makes a table's files. None is part of the table until a commit adds it. */
export class ContentFiles extends Schemas {
  /** By path relative to the table. */
  protected readonly stored = new Map<string, Uint8Array>()
  #made = 0

  constructor(readonly location: string) {
    super()
  }

  /** Returns the path to record. */
  store(name: string, bytes: Uint8Array): string {
    this.stored.set(name, bytes)
    return `${this.location}/${name}`
  }

  /** An entry with no file behind it. */
  entry(options: EntryOptions = {}): ContentFile {
    return this.#describe(options, {})
  }

  /** Any bytes as a file. Give its `recordCount`. */
  rawFile(bytes: Uint8Array, options: EntryOptions = {}): ContentFile {
    return this.#describe(options, {}, bytes)
  }

  dataFile(rows: readonly Row[], options: FileOptions = {}): ContentFile {
    const { write, fields = this.fields, fieldIds, ...entry } = options
    const bytes = writeParquet(parquetSchemaOf(fields, fieldIds), rows, write)
    const metrics = options.metrics === false ? {} : metricsOf(fields, rows)
    return this.#describe({ recordCount: rows.length, ...entry }, metrics, bytes)
  }

  /** In the partition of the first data file. `referencedFile` is recorded only if the options give it. */
  positionDeletes(deleted: readonly Deleted[], options: FileOptions = {}): ContentFile {
    const rows = deleted
      .toSorted(([a], [b]) => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path)))
      .flatMap(([{ path }, positions]) =>
        Array.from(BigInt64Array.from(positions, BigInt).sort(), pos => ({ file_path: path, pos })),
      )
    const { specId, partition } = deleted[0]?.[0] ?? {}
    return this.dataFile(rows, { content: 'positions', fields: POSITION_FIELDS, specId, partition, ...options })
  }

  /** The file has only the columns with these ids, unless the options give `fields`. */
  equalityDeletes(equalityIds: readonly number[], rows: readonly Row[], options: FileOptions = {}): ContentFile {
    const fields = selectFields(this.fields, equalityIds)
    return this.dataFile(rows, { content: 'equality', equalityIds, fields, ...options })
  }

  deletionVector(file: ContentFile, positions: Positions, options?: EntryOptions): ContentFile {
    return this.deletionVectors([[file, positions]], options)[0]
  }

  /** All in one Puffin file. */
  deletionVectors(deleted: readonly Deleted[], options: EntryOptions = {}): ContentFile[] {
    const vectors = deleted.map(([{ path }, positions]) => {
      const distinct = new Set(positions)
      return { blob: vectorBlob(roaring64(distinct)), dataFile: path, cardinality: distinct.size }
    })
    const { bytes, offsets } = writePuffin(vectors)
    const name = this.#nextName('puffin')
    return vectors.map(({ blob, dataFile, cardinality }, i) => {
      const [{ specId, partition }] = deleted[i]
      const blobPlace = { referencedFile: dataFile, contentOffset: offsets[i], contentSize: blob.length }
      const entry = { name, format: 'PUFFIN', specId, partition, recordCount: cardinality, ...blobPlace }
      return this.rawFile(bytes, { content: 'positions', ...entry, ...options })
    })
  }

  #nextName(extension: string): string {
    return `data/${String(++this.#made).padStart(5, '0')}.${extension}`
  }

  #describe(options: EntryOptions, computed: MetricsById, bytes?: Uint8Array): ContentFile {
    const { name = this.#nextName('parquet'), specId = this.specId, partition = [], metrics } = options
    const expected = this.specs[specId].fields.length
    if (partition.length !== expected) throw new Error(`${name} needs ${expected} partition values`)
    if (bytes) this.store(name, bytes)
    return {
      content: options.content ?? 'data',
      path: options.path ?? `${this.location}/${name}`,
      format: options.format ?? 'PARQUET',
      recordCount: options.recordCount ?? 1,
      size: options.size ?? bytes?.length ?? 1000,
      specId,
      partition,
      metrics: metrics ? overrideMetrics(computed, metrics, id => this.typeOf(id)) : computed,
      sequenceNumber: options.sequenceNumber,
      equalityIds: options.equalityIds,
      referencedFile: options.referencedFile,
      contentOffset: options.contentOffset,
      contentSize: options.contentSize,
      keyMetadata: options.keyMetadata,
    }
  }
}
