// Creates a table in a folder on a disk or in a bucket.

import { invalidArgument, optionsOf } from '../../base/arguments.js'
import { TargetError, UnsupportedError } from '../../base/errors.js'
import { limitsOf } from '../../base/limits.js'
import { isIcebergMetadata } from '../../io/folder-rules.js'
import { REMOTE_CHECKS } from '../../io/remote/options.js'
import { type StorePath, withoutEndSlashes } from '../../io/store.js'
import { JsonNode } from '../../table/json/node.js'
import { type OpenTableOptions, READ_CHECKS } from '../../table/options.js'
import { FileIO, storageOf } from '../../table/storage.js'
import { tableExists } from '../errors.js'
import type { TableParts } from '../parts.js'
import { readMetadata } from '../read-metadata.js'
import { commit } from './commit/commit.js'
import { ownershipOf } from './commit/folder-operations.js'
import { NEW_TABLE_CHECKS, type NewTable, type NewTableOptions, withNewTable } from './new-table.js'

/**
 * What a new table holds. Give a `schema`, a `source` or both. The options of `append` apply to the source, and those
 * of {@link openTable} to the table that you get.
 */
export interface CreateTableOptions<Row = Record<string, unknown>>
  extends NewTableOptions<Row>,
    Omit<OpenTableOptions, 'signal'> {}

const checkOptions = optionsOf<CreateTableOptions>({
  ...NEW_TABLE_CHECKS,
  ...READ_CHECKS,
  ...REMOTE_CHECKS,
})

/** Iceberg's `last-partition-id` before any partition field. */
const NO_PARTITION_FIELD = 999

const isHidden = (path: string): boolean => /(^|\/)\.[^/]*$/.test(path)
const UUID = '[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}'
/** A data file, manifest or manifest list of a create that was killed, or that is under way. */
const UNCOMMITTED = new RegExp(
  `^(data/(.*/)?${UUID}-\\d{5,}\\.parquet|metadata/(${UUID}-m\\d+|snap-[\\d-]+${UUID})\\.avro)$`,
  's',
)

/** A table among other files would hide them from readers of the folder, and they would be lost with it. */
async function checkVacant(folder: StorePath, signal: AbortSignal | undefined): Promise<void> {
  async function namesIn(below: string, isRecursive: boolean): Promise<string[]> {
    const entries = await folder.store.list(folder.child(below).path, { isRecursive, signal })
    return (entries ?? []).map(({ path }) => below + path).filter(path => path !== below && !isHidden(path))
  }
  const top = await namesIn('', false)
  const metadata = top.includes('metadata/') ? await namesIn('metadata/', false) : []
  if (metadata.some(path => isIcebergMetadata(path.slice('metadata/'.length)))) throw tableExists(folder.name)
  const data = top.includes('data/') ? await namesIn('data/', true) : []
  const other =
    top.find(path => path !== 'data/' && path !== 'metadata/') ??
    [...metadata, ...data].find(path => !path.endsWith('/') && !UNCOMMITTED.test(path))
  if (other)
    throw new TargetError(`a table needs a folder of its own, and this one holds ${other}`, { file: folder.name })
}

function firstMetadata({ formatVersion, schema, lastColumnId, spec, properties }: NewTable, folder: StorePath): object {
  const { store, path } = folder
  return {
    'format-version': formatVersion,
    'table-uuid': crypto.randomUUID(),
    // A plain absolute path, since readers disagree on whether a `file:` URL has escapes.
    location: withoutEndSlashes(store.locationOf(path).replaceAll(store.separator, '/')),
    'last-sequence-number': 0,
    'last-updated-ms': Date.now(),
    'last-column-id': lastColumnId,
    'current-schema-id': schema['schema-id'],
    schemas: [schema],
    'default-spec-id': spec['spec-id'],
    'partition-specs': [spec],
    'last-partition-id': spec.fields.at(-1)?.['field-id'] ?? NO_PARTITION_FIELD,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    properties: { ...ownershipOf(folder), ...properties },
    ...(formatVersion >= 3 ? { 'next-row-id': 0 } : { 'current-snapshot-id': -1 }),
    refs: {},
    snapshots: [],
    'snapshot-log': [],
  }
}

/** The table is staged, and its one commit makes it appear with all its rows. */
export async function createTable<Row>(location: string | URL, options: CreateTableOptions<Row>): Promise<TableParts> {
  if ((typeof location !== 'string' || location === '') && !(location instanceof URL))
    throw invalidArgument('the location', 'the path or address of a folder', location)
  checkOptions('options', options)
  const { signal } = options
  signal?.throwIfAborted()
  const io = await FileIO.create(options, location)
  const folder = io.given(location)
  if (!folder.store.isWritable)
    throw new UnsupportedError('a table can be created only on a disk, in a bucket or in a catalog', {
      file: folder.name,
    })
  await checkVacant(folder, signal)
  return withNewTable(options, table => {
    const json = new JsonNode(firstMetadata(table, folder), 'the metadata')
    const metadata = readMetadata(json, limitsOf(options.limits))
    const staged: TableParts = {
      name: folder.name,
      metadata,
      storage: storageOf(io, { from: metadata.location, to: folder }),
      options,
      origin: { type: 'folder', json, file: folder.child('metadata/v1.metadata.json'), isStaged: true },
    }
    return table.fill?.(staged) ?? commit(staged, async () => ({ updates: [] }), { signal })
  })
}
