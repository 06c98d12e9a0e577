// The Avro schemas of manifests and manifest lists, in each format version.

import type { AvroField, AvroSchema } from './avro.js'

export type FormatVersion = 1 | 2 | 3

export const requiredAvro = (id: number, name: string, type: AvroSchema): AvroField => ({ name, type, 'field-id': id })

export function optionalAvro(id: number, name: string, type: AvroSchema): AvroField {
  return { ...requiredAvro(id, name, ['null', type]), default: null }
}

export const avroRecord = (name: string, fields: readonly AvroField[]): AvroSchema => ({ type: 'record', name, fields })

const list = (id: number, items: AvroSchema): AvroSchema => ({ type: 'array', items, 'element-id': id })
const when = (condition: boolean, ...fields: AvroField[]): AvroField[] => (condition ? fields : [])

function byColumn(id: number, name: string, keyId: number, values: AvroSchema): AvroField {
  const pair = [requiredAvro(keyId, 'key', 'int'), requiredAvro(keyId + 1, 'value', values)]
  return optionalAvro(id, name, {
    type: 'array',
    logicalType: 'map',
    items: avroRecord(`k${keyId}_v${keyId + 1}`, pair),
  })
}

export function manifestSchema(version: FormatVersion, partitionFields: readonly AvroField[]): AvroSchema {
  const dataFile = avroRecord('r2', [
    ...when(version > 1, requiredAvro(134, 'content', 'int')),
    requiredAvro(100, 'file_path', 'string'),
    requiredAvro(101, 'file_format', 'string'),
    requiredAvro(102, 'partition', avroRecord('r102', partitionFields)),
    requiredAvro(103, 'record_count', 'long'),
    requiredAvro(104, 'file_size_in_bytes', 'long'),
    ...when(version === 1, requiredAvro(105, 'block_size_in_bytes', 'long')),
    byColumn(108, 'column_sizes', 117, 'long'),
    byColumn(109, 'value_counts', 119, 'long'),
    byColumn(110, 'null_value_counts', 121, 'long'),
    byColumn(137, 'nan_value_counts', 138, 'long'),
    byColumn(125, 'lower_bounds', 126, 'bytes'),
    byColumn(128, 'upper_bounds', 129, 'bytes'),
    optionalAvro(131, 'key_metadata', 'bytes'),
    optionalAvro(132, 'split_offsets', list(133, 'long')),
    ...when(version > 1, optionalAvro(135, 'equality_ids', list(136, 'int'))),
    optionalAvro(140, 'sort_order_id', 'int'),
    ...when(version > 2, optionalAvro(142, 'first_row_id', 'long')),
    ...when(version > 1, optionalAvro(143, 'referenced_data_file', 'string')),
    ...when(
      version > 2,
      optionalAvro(144, 'content_offset', 'long'),
      optionalAvro(145, 'content_size_in_bytes', 'long'),
    ),
  ])
  return avroRecord('manifest_entry', [
    requiredAvro(0, 'status', 'int'),
    (version > 1 ? optionalAvro : requiredAvro)(1, 'snapshot_id', 'long'),
    ...when(version > 1, optionalAvro(3, 'sequence_number', 'long'), optionalAvro(4, 'file_sequence_number', 'long')),
    requiredAvro(2, 'data_file', dataFile),
  ])
}

export function manifestListSchema(version: FormatVersion): AvroSchema {
  const count = version > 1 ? requiredAvro : optionalAvro
  const summary = avroRecord('r508', [
    requiredAvro(509, 'contains_null', 'boolean'),
    optionalAvro(518, 'contains_nan', 'boolean'),
    optionalAvro(510, 'lower_bound', 'bytes'),
    optionalAvro(511, 'upper_bound', 'bytes'),
  ])
  return avroRecord('manifest_file', [
    requiredAvro(500, 'manifest_path', 'string'),
    requiredAvro(501, 'manifest_length', 'long'),
    requiredAvro(502, 'partition_spec_id', 'int'),
    ...when(
      version > 1,
      requiredAvro(517, 'content', 'int'),
      requiredAvro(515, 'sequence_number', 'long'),
      requiredAvro(516, 'min_sequence_number', 'long'),
    ),
    requiredAvro(503, 'added_snapshot_id', 'long'),
    count(504, 'added_files_count', 'int'),
    count(505, 'existing_files_count', 'int'),
    count(506, 'deleted_files_count', 'int'),
    count(512, 'added_rows_count', 'long'),
    count(513, 'existing_rows_count', 'long'),
    count(514, 'deleted_rows_count', 'long'),
    optionalAvro(507, 'partitions', list(508, summary)),
    optionalAvro(519, 'key_metadata', 'bytes'),
    ...when(version > 2, optionalAvro(520, 'first_row_id', 'long')),
  ])
}
