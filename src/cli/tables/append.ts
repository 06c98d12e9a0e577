// `marquet append`.

import { statSync } from 'node:fs'
import { InvalidArgumentError, SourceError } from '../../base/errors.js'
import { tableParts } from '../../iceberg/catalog/connection.js'
import { TableExistsError } from '../../iceberg/errors.js'
import { type Catalog, type CreateTableOptions, createTable, type IcebergTable } from '../../iceberg/index.js'
import { checkWritable } from '../../iceberg/write/commit/commit.js'
import { anIdempotencyKey, hasKey } from '../../iceberg/write/idempotency.js'
import { parsePartitionSpec } from '../../iceberg/write/partition-spec.js'
import { textFormatOf } from '../../import/formats.js'
import { shellWord } from '../../import/values/located-value.js'
import { METADATA_ENDING } from '../../io/folder-rules.js'
import { isWebUrl } from '../../io/schemes.js'
import { pathIn } from '../../table-formats/recognise.js'
import { contentsOf } from '../convert/contents.js'
import type { ConvertFlags } from '../convert/flags.js'
import { formatOfName } from '../convert/outputs.js'
import { type Flags, refuseFlags } from '../flags.js'
import { exitOnSignals } from '../interrupt.js'
import { isStandardInput } from '../piped-source.js'
import { scanOf } from '../query.js'
import { Reporter, rowCount } from '../reporter.js'
import { formatsOfText, type KnownTypes, openSources } from '../sources.js'
import { CATALOG_FLAGS, catalogOf, openTableToChange } from '../table-source.js'
import { committing } from './commit.js'
import { knownTypesOf } from './text-columns.js'

interface AppendFlags extends ConvertFlags {
  readonly create?: boolean
  readonly idempotencyKey?: string
}

const USAGE = 'append takes one or more sources and then the table'

/** Errors are ignored here, since opening the path later gives a better message. */
function kindOnDisk(path: string): 'folder' | 'file' | undefined {
  try {
    return statSync(path).isDirectory() ? 'folder' : 'file'
  } catch {
    return undefined
  }
}

const namesFormat = (operand: string): boolean =>
  Boolean(formatOfName(pathIn(operand)) ?? textFormatOf(pathIn(operand)))

/** Where the table was left out, the last source stands in its place. It must not become a table, nor be taken for one. */
function checkTableOperand(operand: string, { create, catalog }: AppendFlags): void {
  const isFile = isStandardInput(operand) || (kindOnDisk(operand) === 'file' && !METADATA_ENDING.test(operand))
  const isPath = operand.includes('/') || kindOnDisk(operand) !== undefined
  const isSourceName = namesFormat(operand) || /[*?]/.test(operand) || (catalog !== undefined && isPath)
  if (isFile || (create && isSourceName))
    throw new InvalidArgumentError(`${USAGE}, but ${operand.replace(/\?.+/s, '')} names a source`)
}

