// `open`, and the table that it makes of Parquet files: the first gives the schema, and their paths may add columns.

import {
  aBoolean,
  anAbortSignal,
  checkChoice,
  checkInteger,
  checkMethods,
  invalidArgument,
  isObject,
  type OptionCheck,
  oneOf,
  optionsOf,
  refuseSurplus,
} from '../base/arguments.js'
import { InvalidArgumentError, SchemaIncompatibleError } from '../base/errors.js'
import { once } from '../base/lazy.js'
import { checkLimits, type Limits, limitsOf } from '../base/limits.js'
import { mapAhead } from '../base/look-ahead.js'
import { checkKeyOptions, copyKeys, type KeyOptions } from '../crypto/key-options.js'
import { ParquetFile } from '../file/parquet-file.js'
import type { FileMetadata } from '../format/metadata.js'
import { hasChanged, isSameVersion } from '../io/byte-source.js'
import { fileFinder, type Source } from '../io/open-source.js'
import { REMOTE_CHECKS, type RemoteOptions } from '../io/remote/options.js'
import type { FoundFile, ScanToken } from '../io/store.js'
import { Scan, type ScanOptions } from '../scan/scan.js'
import {
  type DataFile,
  FILES_AT_ONCE,
  type ListedFile,
  type ListRequest,
  type PartitionedFile,
  type Table,
} from '../scan/table.js'
import type { Field } from '../schema/field.js'
import type { FileSchema } from '../schema/file-schema.js'
import { schemaOfFields } from '../schema/file-schema.js'
import { fieldNamed } from '../schema/lookup.js'
import { promotedTo } from '../schema/promotion.js'
import { constantField, type StoredField } from '../schema/stored-field.js'
import { checkValueOptions, type ValueOptions } from '../vector/value-options.js'
import { type DeclaredPartitions, fileNames, GENERATED_TYPES, generatedField, partitionColumns } from './partitions.js'
import { Reference } from './reference.js'

export interface FileTable extends Table {
  readonly files: readonly DataFile[]
}

/** It is part of the engine, which a look at a schema need not load. */
const loadPruning = once(() => import('../scan/plan/prune.js'))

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

