// Reads a task's file as its Iceberg table would: by field id, and without the deleted rows.

import { DeleteIndex } from '../iceberg/deletes/delete-index.js'
import type { ManifestEntry } from '../iceberg/manifests/manifest.js'
import { KeyColumns } from '../iceberg/plan/key-columns.js'
import { type Fallbacks, mappingRules } from '../iceberg/plan/mapping-rules.js'
import { initialValue } from '../iceberg/plan/values.js'
import type { ScanStats } from '../scan/stats.js'
import type { DeleteFile, IcebergPart } from '../scan/stored/format.js'
import { fromJsonSafe } from '../scan/stored/format.js'
import type { DataFile, Table } from '../scan/table.js'
import type { StoredField } from '../schema/stored-field.js'
import { mapColumns } from '../table/column-mapping.js'
import type { OpenLocation } from './access.js'

/** The planner has chosen the deletes that apply, so they count as later than the data, and in its partition. */
const ONE_PARTITION = { keyOf: () => '', isUnpartitioned: false }
const ENTRY = { format: 'PARQUET', sequenceNumber: 1, partition: [], metrics: [], isEncrypted: false }

function entryOf(file: DeleteFile, dataPath: string): ManifestEntry {
  const entry = { ...ENTRY, path: file.location, size: file.size }
  if (file.kind === 'equality') return { ...entry, content: 'equality', equalityIds: file.fieldIds }
  const positions = { ...entry, content: 'positions', referencedFile: dataPath } as const
  if (file.kind === 'positions') return positions
  return { ...positions, format: 'PUFFIN', contentOffset: file.offset, contentSize: file.length }
}

export function icebergFile(
  { nameMapping, partition, filledStructs, defaults, deletes, path = '' }: IcebergPart,
  { fields, limits, verifyChecksums }: Table,
  open: OpenLocation,
  stats: ScanStats,
): Pick<DataFile, 'deletes' | 'fieldsOf'> {
  const columns = new KeyColumns(fields as readonly StoredField[], nameMapping)
  const storage = { open, nameOf: (location: string) => location }
  const index = new DeleteIndex({ columns, storage, limits, verifyChecksums, precedent: {} }, stats)
  for (const file of deletes) index.add(entryOf(file, path), ONE_PARTITION)
  const fallbacks: Fallbacks = {
    partitionValue: ({ id = -1 }) => partition[id],
    fillsStruct: ({ id = -1 }) => filledStructs.includes(id),
    nameMapping: columns.nameMapping,
    lastResort: field => initialValue(field, ({ id = -1 }) => fromJsonSafe(defaults[id])),
  }
  return {
    deletes: index.of({ ...ENTRY, content: 'data', path, size: 0, sequenceNumber: 0 }, ONE_PARTITION),
    fieldsOf: (file, touched) => mapColumns(file, touched, mappingRules(fallbacks)),
  }
}
