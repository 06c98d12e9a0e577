// What a file's key-value metadata says of its geometries: GeoParquet's `geo`, and coordinate systems that a schema refers to.

import { nestsWithin } from '../base/nesting.js'
import type { FileMetadata } from '../format/metadata.js'
import { crsName, MAX_CRS_DEPTH } from '../schema/crs.js'
import { FileSchema } from '../schema/file-schema.js'
import { crsKeyOf, EDGE_ALGORITHMS, type LogicalType } from '../schema/parquet-types.js'
import { SchemaElement } from '../schema/schema-element.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'
import { statedBox } from './box.js'

/** A column's entry in the `geo` metadata, not yet validated. */
interface GeoColumn {
  readonly encoding?: unknown
  readonly crs?: unknown
  readonly edges?: unknown
  readonly orientation?: unknown
  readonly bbox?: unknown
  readonly covering?: { readonly bbox?: Readonly<Record<string, unknown>> }
}

const UNKNOWN_CRS = 'srid:0'

/** Arrow's libraries pass a table's metadata on unread, so its `bbox` may be that of other rows. */
const PASSES_METADATA_ON = /parquet-cpp|parquet-rs|polars/i

function geoColumnsOf(text: string | undefined): Map<string, GeoColumn> {
  try {
    const columns: [string, GeoColumn | null][] = Object.entries(JSON.parse(text ?? '').columns)
    return new Map(columns.flatMap(([name, column]) => (column?.encoding === 'WKB' ? [[name, column]] : [])))
  } catch {
    return new Map()
  }
}

function annotationOf({ crs, edges = 'planar' }: GeoColumn): LogicalType | undefined {
  const isUnknown = crs === null || !nestsWithin(crs, MAX_CRS_DEPTH)
  const text = isUnknown ? UNKNOWN_CRS : typeof crs === 'object' ? JSON.stringify(crs) : (crs as string | undefined)
  const named = typeof text === 'string' ? crsName(text) : undefined
  const system = named === undefined ? {} : { crs: named }
  if (edges === 'planar' || edges === null) return { type: 'GEOMETRY', ...system }
  const algorithm = EDGE_ALGORITHMS.find(known => known.toLowerCase() === edges)
  return algorithm && { type: 'GEOGRAPHY', ...system, ...(algorithm !== 'SPHERICAL' && { algorithm }) }
}

const isPath = (path: unknown): path is string[] =>
  Array.isArray(path) && path.length > 0 && path.every(name => typeof name === 'string')

function boundsOf({ bbox, covering }: GeoColumn, createdBy: string | undefined): StoredField['geoBounds'] {
  const paths = ['xmin', 'ymin', 'xmax', 'ymax'].map(bound => covering?.bbox?.[bound])
  const numbers = Array.isArray(bbox) && !PASSES_METADATA_ON.test(createdBy ?? '') ? bbox : []
  const axes = numbers.length / 2
  return {
    covering: paths.every(isPath) ? paths : undefined,
    file: axes >= 2 ? statedBox([0, 1, axes, axes + 1].map(i => numbers[i])) : undefined,
  }
}

/** The schema with annotations for the geometries that the metadata describes. Existing annotations win. */
export function withGeoMetadata(
  stored: FileSchema,
  { keyValueMetadata = [], createdBy }: Pick<FileMetadata, 'keyValueMetadata' | 'createdBy'>,
): { schema: FileSchema; fields: StoredField[] } {
  const values = new Map(keyValueMetadata.map(({ key, value }) => [key, value]))
  const columns = geoColumnsOf(values.get('geo'))
  const topLevel = new Map(stored.root.children.map(node => [node.element, node]))

  function annotationFor(element: SchemaElement): LogicalType | undefined {
    const key = crsKeyOf(element.logicalType)
    const definition = key === undefined ? undefined : values.get(key)
    if (definition) return { ...element.logicalType, crs: crsName(definition) } as LogicalType
    const node = topLevel.get(element)
    const isPlain = node && element.type === 'BYTE_ARRAY' && !node.logicalType && node.repetition !== 'REPEATED'
    const column = isPlain && columns.get(node.name)
    return column ? annotationOf(column) : undefined
  }

  const schema = FileSchema.fromFooter(
    stored.toSchemaElements().map(element => {
      const logicalType = annotationFor(element)
      return logicalType ? new SchemaElement({ ...element, logicalType }) : element
    }),
  )
  const fields = storedFields(schema).map(field => {
    const column = columns.get(field.name)
    const type = field.column?.logicalType?.type
    if (type === 'GEOGRAPHY' && column?.orientation === 'counterclockwise') return { ...field, isOriented: true }
    // Writers take these bounds from the vertices, between which curved edges bulge.
    return column && type === 'GEOMETRY' ? { ...field, geoBounds: boundsOf(column, createdBy) } : field
  })
  return { schema, fields }
}
