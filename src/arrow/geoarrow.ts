// The metadata of the extension `geoarrow.wkb`.

import { DEFAULT_CRS, parseProjJson } from '../schema/crs.js'
import type { Spatial } from '../schema/field.js'

function crsOf(crs: string): { crs?: unknown; crs_type?: string } {
  const definition = parseProjJson(crs)
  if (definition) return { crs: definition, crs_type: 'projjson' }
  // Unlike Parquet, GeoArrow means an unknown system by none.
  if (crs.startsWith('srid:')) return crs === 'srid:0' ? {} : { crs: crs.slice('srid:'.length), crs_type: 'srid' }
  return /^(?!projjson:)\w+:\w+$/.test(crs) ? { crs, crs_type: 'authority_code' } : { crs }
}

export function geoArrowMetadata({ crs, edges }: Spatial): string {
  return JSON.stringify({ ...crsOf(crs || DEFAULT_CRS), edges: edges === 'PLANAR' ? undefined : edges.toLowerCase() })
}
