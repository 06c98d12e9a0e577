// A task as a table of one file, which the scan engine then reads like any other.

import { limitsOf } from '../base/limits.js'
import type { StoredTask } from '../scan/stored/format.js'
import { type Table, tableOfOneFile } from '../scan/table.js'
import { FileSchema, schemaOfFields } from '../schema/file-schema.js'
import type { SchemaElement } from '../schema/schema-element.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'
import { openerFor, type TaskAccess } from './access.js'

export const schemaOf = (schema: StoredTask['schema']): FileSchema =>
  FileSchema.fromSchemaElements(schema as readonly SchemaElement[])

export function tableOf(task: StoredTask, access: TaskAccess): Table {
  const { values = {}, limits, verifyChecksums = true } = task.options
  const schema = schemaOf(task.schema)
  const fields: readonly StoredField[] = storedFields(schema)
  const { file, constants, rowNumberColumn, partitionKeys } = task
  function partitionValues(name: string): (string | null)[] | undefined {
    const own = constants?.find(([key]) => key === name)?.slice(1) as (string | null)[] | undefined
    return own ?? (partitionKeys?.includes(name) ? [] : undefined)
  }
  const table: Table = tableOfOneFile(
    {
      fields,
      rowNumberColumn,
      values,
      caseSensitive: false,
      verifyChecksums,
      limits: limitsOf(limits),
      schemaOf: some => schemaOfFields(some, schema, fields),
      partitionValues,
    },
    // Loaded here, since it needs the kernels and each table format's deletes, and the package's index imports this file.
    async ({ keeper }) =>
      file &&
      (await import('./task-file.js')).dataFileOf(
        { ...task, file },
        table,
        access,
        openerFor(task, access),
        keeper.stats,
      ),
  )
  return table
}
