// Keeps the meaning of oriented polygons in a copy. Only GeoParquet's metadata can say that a ring's direction counts.

import { SchemaIncompatibleError } from '../base/errors.js'
import { mapAhead } from '../base/map-ahead.js'
import { orientedMetadata } from '../geo/geoparquet.js'
import type { ParquetFile } from '../scan/plan/parquet-file.js'
import type { Scan } from '../scan/scan.js'
import { FILES_AT_ONCE } from '../scan/table.js'
import { spatialOf } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'

/** The `geo` metadata that a copy of the scan needs, if any. Where there are geographies, it reads every footer. */
export async function orientationOf(scan: Scan<unknown, unknown>): Promise<{ geo?: string }> {
  const curved = scan.output.fields.filter(({ type }) => (spatialOf(type)?.edges ?? 'PLANAR') !== 'PLANAR')
  if (curved.length === 0) return {}
  const oriented = new Map<string, ParquetFile>()
  const unoriented = new Map<string, string>()
  for await (const file of mapAhead(scan.files(), FILES_AT_ONCE, ({ dataFile }) => dataFile.open(scan.signal))) {
    for (const { name } of curved) {
      const field = fieldNamed(file.fields, name)
      if (field?.isOriented) oriented.set(name, file)
      else if (field) unoriented.set(name, file.name)
      if (!oriented.has(name) || !unoriented.has(name)) continue
      const reason = `its polygons have no orientation, but those of ${oriented.get(name)?.name} have; copy the two kinds apart`
      throw new SchemaIncompatibleError(reason, { file: unoriented.get(name), column: name })
    }
  }
  return oriented.size > 0
    ? { geo: orientedMetadata(Array.from(oriented, ([name, file]) => [name, file.metadata])) }
    : {}
}
