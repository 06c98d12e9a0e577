// The `data_file` of a manifest entry, which describes delete files too.

import { UnsupportedError } from '../../base/errors.js'
import { type Decoder, integer, listOf, text } from '../avro/decoders.js'
import { optional, record, required } from '../avro/record.js'
import { encryptionField, knownCount, nonNegative } from './common-fields.js'
import { type ColumnMetrics, MetricsDecoder } from './metrics.js'
import { type PartitionValue, partitionTuple } from './partition-tuple.js'

export interface ManifestEntry {
  content: 'data' | 'positions' | 'equality'
  path: string
  /** In upper case. */
  format: string
  /** The data sequence number, inherited where the entry has none. */
  sequenceNumber: number
  /** In the order of the request's partition field ids. */
  partition: readonly PartitionValue[]
  /** Absent where the writer did not know it. */
  recordCount?: number
  size: number
  /** Parallel to the request's `metricIds`. */
  metrics: readonly (ColumnMetrics | undefined)[]
  equalityIds?: readonly number[]
  referencedFile?: string
  contentOffset?: number
  contentSize?: number
  isEncrypted: boolean
}

const CONTENTS: readonly ManifestEntry['content'][] = ['data', 'positions', 'equality']

function contentOf(code: number, path: string): ManifestEntry['content'] {
  const content = CONTENTS[code]
  if (!content) throw new UnsupportedError(`the file ${path} has content of kind ${code}, which is not supported`)
  return content
}

/** Leaves the sequence number at 0. */
export function dataFile(
  partitionIds: readonly number[],
  metricIds: readonly number[],
  isVersion1: boolean,
): Decoder<ManifestEntry> {
  const metrics = new MetricsDecoder(metricIds)
  const partitionField = partitionIds.length > 0 ? required : optional
  return record(
    [
      optional(134, 'content', integer),
      required(100, 'file_path', text),
      required(101, 'file_format', text),
      partitionField(102, 'partition', partitionTuple(partitionIds, isVersion1)),
      required(103, 'record_count', integer),
      required(104, 'file_size_in_bytes', nonNegative),
      optional(135, 'equality_ids', listOf(integer)),
      optional(143, 'referenced_data_file', text),
      optional(144, 'content_offset', nonNegative),
      optional(145, 'content_size_in_bytes', nonNegative),
      encryptionField(131),
      ...metrics.fields(),
    ],
    (content, path, format, partition, rows, size, equalityIds, referenced, offset, length, isEncrypted, ...maps) => ({
      content: contentOf(content ?? 0, path),
      path,
      format: format.toUpperCase(),
      sequenceNumber: 0,
      partition: partition ?? [],
      recordCount: knownCount(rows),
      size,
      metrics: metrics.byColumn(maps),
      equalityIds,
      referencedFile: referenced,
      contentOffset: offset,
      contentSize: length,
      isEncrypted: isEncrypted ?? false,
    }),
  )
}
