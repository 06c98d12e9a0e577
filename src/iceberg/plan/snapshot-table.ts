import { limitsOf } from '../../base/limits.js'
import type { Table } from '../../scan/table.js'
import type { StoredSnapshot, TableMetadata } from '../metadata.js'
import type { ReadOptions } from '../options.js'
import type { Schema } from '../schema/schema.js'
import type { Storage } from '../storage.js'
import { Columns, tableSchemaOf } from './columns.js'
import { listFiles } from './list-files.js'
import { Partitioning } from './partitioning.js'
import type { SnapshotView } from './snapshot.js'

export interface SnapshotChoice {
  readonly metadata: TableMetadata
  readonly snapshot: StoredSnapshot | undefined
  readonly schema: Schema
  readonly storage: Storage
  readonly options: ReadOptions
}

/** One snapshot, as the scan engine takes any table. */
export function snapshotTable({ metadata, snapshot, schema, storage, options }: SnapshotChoice): Table {
  const { values, caseSensitive = false, verifyChecksums = true } = options
  const limits = limitsOf(options.limits)
  const columns = new Columns(schema, metadata)
  const specs = new Map(metadata.specs.map(spec => [spec.id, new Partitioning(spec, columns)]))
  const view: SnapshotView = { snapshot, columns, specs, storage, verifyChecksums, limits, precedent: {} }
  return {
    fields: columns.fields,
    hiddenFields: columns.dropped,
    values: { ...values },
    caseSensitive,
    verifyChecksums,
    limits,
    checksLazily: true,
    schemaOf: tableSchemaOf,
    isPartitionedBy: column => [...specs.values()].some(spec => spec.isIdentityOf(columns.idOf(column))),
    list: (planning, isBackwards) => listFiles(view, planning, isBackwards),
  }
}