/** `--catalog` is where the table is. A source is there too only if it is a dotted name, and no file's. */
function flagsByRole(inputs: readonly string[], flags: AppendFlags): { forSources: ConvertFlags; forTable: Flags } {
  const names = ['catalog', ...CATALOG_FLAGS] as const
  const forTable = Object.fromEntries([...names, 'limits' as const].map(name => [name, flags[name]]))
  if (flags.catalog === undefined) return { forSources: flags, forTable }
  if (flags.header && inputs.some(isWebUrl))
    throw new InvalidArgumentError(
      '--header could be meant for the catalog or for the source; convert the source first',
    )
  const [only] = inputs
  const isInCatalog = inputs.length === 1 && /^[^/*?]+\.[^/*?]+$/.test(only) && !namesFormat(only) && !kindOnDisk(only)
  const forSources = isInCatalog ? flags : { ...flags, ...Object.fromEntries(names.map(name => [name, undefined])) }
  return { forSources, forTable: { ...forTable, header: flags.header } }
}

/** A table that exists keeps its partitions, so the flag must not seem to have changed them. */
function checkPartitions({ schema, parts }: IcebergTable, partitionBy: string | undefined): void {
  if (partitionBy === undefined) return
  const { specs, defaultSpecId } = parts.metadata
  const [given, own] = [parsePartitionSpec(partitionBy, schema), specs.find(({ id }) => id === defaultSpecId)].map(
    spec =>
      (spec?.fields ?? [])
        .filter(({ transform }) => transform !== 'void')
        .map(({ transform, sourceId, name }) => `${transform}(${sourceId ? schema.findField(sourceId).name : name})`)
        .join(', '),
  )
  if (given === own) return
  const reason = `it exists, and is ${own ? `partitioned by ${own}` : 'not partitioned'}; leave out --partition-by`
  throw new InvalidArgumentError(reason, { file: parts.name })
}

async function ensureNamespace(
  catalog: Catalog,
  name: readonly string[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const exists = (): Promise<boolean> =>
    catalog.listTables(name, { signal }).then(
      () => true,
      () => false,
    )
  try {
    if (!(await exists())) await catalog.createNamespace(name, { signal })
  } catch (error) {
    // Another command may have created it meanwhile.
    if (!(await exists())) throw error
  }
}

/** False if the table exists by now. */
async function tryCreate(operand: string, flags: Flags, options: CreateTableOptions): Promise<boolean> {
  const catalog = await catalogOf(flags)
  try {
    if (catalog) await ensureNamespace(catalog, tableParts(operand).slice(0, -1), options.signal)
    await (catalog ? catalog.createTable(operand, options) : createTable(operand, options))
    return true
  } catch (error) {
    if (error instanceof TableExistsError) return false
    throw error
  }
}

/** A source that does not fit is a failure, not wrong usage, so the error names the table. */
function inFlags(error: unknown, table: string, isText: boolean): unknown {
  if (!(error instanceof InvalidArgumentError) || error.place.column === undefined) return error
  const { place } = error
  // Another type would not fit the table either.
  const reason = error.reason.replace('give another type with --types, or', 'correct it, or')
  const advice = `; --types ${shellWord(`${place.column}:timestamptz`)} takes it for UTC`
  const zoneless = /; if that is UTC, cast the column to TIMESTAMPTZ$|(?<=it has no zone.*)$/
  return new InvalidArgumentError(isText ? reason.replace(zoneless, () => advice) : reason, { file: table, ...place })
}

export async function append(operands: readonly string[], flags: AppendFlags): Promise<void> {
  if (operands.length < 2) throw new InvalidArgumentError(USAGE)
  const [inputs, operand] = [operands.slice(0, -1), operands[operands.length - 1]]
  const { partitionBy, idempotencyKey, threads, quiet = false } = flags
  checkTableOperand(operand, flags)
  if (!flags.create) refuseFlags(flags, ['partitionBy'], 'applies only with --create')
  if (idempotencyKey !== undefined) anIdempotencyKey('--idempotency-key', idempotencyKey)
  const { forSources, forTable } = flagsByRole(inputs, flags)
  const reporter = new Reporter(quiet, false)
  exitOnSignals(reporter)

  async function openTable(): Promise<IcebergTable> {
    const table = await openTableToChange(operand, forTable)
    checkPartitions(table, partitionBy)
    await checkWritable(table.parts)
    return table
  }

  // If it fails for another reason than that it is missing, so will the attempt to create it.
  const found = await openTable().catch(error => {
    if (!(error instanceof SourceError)) throw error
    if (flags.create) return undefined
    if (!/no Iceberg table here|404/.test(error.reason)) throw error
    throw new SourceError(`${error.reason}; --create makes the table`, error.place)
  })
  const name = found?.parts.name ?? operand
  if (found && hasKey(found.parts.metadata, idempotencyKey))
    return committing(reporter, quiet, async () => `${name}: appended nothing, since it has a commit with this key`)

  const isText = formatsOfText(inputs, forSources) !== undefined
  const knownTypes = (isJson: boolean): KnownTypes => found && knownTypesOf(found.schema, isJson)
  const scan = await scanOf(await openSources(inputs, forSources, { knownTypes }), forSources, {})
  await committing(reporter, quiet, async signal => {
    let rows = 0
    function onProgress(progress: { rows: number }): void {
      rows = progress.rows
      reporter.progress(() => `Appending: ${rowCount(rows)}`)
    }
    const options = { idempotencyKey, threads, signal, onProgress }
    try {
      if (!found && (await tryCreate(operand, forTable, { ...options, ...contentsOf(scan, flags), partitionBy })))
        return `${name}: created with ${rowCount(rows)}`
      rows = 0
      await (found ?? (await openTable())).append(contentsOf(scan, flags).source, options)
      return `${name}: appended ${rowCount(rows)}`
    } catch (error) {
      throw inFlags(error, name, isText)
    }
  })
}
