// GeoParquet's footer metadata, which names the columns of geometries and sums up their rows.

import { isSameJson } from '../../base/json.js'
import type { Field } from '../../schema/field.js'

interface GeoColumn {
  readonly geometry_types?: readonly string[]
  /** The least of each dimension, and then the greatest. */
  readonly bbox?: readonly number[]
  readonly orientation?: string
  readonly covering?: { readonly bbox: { readonly xmin: readonly string[] } }
}

interface GeoMetadata {
  readonly columns: Readonly<Record<string, GeoColumn>>
}

/** The metadata with each column changed, or undefined if it is malformed or `change` refuses a column. */
function withColumns(
  text: string,
  change: (column: GeoColumn, name: string) => GeoColumn | undefined,
): string | undefined {
  try {
    const geo: GeoMetadata = JSON.parse(text)
    const columns = Object.entries(geo.columns).map(([name, column]) => [name, change(column, name)])
    if (columns.some(([, column]) => !column)) return undefined
    const changed = JSON.stringify({ ...geo, columns: Object.fromEntries(columns) })
    return changed === JSON.stringify(geo) ? text : changed
  } catch {
    return undefined
  }
}

/** Undefined unless its columns are copied. A file's bounds would give away coordinates of rows that are left out. */
export function narrowGeoMetadata(text: string, copied: readonly Field[], hasAllRows: boolean): string | undefined {
  const isWritten = (name: string): boolean => copied.some(column => column.name === name)
  return withColumns(text, (column, name) => {
    if (!isWritten(name) || !isWritten(column.covering?.bbox.xmin[0] ?? name)) return undefined
    return hasAllRows ? column : { ...column, bbox: undefined }
  })
}

/** Undefined where either is unknown or crosses the antimeridian. */
function unionOfBounds(a: GeoColumn['bbox'], b: GeoColumn['bbox']): GeoColumn['bbox'] {
  if (!a || a.length !== b?.length) return undefined
  const half = a.length / 2
  if (a[0] > a[half] || b[0] > b[half]) return undefined
  return a.map((bound, i) => (i < half ? Math.min(bound, b[i]) : Math.max(bound, b[i])))
}

/** What gives a column's values their meaning, such as its encoding, coordinate system and edges. */
const meaningOf = ({ geometry_types, bbox, orientation, covering, ...rest }: GeoColumn): object => rest

/** What holds of two files' rows together. Each text has passed `narrowGeoMetadata`. */
export function commonGeoMetadata(first: string, second: string): string | undefined {
  const { columns }: GeoMetadata = JSON.parse(second)
  return withColumns(first, (a, name) => {
    const b = columns[name]
    if (!b || !isSameJson(meaningOf(a), meaningOf(b))) return undefined
    const lists = [a.geometry_types ?? [], b.geometry_types ?? []]
    return {
      ...a,
      // An empty list means that the types are unknown.
      geometry_types: lists.every(types => types.length > 0) ? [...new Set(lists.flat())] : [],
      bbox: unionOfBounds(a.bbox, b.bbox),
      orientation: a.orientation === b.orientation ? a.orientation : undefined,
      covering: isSameJson(a.covering, b.covering) ? a.covering : undefined,
    }
  })
}
