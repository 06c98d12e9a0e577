import { projectFields } from '../../src/scan/plan/build-task.js'
import { quoteName } from '../../src/schema/path.js'
import { columnsOf } from '../../src/schema/stored-field.js'
import { scanOf } from './query.js'
import type { Version } from './source.js'

/** The top-level columns of which the first file has encrypted no part, as `select` takes them. */
export async function clearColumns(version: Version, signal: AbortSignal): Promise<string[]> {
  const { fields } = version.table
  for await (const { dataFile } of scanOf(version, { signal }).files()) {
    const parquet = await dataFile.open(signal)
    if (!parquet.keyOf) return fields.map(({ name }) => quoteName(name))
    const tries = await Promise.allSettled(
      fields.map(async field =>
        parquet.unlock(columnsOf(projectFields(dataFile.fieldsOf(parquet, [field]), [field], parquet.secrecyOf))),
      ),
    )
    return fields.filter((_, i) => tries[i].status === 'fulfilled').map(({ name }) => quoteName(name))
  }
  return []
}
