// Shows an Iceberg table, wherever its files come from.

import { once } from '../../src/base/lazy.js'
import type { IcebergContents } from '../../src/cli/view/protocol.js'
import { redactedLocation, redactedProperties } from '../../src/cli/view/secrets.js'
import type { ManifestEntry } from '../../src/iceberg/manifests/manifest.js'
import type { TableMetadata } from '../../src/iceberg/metadata.js'
import type { SnapshotFile, SnapshotTable } from '../../src/iceberg/plan/snapshot-table.js'
import { IcebergTable } from '../../src/iceberg/table.js'
import { type VersionOptions, versionOf } from '../../src/iceberg/time-travel.js'
import { begin } from '../../src/scan/run.js'
import { Scan } from '../../src/scan/scan.js'
import { pathBelow, type Storage } from '../../src/table/storage.js'
import { moment } from '../ui/format.js'
import { cachedStorage } from './byte-cache.js'
import { forDisplay, type ListedSnapshot, type Source, type SourceFile, type Version } from './source.js'

/** Deletion vectors share a file, each at an offset of its own. */
const keyOf = ({ path, content, contentOffset }: ManifestEntry): string =>
  content === 'data' || contentOffset === undefined ? path : `${contentOffset} ${path}`

const deletesOf = ({ deletes }: SnapshotFile): string[] => deletes?.entries().map(keyOf) ?? []

function aboutOf({ formatVersion, uuid, location, specs, properties }: TableMetadata): Version['about'] {
  const partitioning = specs.map(({ id, fields }) => {
    const text = fields.map(({ name, transform }) => `${name} (${transform})`).join(', ') || 'none'
    return [`Partition spec ${id}`, text] as const
  })
  return {
    facts: [
      ['Format version', String(formatVersion)],
      ['UUID', uuid],
      ['Location', redactedLocation(location)],
      ...partitioning,
    ],
    properties: redactedProperties(properties),
  }
}

function snapshotsOf({ snapshots, refs }: TableMetadata): ListedSnapshot[] {
  const inOrder = snapshots.toSorted((a, b) => a.timestampMs - b.timestampMs)
  return inOrder.map(({ id, timestampMs, parentId, sequenceNumber, schemaId, summary }) => {
    const own = Object.entries({ parent: parentId, 'sequence number': sequenceNumber, schema: schemaId })
    const known = own.flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]))
    const names = Object.keys(refs).filter(name => refs[name].snapshotId === id)
    return {
      id,
      timestampMs,
      refs: names.sort(),
      summary: { ...Object.fromEntries(known), ...redactedProperties(summary) },
    }
  })
}

export function openIceberg(contents: Omit<IcebergContents, 'kind'>, uncached: Omit<Storage, 'resolve'>): Source {
  const { title, metadata } = contents
  const options = forDisplay(contents.options)
  const storage = cachedStorage(uncached)
  const iceberg = new IcebergTable(title, metadata, storage, options)

  function fileOf(entry: ManifestEntry): SourceFile {
    const { path, content, size, recordCount, sequenceNumber } = entry
    const name = pathBelow(metadata.location, redactedLocation(path)) ?? storage.nameOf(path)
    const open: SourceFile['open'] = () => storage.open(path, undefined)
    return { key: keyOf(entry), name, content, bytes: size, rows: recordCount, sequenceNumber, open }
  }

  /** Lists them as a writer does, with every delete file, and with those that cannot be read. */
  async function filesOf(table: SnapshotTable): Promise<SourceFile[]> {
    const data: SourceFile[] = []
    const deletes = new Map<string, SourceFile>()
    const { query, keeper } = await begin(Scan.of(table, {}).description)
    const onDeleteFile = (entry: ManifestEntry): unknown => deletes.set(keyOf(entry), fileOf(entry))
    for await (const file of table.list({ query: { ...query, checked: [] }, keeper, onDeleteFile }, false)) {
      const { fieldsOf } = file.dataFile
      data.push({
        ...fileOf(file.entry),
        deletes: deletesOf(file).flatMap(key => deletes.get(key) ?? []),
        fieldOf: (parquet, field) => fieldsOf(parquet, [field])[0],
      })
    }
    return [...data, ...deletes.values()]
  }

  function version(id?: bigint): Version {
    // The current snapshot is read under the current schema, which may be later than its own.
    const picked = id === metadata.currentSnapshot?.id ? {} : { snapshot: id }
    const choice: VersionOptions = id === undefined ? (contents.start ?? {}) : picked
    const { snapshot, schema } = versionOf(metadata, choice, title)
    const table = iceberg.scan(choice).output.table as SnapshotTable
    const kind = snapshot?.id === metadata.currentSnapshot?.id ? 'Current snapshot' : 'Snapshot'
    return {
      table,
      snapshotId: snapshot?.id,
      branch: (snapshot?.schemaId ?? schema.schemaId) === schema.schemaId ? undefined : (choice.ref ?? 'main'),
      label: snapshot && `${kind} ${snapshot.id} of ${moment(snapshot.timestampMs)}`,
      about: aboutOf(metadata),
      keyOf: ({ path = '' }) => path,
      files: once(() => filesOf(table)),
      deletesOf,
      hasDropped: ({ id }) => id !== undefined && metadata.schemas.some(schema => schema.hasField(id)),
    }
  }
  const history = { snapshots: async () => snapshotsOf(metadata), version: async (id: bigint) => version(id) }
  return {
    title,
    origin: { ...contents.name, format: 'iceberg', settings: {} },
    options,
    hasManyFiles: true,
    start: version(),
    history,
  }
}
