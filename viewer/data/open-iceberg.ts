// Shows an Iceberg table, wherever its files come from.

import { once } from '../../src/base/lazy.js'
import { limitsOf } from '../../src/base/limits.js'
import { mapAhead } from '../../src/base/look-ahead.js'
import { pace } from '../../src/base/pace.js'
import type { IcebergContents } from '../../src/cli/view/protocol.js'
import { bareManifests, entriesIn, manifestsIn } from '../../src/iceberg/inventory.js'
import type { ManifestEntry } from '../../src/iceberg/manifests/manifest.js'
import type { StoredSnapshot, TableMetadata } from '../../src/iceberg/metadata.js'
import { IcebergTable } from '../../src/iceberg/table.js'
import { type VersionOptions, versionOf } from '../../src/iceberg/time-travel.js'
import { pathBelow, type Storage } from '../../src/table/storage.js'
import { moment } from '../ui/format.js'
import { cachedStorage } from './byte-cache.js'
import { forDisplay, type ListedSnapshot, type Source, type SourceFile, type Version } from './source.js'

const MANIFESTS_AT_ONCE = 8

function aboutOf({ formatVersion, uuid, location, specs, properties }: TableMetadata): Version['about'] {
  const partitioning = specs.map(({ id, fields }) => {
    const text = fields.map(({ name, transform }) => `${name} (${transform})`).join(', ') || 'none'
    return [`Partition spec ${id}`, text] as const
  })
  return {
    facts: [['Format version', String(formatVersion)], ['UUID', uuid], ['Location', location], ...partitioning],
    properties,
  }
}

function snapshotsOf({ snapshots, refs }: TableMetadata): ListedSnapshot[] {
  const inOrder = snapshots.toSorted((a, b) => a.timestampMs - b.timestampMs)
  return inOrder.map(({ id, timestampMs, parentId, sequenceNumber, schemaId, summary }) => {
    const own = Object.entries({ parent: parentId, 'sequence number': sequenceNumber, schema: schemaId })
    const known = own.flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]))
    const names = Object.keys(refs).filter(name => refs[name].snapshotId === id)
    return { id, timestampMs, refs: names.sort(), summary: { ...Object.fromEntries(known), ...summary } }
  })
}

export function openIceberg(contents: Omit<IcebergContents, 'kind'>, uncached: Omit<Storage, 'resolve'>): Source {
  const { title, metadata } = contents
  const options = forDisplay(contents.options)
  const limits = limitsOf(options.limits)
  const storage = cachedStorage(uncached)
  const iceberg = new IcebergTable(title, metadata, storage, options)

  const fileOf = ({ path, content, size, recordCount, sequenceNumber }: ManifestEntry): SourceFile => ({
    key: path,
    name: pathBelow(metadata.location, path) ?? storage.nameOf(path),
    content,
    bytes: size,
    rows: recordCount,
    sequenceNumber,
    open: () => storage.open(path, undefined),
  })

  async function filesOf(snapshot: StoredSnapshot): Promise<SourceFile[]> {
    const { manifestList: list } = snapshot
    const manifests =
      list === undefined
        ? bareManifests(snapshot)
        : await manifestsIn(await storage.readAll(list, undefined), storage.nameOf(list), limits)
    const files: SourceFile[] = []
    for await (const entries of mapAhead(manifests, MANIFESTS_AT_ONCE, async manifest =>
      entriesIn(await storage.readAll(manifest.path, undefined), manifest, storage.nameOf(manifest.path), limits),
    )) {
      for (const entry of entries) files.push(fileOf(entry))
      await pace(undefined)
    }
    return files.sort((a, b) => Number(a.content !== 'data') - Number(b.content !== 'data'))
  }

  function version(id?: bigint): Version {
    // The current snapshot is read under the current schema, which may be later than its own.
    const picked = id === metadata.currentSnapshot?.id ? {} : { snapshot: id }
    const choice: VersionOptions = id === undefined ? (contents.start ?? {}) : picked
    const { snapshot, schema } = versionOf(metadata, choice, title)
    return {
      table: iceberg.scan(choice).output.table,
      snapshotId: snapshot?.id,
      branch: (snapshot?.schemaId ?? schema.schemaId) === schema.schemaId ? undefined : (choice.ref ?? 'main'),
      label:
        snapshot &&
        `${snapshot.id === metadata.currentSnapshot?.id ? 'Current snapshot' : 'Snapshot'} of ${moment(snapshot.timestampMs)}`,
      about: aboutOf(metadata),
      keyOf: ({ path = '' }) => path,
      files: once(async () => (snapshot ? filesOf(snapshot) : [])),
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
