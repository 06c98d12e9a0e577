// A task as a table of one file, which the scan engine then reads like any other.

import { InvalidArgumentError } from '../base/errors.js'
import { limitsOf } from '../base/limits.js'
import { ParquetFile } from '../file/parquet-file.js'
import type { ScanStats } from '../scan/stats.js'
import type { FileStamp, StoredTask } from '../scan/stored/format.js'
import { type DataFile, type Table, tableOfOneFile } from '../scan/table.js'
import { FileSchema } from '../schema/file-schema.js'
import { fieldNamed } from '../schema/lookup.js'
import { promotedTo } from '../schema/promotion.js'
import type { SchemaElement } from '../schema/schema-element.js'
import { constantField, type StoredField, storedFields } from '../schema/stored-field.js'
import { schemaOfFields } from '../schema/to-schema.js'
import { openerFor, type TaskAccess } from './access.js'

export const schemaOf = ({ schema }: Pick<StoredTask, 'schema'>): FileSchema =>
  FileSchema.fromSchemaElements(schema as readonly SchemaElement[])

/** The planner has checked the file's columns against the table's, and the file has not changed since. */
function byName({ constants = [] }: StoredTask, table: Table): Pick<DataFile, 'fieldsOf'> {
  const given = constants.map(([name, value]) => {
    const field = fieldNamed(table.fields, name)
    if (!field) throw new InvalidArgumentError(`task.constants names ${name}, which task.schema lacks`)
    return constantField(field, value)
  })
  function fieldsOf({ fields }: ParquetFile): StoredField[] {
    const stored = fields.filter(({ name }) => !fieldNamed(given, name))
    return [...promotedTo(table.fields as readonly StoredField[], stored), ...given]
  }
  return { fieldsOf }
}

async function dataFileOf(
  task: StoredTask & { file: FileStamp },
  table: Table,
  access: TaskAccess,
  stats: ScanStats,
): Promise<DataFile> {
  const { file: stamp, iceberg, rowGroups } = task
  const { checkVersion, checkFooter } = await import('../scan/stored/stamp.js')
  const openLocation = openerFor(task, access)
  const opening = { limits: table.limits, ...(!iceberg && { keys: access.keys, readsKeyValues: true }) }
  async function open(signal: AbortSignal | undefined): Promise<ParquetFile> {
    const source = await openLocation(stamp.location, signal)
    checkVersion(source, stamp)
    const file = await ParquetFile.open(source, signal, opening)
    await checkFooter(file, stamp)
    const stray = rowGroups.find(index => index >= file.metadata.rowGroups.length)
    if (stray === undefined) return file
    throw new InvalidArgumentError(`the task names row group ${stray}, which is not there`, { file: file.name })
  }
  const columns = iceberg
    ? (await import('./iceberg-file.js')).icebergFile(iceberg, table, openLocation, stats)
    : byName(task, table)
  return { ...columns, rowGroups: new Set(rowGroups), size: () => stamp.size, open }
}

export function tableOf(task: StoredTask, access: TaskAccess): Table {
  const { values = {}, limits, verifyChecksums = true } = task.options
  const schema = schemaOf(task)
  const fields: readonly StoredField[] = storedFields(schema)
  const { file, constants, rowNumberColumn } = task
  const table: Table = tableOfOneFile(
    {
      fields,
      rowNumberColumn,
      values,
      caseSensitive: false,
      verifyChecksums,
      limits: limitsOf(limits),
      schemaOf: some => schemaOfFields(some, schema, fields),
      partitionValues: name => constants?.find(([key]) => key === name)?.slice(1) as (string | null)[] | undefined,
    },
    ({ keeper }) => file && dataFileOf({ ...task, file }, table, access, keeper.stats),
  )
  return table
}
