// Writes a source's rows as data files of a table. Nobody reads those until a commit names them.

import { UnsupportedError } from '../../base/errors.js'
import type { Upload } from '../../io/sink.js'
import type { Field } from '../../schema/field.js'
import type { FileSchema } from '../../schema/file-schema.js'
import { type StoredField, storedFields } from '../../schema/stored-field.js'
import { assemble } from '../../vector/assemble.js'
import { Batch, RowView } from '../../vector/batch.js'
import { noNulls, type StructVector, type Vector } from '../../vector/vector.js'
import { batchesOf } from '../../write/input/batches.js'
import { isScan, type RowSource } from '../../write/input/source.js'
import type { WriteOptions } from '../../write/options.js'
import { writePartitions } from '../../write/partitioned/fan-out.js'
import type { PartitionValues } from '../../write/partitioned/partitions.js'
import type { ContentFile } from '../manifests/content-file.js'
import type { PartitionValue } from '../manifests/data-file.js'
import type { TableParts } from '../parts.js'
import { Columns } from '../plan/columns.js'
import { parquetSchemaOf } from '../schema/parquet-schema.js'
import { Schema } from '../schema/schema.js'
import {
  childrenOf,
  parsePrimitive,
  type StructField,
  type StructType,
  type Type,
  withChildren,
} from '../schema/types.js'
import { discardFiles } from './cleanup.js'
import { dataPathOf, targetFileBytesOf, writeOptionsOf } from './file-properties.js'
import { Fitter } from './fit.js'
import { metricsReader } from './metrics.js'
import { partitionPaths } from './partition-paths.js'
import { Partitioner } from './partitioner.js'

/** How far the writing of data files has come. */
export interface WriteProgress {
  /** The number of rows that have been taken from the source. */
  readonly rows: number
}

export interface DataFileOptions {
  readonly signal?: AbortSignal
  readonly threads?: number
  readonly onProgress?: (progress: WriteProgress) => void
  /** By default the table's own. */
  readonly targetFileBytes?: number
  /** The partition of all the rows, with its values as a manifest has them. Otherwise the default spec divides them. */
  readonly partition?: { readonly specId: number; readonly values: readonly PartitionValue[] }
  /** Whether the source has the columns of `lineageFieldsBeside`, to be stored with the rows. */
  readonly withLineage?: boolean
}

export const LINEAGE_FIELDS: readonly StructField[] = [
  { id: 2147483540, name: '_row_id', required: false, type: 'long' },
  { id: 2147483539, name: '_last_updated_sequence_number', required: false, type: 'long' },
]

/** Readers find them by id, so they give way to columns of the table that have their names. */
export function lineageFieldsBeside({ columns }: Schema): StructField[] {
  const taken = new Set(columns.map(({ name }) => name.toLowerCase()))
  const freeName = (name: string): string => (taken.has(name) ? freeName(`${name}_`) : name)
  return LINEAGE_FIELDS.map(field => ({ ...field, name: freeName(field.name) }))
}

/** A file must leave out the fields of the type `unknown`, which may later become any other. */
function withoutUnknown(type: Type): Type {
  const fields = childrenOf(type).map(field => ({ ...field, type: withoutUnknown(field.type) }))
  if (typeof type === 'string' || type.type !== 'struct') return withChildren(type, fields)
  const holdsNothing = ({ type }: StructField): boolean =>
    typeof type === 'string' ? parsePrimitive(type).name === 'unknown' : childrenOf(type).length === 0
  return withChildren(
    type,
    fields.filter(field => !holdsNothing(field)),
  )
}

/** What follows from a table's schema and properties. A rewrite needs it for each of many partitions. */
class Layout {
  readonly schema: Schema
  readonly fitter: Fitter
  readonly sourceSchema: FileSchema
  readonly options: WriteOptions & { readonly schema: FileSchema }
  readonly metricsOf: ReturnType<typeof metricsReader>
  /** Present where files have fewer fields than the table. */
  readonly #stored: RowView | undefined

  constructor({ metadata, options }: TableParts, withLineage: boolean) {
    const { currentSchema, properties } = metadata
    const fields = [...currentSchema.root.fields, ...(withLineage ? lineageFieldsBeside(currentSchema) : [])]
    this.schema = new Schema({ type: 'struct', fields }, 0)
    this.sourceSchema = parquetSchemaOf(this.schema)
    const columns = new Columns(currentSchema, metadata)
    columns.refuseUnknownTypes(columns.fields)
    this.fitter = new Fitter(this.schema, storedFields(this.sourceSchema), options.caseSensitive ?? false)
    const stored = new Schema(withoutUnknown(this.schema.root) as StructType, 0)
    const schema = parquetSchemaOf(stored)
    this.options = { ...writeOptionsOf(properties, storedFields(schema)), schema }
    this.metricsOf = metricsReader(stored, storedFields(schema), properties)
    this.#stored = stored.flat.length < this.schema.flat.length ? new RowView(storedFields(schema), {}) : undefined
  }

