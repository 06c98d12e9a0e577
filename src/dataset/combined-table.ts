// What a table has beyond one file's columns: other files that must fit the first or be merged with it, and columns that
// no file stores. A page that opens a lone file does not load this.

import { InvalidArgumentError } from '../base/errors.js'
import { once } from '../base/lazy.js'
import { mapAhead } from '../base/look-ahead.js'
import type { ParquetFile } from '../file/parquet-file.js'
import type { FoundFile } from '../io/store.js'
import {
  type DataFile,
  FILES_AT_ONCE,
  type ListedFile,
  type ListRequest,
  type PartitionedFile,
  type Table,
} from '../scan/table.js'
import type { Field } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import { promotedTo } from '../schema/merged-types.js'
import { constantField, refuseDefects, type StoredField } from '../schema/stored-field.js'
import type { DeclaredPartitions, OpenOptions } from './options.js'
import { partitionTypesIn } from './partition-types.js'
import {
  fieldsByName,
  fileNames,
  generatedField,
  partitionColumns,
  partitionValuesOf,
  storedBesideFolders,
} from './partitions.js'
import { Reference } from './reference.js'

export interface FileTable extends Table {
  readonly files: readonly DataFile[]
}

/** How files become one table. */
export interface Combination extends Pick<OpenOptions, 'fileNameColumn' | 'rowNumberColumn' | 'signal'> {
  readonly mergeSchema: boolean
  /** False where no folder is taken for a partition. */
  readonly declared: DeclaredPartitions | false
}

const loadPruning = once(() => import('./prune-partitions.js'))

async function* listFiles(
  files: readonly PartitionedFile[],
  hasConstants: boolean,
  request: ListRequest,
  isBackwards: boolean,
): AsyncGenerator<ListedFile, void, void> {
  const { filter, impossible, pushdown } = request.query
  const prunes = pushdown.partitions && (impossible.length > 0 || (filter.length > 0 && hasConstants))
  const listed = prunes
    ? await (await loadPruning()).prunePartitions(files, request)
    : files.map(dataFile => ({ dataFile, filter }))
  for (const file of isBackwards ? listed.reverse() : listed) yield file
}

/** `table` has the files that were `found`, each with its own fields. */
export async function combinedTable(
  table: FileTable,
  found: readonly FoundFile[],
  { declared, mergeSchema, fileNameColumn, rowNumberColumn, signal }: Combination,
): Promise<FileTable> {
  const first = await table.files[0].open(signal)
  const reference = new Reference(first, mergeSchema)
  if (mergeSchema) {
    for await (const file of mapAhead(table.files.slice(1), FILES_AT_ONCE, file => file.open(signal)))
      reference.merge(file)
  }

  const stored = reference.fields()
  const partitionKeys = declared ? partitionColumns(found, declared, stored, partitionTypesIn(first.lazyMetadata)) : []
  const constants = [...partitionKeys]
  const named = fieldsByName(stored, partitionKeys)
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

  /** The fields of the last file that was found to fit, and the touched ones that it was checked for. */
  let fitting:
    | {
        own: readonly StoredField[]
        touched: readonly Field[]
        fields: readonly StoredField[]
        generated: readonly Field[]
      }
    | undefined

  function fieldsOf(
    keys: PartitionedFile['constants'],
    file: ParquetFile,
    touched: readonly Field[],
  ): readonly StoredField[] {
    const touchedKeys =
      fitting?.touched === touched ? fitting.generated : touched.filter(({ name }) => fieldNamed(generated, name))
    const stray = touchedKeys.find(({ name }) => !keys.has(name) && fieldNamed(file.fields, name))
    if (stray) throw storedBesideFolders(file.name, stray.name)
    if (fitting?.own !== file.fields || fitting.touched !== touched) {
      const wanted = touched.filter(isStored)
      refuseDefects(file.fields, wanted, file.name)
      reference.check(file, wanted)
      const fields = mergeSchema ? promotedTo(stored, file.fields) : file.fields
      fitting = { own: file.fields, touched, fields, generated: touchedKeys }
    }
    const given = touchedKeys.filter(({ name }) => keys.has(name))
    if (given.length === 0) return fitting.fields
    return [
      ...fitting.fields.filter(({ name }) => !fieldNamed(given, name)),
      ...given.map(({ name }) => constantField(named.get(name) as Field, keys.get(name) as string | null)),
    ]
  }

  const files = table.files.map(({ size, open }, position): PartitionedFile => {
    const own = new Map<string, string | null>()
    for (const { field, keys } of constants) if (keys[position] !== undefined) own.set(field.name, keys[position])
    return { constants: own, size, open, fieldsOf: (file, touched) => fieldsOf(own, file, touched) }
  })
  return {
    ...table,
    fields: [...named.values()],
    files,
    rowNumberColumn,
    partitionValues: partitionValuesOf(partitionKeys),
    isPartitionedBy: ({ names }) => files[0].constants.has(names[0]),
    list: (request, isBackwards) => listFiles(files, constants.length > 0, request, isBackwards),
  }
}
