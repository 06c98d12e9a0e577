import type { ChunkLocation } from '../format/chunk-location.js'
import type { Quirks } from '../format/quirks.js'
import type { ByteSource } from '../io/byte-source.js'
import type { StoredField } from '../schema/stored-field.js'

/** Some rows of one row group, and all that it takes to decode them. Plain JSON, so that it can run anywhere. */
export interface Task {
  readonly file: {
    readonly name: string
    /** Where the footer starts. */
    readonly dataEnd: number
    readonly quirks: Quirks
  }
  readonly rowGroup: number
  readonly rowCount: number
  /** The rows to read, counted from the row group's first. */
  readonly rows: { readonly start: number; readonly end: number }
  readonly fields: readonly StoredField[]
  /** By leaf index. */
  readonly chunks: Readonly<Record<number, ChunkLocation>>
  readonly verifyChecksums: boolean
  readonly batchSize: number
}

/** What a run has done. */
export interface ScanStats {
  /** Rows returned. */
  rows: number
  /** Footers included. */
  bytesRead: number
  /** Data files opened. */
  filesRead: number
  /** Row groups of which a data page was decoded. */
  rowGroupsRead: number
  /** Data pages decoded. */
  pagesRead: number
}

/** What travels beside a task, because it is not data. */
export interface Access {
  readonly source: ByteSource
  readonly stats: ScanStats
  readonly signal?: AbortSignal
}
