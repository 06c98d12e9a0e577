// Writes a manifest, and the record that a manifest list has for it.

import { type AvroOptions, type AvroRecord, type AvroSchema, writeAvro } from './avro.js'
import type { ContentFile } from './content-files.js'
import { type FormatVersion, manifestSchema, optionalAvro } from './manifest-schemas.js'
import { type Metrics, summariseStored } from './metrics.js'
import { resultTypeOf } from './partitions.js'
import type { Schemas } from './schemas.js'
import { avroTypeOf, leafTypeOf } from './types.js'

/** In the order of their codes. */
const STATUSES = ['existing', 'added', 'deleted'] as const
const CONTENTS = ['data', 'positions', 'equality']

export interface Entry {
  readonly status: (typeof STATUSES)[number]
  readonly file: ContentFile
  readonly snapshotId: bigint
  /** Of the commit that added the file. */
  readonly addedIn: number
}

export interface ManifestOptions {
  readonly avro?: AvroOptions
  /** Edits an Avro `manifest_entry`, whose keys are the specification's names. */
  readonly editEntry?: (entry: AvroRecord & { data_file: AvroRecord }, file: ContentFile) => void
  /** Gives the Avro schema to write a manifest with. */
  readonly editManifestSchema?: (schema: AvroSchema) => AvroSchema
}

const isPresent = (value: unknown): boolean => value !== null && value !== undefined
const dataSequenceOf = ({ file, addedIn }: Entry): number => file.sequenceNumber ?? addedIn

function entryRecord(entry: Entry, partition: AvroRecord): AvroRecord & { data_file: AvroRecord } {
  const { status, file, snapshotId, addedIn } = entry
  const ids = Object.keys(file.metrics).map(Number)
  function pairs(name: keyof Metrics): AvroRecord[] | undefined {
    const present = ids.map(key => ({ key, value: file.metrics[key][name] })).filter(({ value }) => isPresent(value))
    return present.length > 0 ? present : undefined
  }
  return {
    status: STATUSES.indexOf(status),
    snapshot_id: snapshotId,
    sequence_number: status === 'added' ? file.sequenceNumber : dataSequenceOf(entry),
    file_sequence_number: status === 'added' ? undefined : addedIn,
    data_file: {
      content: CONTENTS.indexOf(file.content),
      file_path: file.path,
      file_format: file.format,
      partition,
      record_count: file.recordCount,
      file_size_in_bytes: file.size,
      block_size_in_bytes: 64 << 20,
      key_metadata: file.keyMetadata,
      equality_ids: file.equalityIds,
      referenced_data_file: file.referencedFile,
      content_offset: file.contentOffset,
      content_size_in_bytes: file.contentSize,
      value_counts: pairs('values'),
      null_value_counts: pairs('nulls'),
      nan_value_counts: pairs('nans'),
      lower_bounds: pairs('lower'),
      upper_bounds: pairs('upper'),
    },
  }
}

function fieldSummary(type: string, values: readonly unknown[]): AvroRecord {
  const present = values.filter(isPresent)
  const { nans = 0, lower, upper } = summariseStored(type, present.map(leafTypeOf(type).store))
  return { contains_null: !values.every(isPresent), contains_nan: nans > 0, lower_bound: lower, upper_bound: upper }
}

function countsOf(entries: readonly Entry[]): AvroRecord {
  const counts: AvroRecord = {}
  for (const status of STATUSES) {
    const files = entries.filter(entry => entry.status === status).map(({ file }) => file)
    counts[`${status}_files_count`] = files.length
    counts[`${status}_rows_count`] = files.reduce((sum, file) => sum + Math.max(file.recordCount, 0), 0)
  }
  return counts
}

/** The entries share a spec, and are all data or all deletes. `listed` lacks what only the commit knows. */
export function writeManifest(
  table: Schemas & { formatVersion: FormatVersion },
  entries: readonly Entry[],
  { avro, editEntry, editManifestSchema = schema => schema }: ManifestOptions,
): { bytes: Uint8Array; listed: AvroRecord } {
  const { specId, content } = entries[0].file
  const { fields } = table.specs[specId]
  const types = fields.map(field => resultTypeOf(field.transform, table.typeOf(field['source-id'])))
  const avroTypes = types.map((type, i) => avroTypeOf(type, `fixed_${i}`))
  const partitionFields = fields.map((field, i) => optionalAvro(field['field-id'], field.name, avroTypes[i].schema))

  function* records(): Generator<AvroRecord> {
    for (const entry of entries) {
      const values = entry.file.partition.map((value, i) => (isPresent(value) ? avroTypes[i].encode(value) : null))
      const record = entryRecord(entry, Object.fromEntries(fields.map(({ name }, i) => [name, values[i]])))
      editEntry?.(record, entry.file)
      yield record
    }
  }

  const metadata = {
    schema: JSON.stringify(table.schema, (_, value) => (typeof value === 'bigint' ? Number(value) : value)),
    'schema-id': String(table.schema['schema-id']),
    'partition-spec': JSON.stringify(fields),
    'partition-spec-id': String(specId),
    'format-version': String(table.formatVersion),
    content: content === 'data' ? 'data' : 'deletes',
    ...avro?.metadata,
  }
  const schema = editManifestSchema(manifestSchema(table.formatVersion, partitionFields))
  const bytes = writeAvro(schema, records(), { ...avro, metadata })
  const sequences = entries.filter(({ status }) => status !== 'deleted').map(dataSequenceOf)
  const valuesAt = (i: number): unknown[] => entries.map(({ file }) => file.partition[i])
  const listed = {
    manifest_length: bytes.length,
    partition_spec_id: specId,
    content: Number(content !== 'data'),
    ...(sequences.length > 0 && { min_sequence_number: sequences.reduce((a, b) => Math.min(a, b)) }),
    partitions: types.map((type, i) => fieldSummary(type, valuesAt(i))),
    ...countsOf(entries),
  }
  return { bytes, listed }
}
