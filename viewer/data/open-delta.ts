// Shows a Delta table, wherever its files come from.

import { once } from '../../src/base/lazy.js'
import type { PageOptions, SourceName } from '../../src/cli/view/protocol.js'
import { redactedLocation, redactedProperties } from '../../src/cli/view/secrets.js'
import { fieldsIn } from '../../src/delta/file-columns.js'
import type { Commit } from '../../src/delta/history.js'
import { filesOf, summaryOf } from '../../src/delta/inventory.js'
import { type LogState, replay, type Snapshot, snapshotOf } from '../../src/delta/snapshot.js'
import { type SnapshotTable, snapshotTable } from '../../src/delta/snapshot-table.js'
import type { DeltaTable } from '../../src/delta/table.js'
import { pathBelow } from '../../src/table/storage.js'
import { forDisplay, type ListedSnapshot, type Source, type SourceFile, type Version } from './source.js'

/** The versions of a table. */
export interface DeltaVersions {
  readonly start: LogState
  stateAt(version: number, signal: AbortSignal): Promise<LogState>
  commits(): Promise<readonly Commit[]>
}

/** Of a table whose log the page can reach by itself. */
export const versionsOf = (table: DeltaTable): DeltaVersions => ({
  start: table.state,
  stateAt: (version, signal) => replay(table.state.log, version, signal),
  commits: () => table.history(),
})

/** Columns that a writer stores for change data and row tracking. */
const METADATA_COLUMN = /^_(change_type$|row-)/

async function listFiles(table: SnapshotTable, { log, mapping }: Snapshot): Promise<SourceFile[]> {
  const { storage } = log.files
  // A file may store a partition's column too, or lack it.
  const fieldOf: SourceFile['fieldOf'] = (parquet, field) =>
    fieldsIn(parquet, [{ ...field, nullable: true }], mapping, new Map())[0]
  const files: SourceFile[] = []
  for await (const { dataFile, size, rows, vector } of filesOf(table)) {
    const { path = '' } = dataFile
    const name = pathBelow(log.folder, redactedLocation(path)) ?? storage.nameOf(path)
    const open: SourceFile['open'] = () => storage.open(path, undefined)
    files.push({ key: path, name, content: 'data', bytes: size, rows, deletedRows: vector?.cardinality, open, fieldOf })
  }
  return files
}

function versionOf(state: LogState, options: PageOptions): Version {
  const snapshot = snapshotOf(state)
  const { version, protocol, metadata, partitionFields } = snapshot
  const table = snapshotTable(snapshot, options)
  const facts = [
    ['Name', metadata.name],
    ['Description', metadata.description],
    ['Id', metadata.id],
    ['Reader version', String(protocol.readerVersion)],
    ['Reader features', protocol.readerFeatures.join(', ') || undefined],
    ['Partition columns', partitionFields.map(({ name }) => name).join(', ') || 'none'],
  ] as const
  return {
    table,
    snapshotId: BigInt(version),
    label: `Version ${version}`,
    about: { facts, properties: redactedProperties(metadata.properties) },
    keyOf: ({ path = '' }) => path,
    files: once(() => listFiles(table, snapshot)),
    hasDropped: ({ name }) => snapshot.mapping.mode !== 'none' && !METADATA_COLUMN.test(name),
  }
}

const listed = (commit: Commit): ListedSnapshot => ({
  id: BigInt(commit.version),
  timestampMs: commit.timestampMs,
  refs: [],
  summary: summaryOf(redactedProperties(commit)),
})

export function openDelta(
  title: string,
  name: SourceName,
  { start, stateAt, commits }: DeltaVersions,
  given?: PageOptions,
): Source {
  const options = forDisplay(given)
  return {
    title,
    origin: { ...name, format: 'delta', settings: {} },
    options,
    hasManyFiles: true,
    start: versionOf(start, options),
    history: {
      snapshots: async () => (await commits()).map(listed),
      version: async (id, signal) => versionOf(await stateAt(Number(id), signal), options),
    },
  }
}
