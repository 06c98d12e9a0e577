// What a file says of where a row group's geometries lie. It is loaded only for a filter that has `intersects`.

import { type ColumnRef, columnRef } from '../../expr/expression.js'
import { floatOfKey } from '../../expr/keys.js'
import { type Box, type BoxQuery, mayIntersectWithin, statedBox } from '../../geo/box.js'
import { spatialOf } from '../../schema/field.js'
import { fieldAt } from '../../schema/lookup.js'
import { type RowGroupView, statsOfGroup } from './row-group.js'

/** A writer may have rounded a bound to the nearest FLOAT, rather than outwards. */
const FLOAT_ERROR = 2 ** -23
const LEAST_FLOAT = 2 ** -149

function coveringBound(group: RowGroupView, names: readonly string[], isUpper: boolean): number | undefined {
  const field = fieldAt(group.file.fields, names)
  if (field?.type.kind !== 'float' || field.type.bits < 32 || field.depth > 0) return undefined
  const key = statsOfGroup(group, columnRef(names, field.type), true)[isUpper ? 'max' : 'min']
  if (key === undefined) return undefined
  const bound = floatOfKey(key as bigint)
  const margin = field.type.bits === 32 || field.storedType ? Math.abs(bound) * FLOAT_ERROR + LEAST_FLOAT : 0
  return isUpper ? bound + margin : bound - margin
}

/** The chunk's own box, or else that of GeoParquet's `covering` columns, or else GeoParquet's for the file. */
function boxOf(group: RowGroupView, reference: ColumnRef): Box | undefined {
  const { column, geoBounds } = group.fieldOf(reference) ?? {}
  // A table may call a column a geography, whose file has bounded straight edges.
  const wanted = spatialOf(reference.type)?.edges === 'PLANAR' ? 'GEOMETRY' : 'GEOGRAPHY'
  if (column?.logicalType?.type !== wanted) return undefined
  const { xmin, ymin, xmax, ymax } = group.chunkOf(column).metaData.geospatialStatistics?.bbox ?? {}
  const own = statedBox([xmin, ymin, xmax, ymax])
  if (own || !geoBounds) return own
  const covering = statedBox(geoBounds.covering?.map((names, i) => coveringBound(group, names, i >= 2)) ?? [])
  return covering && covering[0] <= covering[2] ? covering : geoBounds.file
}

export const mayIntersectIn = (group: RowGroupView, reference: ColumnRef): ((query: BoxQuery) => boolean) =>
  mayIntersectWithin(boxOf(group, reference))