export async function openFileTable(found: readonly FoundFile[], options: OpenOptions): Promise<FileTable> {
  const { signal, partitions = true, mergeSchema = false, fileNameColumn, rowNumberColumn } = options
  const limits = limitsOf(options.limits)
  const opening = { limits, keys: options.keys && copyKeys(options.keys), precedent: {}, readsKeyValues: true }
  const open = async ({ source }: FoundFile, signal: AbortSignal | undefined, scan?: ScanToken): Promise<ParquetFile> =>
    ParquetFile.open(await source(signal, scan), signal, opening)
  const first = await open(found[0], signal)
  const reference = new Reference(first, mergeSchema)
  if (mergeSchema) {
    for await (const file of mapAhead(found.slice(1), FILES_AT_ONCE, file => open(file, signal))) reference.merge(file)
  }

  const stored = reference.fields()
  const hasKeys = ({ folders }: FoundFile): boolean => folders.some(folder => folder.includes('='))
  const declared = partitions === true ? found.some(hasKeys) && {} : partitions
  const partitionKeys = declared ? partitionColumns(found, declared, stored) : []
  const constants = [...partitionKeys]
  // A key that stands in for a stored column takes that column's place.
  const named = new Map([...stored, ...constants.map(({ field }) => field)].map(field => [field.name, field]))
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
    if (stray) {
      const reason = 'the file stores it, but other files take it from their folders; partitions: false ignores those'
      throw new SchemaIncompatibleError(reason, { file: file.name, column: stray.name })
    }
    if (fitting?.own !== file.fields || fitting.touched !== touched) {
      reference.check(file, touched.filter(isStored))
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

  let firstScan: ScanToken | undefined

  /**
   * Its footer may answer a scan by itself. A remote file's opening serves the first scan, and a lone one is not asked
   * after that either, since that would double a lookup's round trips.
   */
  async function checkedFirst(signal: AbortSignal | undefined, scan: ScanToken | undefined): Promise<ParquetFile> {
    firstScan ??= scan
    const isAsked = scan && (first.source.localFile || (found.length > 1 && scan !== firstScan))
    if (isAsked && !isSameVersion(first.source, await found[0].source(signal, scan))) throw hasChanged(first.name)
    return first
  }

  const files = found.map(({ source, size }, position): PartitionedFile => {
    const own = new Map<string, string | null>()
    for (const { field, keys } of constants) if (keys[position] !== undefined) own.set(field.name, keys[position])
    return {
      constants: own,
      size: async signal => size ?? (position === 0 ? first.source : await source(signal)).size,
      open: (signal, scan) => (position === 0 ? checkedFirst(signal, scan) : open(found[position], signal, scan)),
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
    list: (request, isBackwards) => listFiles(files, constants.length > 0, request, isBackwards),
  }
}

/** How `open` finds and reads files. */
export interface OpenOptions extends RemoteOptions {
  /** Which JavaScript type each kind of column becomes. */
  readonly values?: ValueOptions
  /** Takes the union of all files' columns, with null for what a file lacks, and widens types. It reads every footer. */
  readonly mergeSchema?: boolean
  /** `false` ignores `key=value` folders. An object gives the types of some keys, which are otherwise inferred. */
  readonly partitions?: boolean | DeclaredPartitions
  /** `'lazy'` checks each file only before its first row. By default all are checked before any row is returned. */
  readonly schemaCheck?: 'eager' | 'lazy'
  /** Forbids a name to match a column without case. */
  readonly caseSensitive?: boolean
  /** Adds a column of this name, with the path of each row's file. */
  readonly fileNameColumn?: string
  /** Adds a column of this name, with each row's position in its file, from 0. */
  readonly rowNumberColumn?: string
  /** Whether to check each page that has a checksum against it. True by default. */
  readonly verifyChecksums?: boolean
  /** For encrypted files. */
  readonly keys?: KeyOptions
  /** How much a file or a filter may claim before it is refused. */
  readonly limits?: Partial<Limits>
  /** Stops the opening. A scan takes its own. */
  readonly signal?: AbortSignal
}

const aName: OptionCheck = (name, value) => {
  if (typeof value !== 'string' || value === '') throw invalidArgument(name, 'a name for the column', value)
}

const checkPartitions: OptionCheck = (name, value) => {
  if (typeof value === 'boolean') return
  if (!isObject(value)) {
    throw invalidArgument(name, "false, or an object such as { year: 'int32' }", value)
  }
  for (const [key, type] of Object.entries(value)) checkChoice(`${name}.${key}`, type, GENERATED_TYPES)
}

export const checkOpenOptions: OptionCheck = optionsOf<OpenOptions>({
  values: checkValueOptions,
  mergeSchema: aBoolean,
  partitions: checkPartitions,
  schemaCheck: oneOf('eager', 'lazy'),
  caseSensitive: aBoolean,
  fileNameColumn: aName,
  rowNumberColumn: aName,
  verifyChecksums: aBoolean,
  keys: checkKeyOptions,
  limits: checkLimits,
  signal: anAbortSignal,
  ...REMOTE_CHECKS,
})

const SOURCES_AT_ONCE = 16

/** One or more Parquet files, read as one table. It holds no handle, and needs no closing. */
export class Dataset<Row = Record<string, unknown>> {
  /** That of the first file, or the merged one, and then the columns that no file stores. */
  readonly schema: FileSchema
  /** The files' names, in the order in which they are read. */
  readonly files: readonly string[]
  readonly #table: FileTable

  static {
    checkMethods(Dataset, { metadata: 1, scan: 1 })
  }

  /** @internal */
  constructor(table: FileTable, files: readonly string[]) {
    this.schema = table.schemaOf(table.fields)
    this.files = Object.freeze(files)
    this.#table = table
  }

  /** The footer of the file at a position in `files`, as it is stored. It is not checked against the others. */
  async metadata(file = 0): Promise<FileMetadata> {
    const { files } = this.#table
    if (checkInteger('the position of a file', file, 0) >= files.length) {
      throw new InvalidArgumentError(`there is no file ${file}: the dataset has ${files.length}`)
    }
    const { metadata } = await files[file].open(undefined)
    // A copy, since scans go on using the first file's.
    return { ...structuredClone({ ...metadata, schema: [] }), schema: [...metadata.schema] }
  }

  /** A scan of all rows and columns. Nothing is read until it runs. */
  scan(options: ScanOptions = {}): Scan<Row> {
    return Scan.of(this.#table, options)
  }
}

/** Finds the files and reads the first one's footer. `Row` types the rows, and is not checked against the files. */
export async function open<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options: OpenOptions = {},
): Promise<Dataset<Row>> {
  refuseSurplus('open', arguments, 2)
  checkOpenOptions('options', options)
  const sources: readonly Source[] = Array.isArray(source) ? source : [source]
  if (sources.length === 0) throw new InvalidArgumentError('the list of sources is empty')
  const listed: FoundFile[][] = []
  for await (const files of mapAhead(sources, SOURCES_AT_ONCE, fileFinder(options))) {
    options.signal?.throwIfAborted()
    listed.push(files)
  }
  const found = listed.flat()
  return new Dataset(
    await openFileTable(found, options),
    found.map(({ name }) => name),
  )
}
