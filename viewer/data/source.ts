// What the page shows, wherever it came from.

import type { PageOptions } from '../../src/cli/view/protocol.js'
import type { TableMetadata } from '../../src/iceberg/metadata.js'
import type { FileKey } from '../../src/inspect/skip-map.js'
import type { ByteSource } from '../../src/io/byte-source.js'
import { Scan, type ScanOptions } from '../../src/scan/scan.js'
import type { Table } from '../../src/scan/table.js'

export interface SourceFile {
  readonly key: string
  /** Without the folders that all the files share. */
  readonly name: string
  readonly content: 'data' | 'positions' | 'equality'
  readonly bytes?: number
  readonly rows?: number
  readonly sequenceNumber?: number
  open(): Promise<ByteSource>
}

/** Some files, or one snapshot of a table. */
export interface Version {
  readonly table: Table
  readonly snapshotId?: bigint
  readonly keyOf: FileKey
  files(): Promise<readonly SourceFile[]>
}

export interface Source {
  readonly title: string
  readonly options: PageOptions
  /** Present for an Iceberg table. */
  readonly metadata?: TableMetadata
  readonly hasManyFiles: boolean
  /** Without an id, the one to start with. */
  version(snapshotId?: bigint): Version
}

export interface Query {
  readonly columns?: readonly string[]
  readonly filter?: string
}

/** A map stays apart from a struct, and one bad byte does not hide a column's other values. */
export const forDisplay = (options: PageOptions = {}): PageOptions => ({
  ...options,
  values: { ...options.values, timestamp: 'string', map: 'map', geometry: 'geojson', invalidText: 'replace' },
})

export function scanOf({ table }: Pick<Version, 'table'>, { columns, filter }: Query, options: ScanOptions = {}): Scan {
  const whole = Scan.of<Record<string, unknown>>(table, options)
  const selected = columns ? whole.select(...columns) : whole
  return filter === undefined ? selected : selected.where(filter)
}
