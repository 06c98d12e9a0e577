// A table made of Parquet files alone: the first gives the schema, and their paths may add columns.

import { InvalidArgumentError } from '../base/errors.js'
import { mapAhead } from '../base/map-ahead.js'
import type { FoundFile } from '../io/open-source.js'
import { ParquetFile } from '../scan/plan/parquet-file.js'
import type { DataFile, Table } from '../scan/table.js'
import type { Field } from '../schema/field.js'
import { FileSchema } from '../schema/file-schema.js'
import { fieldNamed } from '../schema/lookup.js'
import { SchemaElement } from '../schema/schema-element.js'
import type { StoredField } from '../schema/stored-field.js'
import { elementsOfField, elementsOfNode } from '../schema/to-elements.js'
import type { OpenOptions } from './options.js'
import { type ConstantColumn, generatedField, keyOfValue, partitionColumns } from './partitions.js'
import { Reference } from './reference.js'

const FILES_AT_ONCE = 16

/** A column that is whole keeps the elements that the first file has for it, legacy shapes included. */
function schemaOf(fields: readonly Field[], first: ParquetFile): FileSchema {
  if (fields.length === first.fields.length && fields.every((field, i) => field === first.fields[i]))
    return first.schema
  const { root } = first.schema
  const nodes = new Map(first.fields.map((field, i) => [field as Field, root.children[i]]))
  const elements = fields.flatMap(field => {
    const node = nodes.get(field)
    return node?.name === field.name ? elementsOfNode(node) : elementsOfField(field as StoredField)
  })
  return FileSchema.fromFooter([new SchemaElement({ ...root.element, numChildren: fields.length }), ...elements])
}

function fileNames(name: string, files: readonly FoundFile[]): ConstantColumn {
  const field = generatedField(name, 'string', false)
  return { field, keys: files.map(file => keyOfValue(file.name, field, file.name)) }
}

export async function openFileTable(found: readonly FoundFile[], options: OpenOptions): Promise<Table> {
  const { signal, partitions = true, mergeSchema = false, fileNameColumn, rowNumberColumn } = options
  const first = await ParquetFile.open(await found[0].source(), signal)
  const reference = new Reference(first, mergeSchema)
  if (mergeSchema) {
    const open = async ({ source }: FoundFile): Promise<ParquetFile> => ParquetFile.open(await source(), signal)
    for await (const file of mapAhead(found.slice(1), FILES_AT_ONCE, open)) reference.merge(file)
  }

  const constants = partitions ? partitionColumns(found, partitions === true ? {} : partitions) : []
  // As in Spark, a folder's value stands in for a column of the same name, in that column's place.
  const named = new Map(
    [...reference.fields(), ...constants.map(({ field }) => field)].map(field => [field.name, field]),
  )
  const addField = (option: string, field: StoredField): void => {
    if (named.has(field.name))
      throw new InvalidArgumentError(`${option} cannot be ${field.name}: there is such a column`)
    named.set(field.name, field)
  }
  if (fileNameColumn !== undefined) {
    const column = fileNames(fileNameColumn, found)
    addField('fileNameColumn', column.field)
    constants.push(column)
  }
  if (rowNumberColumn !== undefined) addField('rowNumberColumn', generatedField(rowNumberColumn, 'int64', false))

  const generated = constants.map(({ field }) => field)
  const isStored = ({ name }: Field): boolean => name !== rowNumberColumn && !fieldNamed(generated, name)
  const files = found.map(
    ({ source }, position): DataFile => ({
      constants: new Map(constants.map(({ field, keys }) => [field.name, keys[position]])),
      source,
      open: async signal => (position === 0 ? first : ParquetFile.open(await source(), signal)),
    }),
  )
  return {
    fields: [...named.values()],
    files,
    rowNumberColumn,
    values: { ...options.values },
    caseSensitive: options.caseSensitive ?? false,
    verifyChecksums: options.verifyChecksums ?? true,
    checksLazily: options.schemaCheck === 'lazy',
    schemaOf: fields => schemaOf(fields, first),
    check: (file, touched) => reference.check(file, touched.filter(isStored)),
  }
}
