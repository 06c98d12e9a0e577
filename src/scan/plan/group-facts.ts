// What is known of a row group's values without a look at them.

import { keyOfConstant } from '../../expr/constants.js'
import { constantFacts, type Facts } from '../../expr/facts.js'
import type { ColumnRef } from '../../expr/filter.js'
import { factsOfStatistics } from '../../expr/statistics.js'
import { hasColumns, type StoredField } from '../../schema/stored-field.js'
import type { RowGroupView } from './row-group.js'

function statedFacts(group: RowGroupView, field: StoredField): Facts {
  const rows = group.rowCount
  const provenance = group.file.parquet.provenanceOf(field)
  if (provenance && group.file.parquet.isLocked(group.index, provenance.column)) return { rows }
  if (provenance) return factsOfStatistics(group.chunkOf(provenance.column).metaData.statistics ?? {}, rows, provenance)
  if (field.definedLevel === 0) return { rows, nullCount: 0 }
  if (field.type.kind !== 'struct' && field.type.kind !== 'variant') return { rows }
  // A struct is null in no row in which one of its fields is not, and in every row in which a required one is.
  for (const child of field.children.filter(child => child.type.kind !== 'null' && hasColumns(child))) {
    const { nullCount } = statedFacts(group, child)
    if (nullCount === 0 || (nullCount !== undefined && !child.nullable)) return { rows, nullCount }
  }
  return { rows }
}

/** With `believesStatistics` false, only what the schema and the file's constants show. */
export function factsOfGroup(group: RowGroupView, reference: ColumnRef, believesStatistics: boolean): Facts {
  const { rowCount: rows, firstRow } = group
  if (group.isRowNumber(reference.names[0]))
    return { ...constantFacts(BigInt(firstRow), rows), max: BigInt(firstRow + rows - 1) }
  const field = group.fieldOf(reference)
  if (!field || field.type.kind === 'null' || field.constant === null) return constantFacts(null, rows)
  if (field.constant !== undefined) {
    const facts =
      typeof field.constant === 'string' ? constantFacts(keyOfConstant(field.constant, field), rows) : { rows }
    // It is null wherever a struct around it is.
    return { ...facts, nullCount: field.definedLevel === 0 ? 0 : undefined }
  }
  return believesStatistics ? statedFacts(group, field) : { rows }
}
