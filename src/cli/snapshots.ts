// A table's snapshots as columns to print.

import type { IcebergTable, Snapshot } from '../iceberg/index.js'

function countOf({ summary }: Snapshot, key: string): bigint | null {
  return /^\d+$/.test(summary[key] ?? '') ? BigInt(summary[key]) : null
}

/** Oldest first. The whole summary is too wide for a table, which has only its main counts. */
export function snapshotColumns(table: IcebergTable, withSummary: boolean): Record<string, unknown[]> {
  const snapshots = table.snapshots.toSorted((a, b) => a.timestampMs - b.timestampMs)
  const refs = new Map<bigint, string[]>()
  for (const [name, { snapshotId }] of Object.entries(table.refs))
    refs.set(snapshotId, [...(refs.get(snapshotId) ?? []), name])
  return {
    snapshot_id: snapshots.map(({ id }) => id),
    parent_id: snapshots.map(({ parentId }) => parentId ?? null),
    sequence_number: snapshots.map(({ sequenceNumber }) => sequenceNumber),
    committed_at: snapshots.map(({ timestampMs }) => new Date(timestampMs).toJSON()),
    operation: snapshots.map(({ summary }) => summary.operation ?? null),
    schema_id: snapshots.map(({ schemaId }) => schemaId ?? null),
    refs: snapshots.map(({ id }) => refs.get(id)?.sort() ?? []),
    added_records: snapshots.map(snapshot => countOf(snapshot, 'added-records')),
    total_records: snapshots.map(snapshot => countOf(snapshot, 'total-records')),
    ...(withSummary && { summary: snapshots.map(({ summary }) => summary) }),
  }
}
