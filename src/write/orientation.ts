// Keeps the meaning of oriented polygons in a copy. Only GeoParquet's metadata can say that a ring's direction counts.

import { SchemaIncompatibleError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import type { ParquetFile } from '../file/parquet-file.js'
import type { Scan } from '../scan/scan.js'
import { spatialOf } from '../schema/field.js'

const FILES_AT_ONCE = 8

/** What a file's `geo` metadata says of a column, without what may be untrue of other rows. */
function describeColumn({ metadata }: ParquetFile, name: string): object {
  const { columns } = JSON.parse(metadata.keyValueMetadata?.findLast(({ key }) => key === 'geo')?.value as string)
  return { ...columns[name], geometry_types: [], bbox: undefined, covering: undefined }
}

/** The `geo` metadata that a copy of the scan needs, if any. Where there are geographies, it reads every footer. */
export async function orientationOf(scan: Scan<unknown, unknown>): Promise<string | undefined> {
  const curved = scan.output.fields.filter(({ type }) => (spatialOf(type)?.edges ?? 'PLANAR') !== 'PLANAR')
  if (curved.length === 0) return undefined
  const oriented = new Map<string, ParquetFile>()
  const unoriented = new Map<string, string>()
  for await (const file of mapAhead(scan.files(), FILES_AT_ONCE, ({ dataFile }) => dataFile.open(scan.signal))) {
    for (const { name } of curved) {
      const field = file.fields.find(some => some.name === name)
      if (field?.isOriented) oriented.set(name, file)
      else if (field) unoriented.set(name, file.name)
      if (!oriented.has(name) || !unoriented.has(name)) continue
      const reason = `its polygons have no orientation, but those of ${oriented.get(name)?.name} have; copy the two kinds apart`
      throw new SchemaIncompatibleError(reason, { file: unoriented.get(name), column: name })
    }
  }
  if (oriented.size === 0) return undefined
  const columns = Array.from(oriented, ([name, file]) => [name, describeColumn(file, name)])
  return JSON.stringify({ version: '1.1.0', primary_column: columns[0][0], columns: Object.fromEntries(columns) })
}
