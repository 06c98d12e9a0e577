import { type Field, someType, spatialOf } from '../schema/field.js'
import type { Reading } from '../vector/value-options.js'
import type { Table } from './table.js'

/** How some of a table's fields become values. The converters of rare types are loaded only for fields that have them. */
export async function readingOf(
  { values, limits }: Pick<Table, 'values' | 'limits'>,
  fields: readonly Field[],
): Promise<Reading> {
  const reading = { ...values, limits }
  const variants = someType(fields, ({ kind }) => kind === 'variant') ? await import('../variant/values.js') : undefined
  const wantsGeoJson = values.geometry === 'geojson' && someType(fields, type => spatialOf(type) !== undefined)
  const geometries = wantsGeoJson ? await import('../geo/geojson.js') : undefined
  return {
    ...reading,
    variants: variants?.variantConverter(reading),
    geometries: geometries?.geoJsonConverter(reading),
  }
}