  /** The columns of a fitted batch that files hold. */
  storedPartOf(batch: Batch): Batch {
    if (!this.#stored) return batch
    const { length } = batch
    const { views, vectors, origin } = batch.contents
    const rowOf = (children: readonly Field[]): Field => ({
      name: '',
      type: { kind: 'struct' },
      nullable: false,
      children,
    })
    const vector: Vector = { kind: 'struct', ...noNulls(length), children: vectors }
    const whole = { field: rowOf(views.map(({ field }) => field)), vector }
    const { children } = assemble(rowOf(this.#stored.fields), [whole], length) as StructVector
    return new Batch(this.#stored, { length, vectors: children }, origin)
  }
}

const layouts = new WeakMap<TableParts, Layout[]>()

function layoutOf(table: TableParts, withLineage: boolean): Layout {
  const known = layouts.get(table) ?? []
  known[Number(withLineage)] ??= new Layout(table, withLineage)
  layouts.set(table, known)
  return known[Number(withLineage)]
}

/** The files are published under names of their own. If it fails, it has deleted them. */
export async function writeDataFiles<Row>(
  table: TableParts,
  source: RowSource<Row>,
  { signal, threads, onProgress, targetFileBytes, partition, withLineage = false }: DataFileOptions = {},
): Promise<ContentFile[]> {
  const { metadata, storage } = table
  const layout = layoutOf(table, withLineage)
  const { schema, fitter } = layout
  const specId = partition?.specId ?? metadata.defaultSpecId
  const spec = metadata.specs.find(({ id }) => id === specId)
  if (!spec) throw new UnsupportedError(`the table has no partition spec ${specId}`, { file: table.name })
  const partitioner = new Partitioner(partition ? { ...spec, fields: [] } : spec, schema)
  const folderOf = partitionPaths(spec, schema)
  const maxFileBytes = targetFileBytes ?? targetFileBytesOf(metadata.properties)
  const scan = source && isScan(source) ? source : undefined
  await scan?.ready()
  if (scan) fitter.check(scan.output.fields as readonly StoredField[])

  const writeId = crypto.randomUUID()
  const created = new Map<Upload, { path: string; partition: readonly PartitionValue[] }>()
  async function create(keys: PartitionValues, index: number): Promise<Upload> {
    const values = partition?.values ?? partitioner.valuesOf(keys)
    const path = dataPathOf(metadata, folderOf(values), `${writeId}-${String(index).padStart(5, '0')}.parquet`)
    const { store, path: inStore } = storage.resolve(path)
    const file = await store.create(inStore, { overwrite: true, signal })
    // No reader looks for it yet, so it is published at once, which on S3 takes fewer requests than staging.
    const close = (): Promise<void> => file.close()
    const upload = { name: file.name, write: file.write.bind(file), stage: close, close, abort: file.abort.bind(file) }
    created.set(upload, { path, partition: values })
    return upload
  }

  const adapt = (batch: Batch<unknown>): Batch<unknown> => fitter.fit(batch)
  const { batches } = await batchesOf(fitter.withDefaults(source), { schema: layout.sourceSchema, adapt, signal })
  let rows = 0
  try {
    return await writePartitions<ContentFile>(batches, {
      options: { ...layout.options, threads: threads ?? scan?.description.options.threads, signal },
      maxFileBytes,
      keys: partitioner.keyFields,
      split(batch) {
        rows += batch.length
        onProgress?.({ rows })
        return { keys: partitioner.keysOf(batch.contents.vectors), rows: layout.storedPartOf(batch) }
      },
      create,
      describe: ({ upload, summary, footer }) => ({
        content: 'data',
        ...(created.get(upload) as Pick<ContentFile, 'path' | 'partition'>),
        format: 'PARQUET',
        specId,
        recordCount: summary.rows,
        size: summary.bytes,
        metrics: layout.metricsOf(footer),
        splitOffsets: footer.rowGroups.map(({ fileOffset }) => fileOffset as number),
      }),
    })
  } catch (error) {
    batches.return().catch(() => {})
    await discardFiles(storage, created.values())
    throw error
  }
}
