// A table made of Parquet files alone: the first gives the schema, and their paths may add columns.

import { InvalidArgumentError, SchemaIncompatibleError } from '../base/errors.js'
import { limitsOf } from '../base/limits.js'
import { mapAhead } from '../base/map-ahead.js'
import { once } from '../base/once.js'
import { copyKeys } from '../crypto/key-options.js'
import type { FoundFile } from '../io/open-source.js'
import { ParquetFile } from '../scan/plan/parquet-file.js'
import { type DataFile, FILES_AT_ONCE, type Table } from '../scan/table.js'
import type { Field } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import { promotedTo } from '../schema/promotion.js'
import { constantField, type StoredField } from '../schema/stored-field.js'
import { schemaOfFields } from '../schema/to-schema.js'
import { generatedField } from './generated.js'
import type { OpenOptions } from './options.js'
import type { PartitionedFile } from './prune-partitions.js'
import { Reference } from './reference.js'

export interface FileTable extends Table {
  readonly files: readonly DataFile[]
}

const loadPathColumns = once(() => import('./partitions.js'))
/** Loaded by the first scan that has a filter. */
const loadPruning = once(() => import('./prune-partitions.js'))

export async function openFileTable(found: readonly FoundFile[], options: OpenOptions): Promise<FileTable> {
  const { signal, partitions = true, mergeSchema = false, fileNameColumn, rowNumberColumn } = options
  const limits = limitsOf(options.limits)
  const opening = { limits, keys: options.keys && copyKeys(options.keys), precedent: {}, readsKeyValues: true }
  const open = async ({ source }: FoundFile, signal: AbortSignal | undefined): Promise<ParquetFile> =>
    ParquetFile.open(await source(signal), signal, opening)
  const first = await open(found[0], signal)
  const reference = new Reference(first, mergeSchema)
  if (mergeSchema) {
    for await (const file of mapAhead(found.slice(1), FILES_AT_ONCE, file => open(file, signal))) reference.merge(file)
  }

  const stored = reference.fields()
  const hasKeys = ({ folders }: FoundFile): boolean => folders.some(folder => folder.includes('='))
  const declared = partitions === true ? found.some(hasKeys) && {} : partitions
  const partitionKeys = declared ? (await loadPathColumns()).partitionColumns(found, declared, stored) : []
  const constants = [...partitionKeys]
  // A key that stands in for a stored column takes that column's place.
  const named = new Map([...stored, ...constants.map(({ field }) => field)].map(field => [field.name, field]))
  const addField = (option: string, field: StoredField): void => {
    if (named.has(field.name))
      throw new InvalidArgumentError(`${option} cannot be ${field.name}: there is such a column`)
    named.set(field.name, field)
  }
  if (fileNameColumn !== undefined) {
    const column = (await loadPathColumns()).fileNames(fileNameColumn, found)
    addField('fileNameColumn', column.field)
    constants.push(column)
  }
  if (rowNumberColumn !== undefined) addField('rowNumberColumn', generatedField(rowNumberColumn, 'int64', false))

  const generated = constants.map(({ field }) => field)
  const isStored = ({ name }: Field): boolean => name !== rowNumberColumn && !fieldNamed(generated, name)

  function fieldsOf(
    keys: PartitionedFile['constants'],
    file: ParquetFile,
    touched: readonly Field[],
  ): readonly StoredField[] {
    const stray = touched.find(
      ({ name }) => fieldNamed(generated, name) && !keys.has(name) && fieldNamed(file.fields, name),
    )
    if (stray) {
      const reason = 'the file stores it, but other files take it from their folders; partitions: false ignores those'
      throw new SchemaIncompatibleError(reason, { file: file.name, column: stray.name })
    }
    reference.check(file, touched.filter(isStored))
    const fields = mergeSchema ? promotedTo(stored, file.fields) : file.fields
    if (keys.size === 0) return fields
    const given = Array.from(keys, ([name, key]) => constantField(named.get(name) as Field, key))
    return [...fields.filter(({ name }) => !keys.has(name)), ...given]
  }

  const files = found.map(({ source, size }, position): PartitionedFile => {
    const own = new Map(
      constants.flatMap(({ field, keys }) => (keys[position] === undefined ? [] : [[field.name, keys[position]]])),
    )
    return {
      constants: own,
      size: async signal => size ?? (position === 0 ? first.source : await source(signal)).size,
      open: async signal => (position === 0 ? first : open(found[position], signal)),
      fieldsOf: (file, touched) => fieldsOf(own, file, touched),
    }
  })
  return {
    fields: [...named.values()],
    files,
    rowNumberColumn,
    values: { ...options.values },
    caseSensitive: options.caseSensitive ?? false,
    verifyChecksums: options.verifyChecksums ?? true,
    limits,
    checksLazily: options.schemaCheck === 'lazy',
    schemaOf: fields => schemaOfFields(fields, first.schema, first.fields),
    partitionValues: name => partitionKeys.find(({ field }) => field.name === name)?.keys.map(key => key ?? null),
    isPartitionedBy: ({ names }) => files[0].constants.has(names[0]),
    async *list(planning, isBackwards) {
      const { filter, impossible, pushdown } = planning.query
      const prunes = pushdown.partitions && (impossible.length > 0 || (filter.length > 0 && constants.length > 0))
      const listed = prunes
        ? await (await loadPruning()).prunePartitions(files, planning)
        : files.map(dataFile => ({ dataFile, filter }))
      yield* isBackwards ? listed.reverse() : listed
    },
  }
}
