import type { PageLimits } from '../base/limits.js'
import type { RowRanges } from '../base/row-ranges.js'
import type { KeyName } from '../crypto/keyring.js'
import type { ChunkEncryption } from '../crypto/modules.js'
import type { ColumnRef, Filter } from '../expr/filter.js'
import type { ChunkLocation } from '../format/chunk-location.js'
import type { PageDirectory } from '../format/page-index.js'
import type { Quirks } from '../format/quirks.js'
import type { ByteSource } from '../io/byte-source.js'
import type { Field } from '../schema/field.js'
import type { Constant, StoredField } from '../schema/stored-field.js'
import type { VectorBatch } from '../vector/vector.js'
import type { Measure, PartialResult } from './aggregate/partial.js'

export interface TaskChunk extends ChunkLocation {
  readonly directory?: PageDirectory
  readonly encryption?: ChunkEncryption
  /** Whether to test its dictionary, which holds all its values, before any row. */
  readonly probesDictionary?: boolean
}

/** A column that the file does not store: a constant, or else the row's number in the file. */
export type GeneratedColumn = { readonly field: Field } & (
  | { readonly constant: Constant }
  | { readonly firstRow: number }
)

export interface TaskAggregation {
  readonly groupBy: readonly ColumnRef[]
  /** Null for one that the footer has answered. */
  readonly measures: readonly (Measure | null)[]
}

/** Some rows of one row group, and all that it takes to decode them. Plain JSON, so that it can run anywhere. */
export interface Task {
  readonly file: {
    readonly name: string
    /** Where the footer starts. */
    readonly dataEnd: number
    readonly quirks: Quirks
    /** Whether each read costs a round trip. */
    readonly isRemote: boolean
  }
  readonly rowGroup: number
  readonly rowCount: number
  /** The rows to look at, counted from the row group's first. Those that were deleted by position are not among them. */
  readonly rows: RowRanges
  readonly filter: Filter
  /** Of the rows that pass the filter, how many to leave out, and then how many to keep at most. */
  readonly skip?: number
  readonly take?: number
  /** The columns to return, or to aggregate. A field that is neither read nor generated is null. */
  readonly output: readonly Field[]
  /** Each is decoded as a whole, or not at all. Several may hold parts of one column. */
  readonly reads: readonly StoredField[]
  readonly generated: readonly GeneratedColumn[]
  /** By leaf index. */
  readonly chunks: Readonly<Record<number, TaskChunk>>
  readonly aggregation?: TaskAggregation
  readonly lateMaterialization: boolean
  readonly verifyChecksums: boolean
  readonly batchSize: number
  readonly limits: PageLimits
}

/** What a task gives for each stretch of rows, even if none passed. An aggregate's vectors are empty. */
export interface TaskResult extends VectorBatch {
  /** On an aggregate's last result. */
  readonly partial?: PartialResult
}

/** What travels beside a task, because it is not data. */
export interface Access {
  readonly source: ByteSource
  readonly signal?: AbortSignal
  /** Gives the bytes of a `KeyTable` that the task's filter names. */
  readonly keyTable?: (id: number) => Promise<Uint8Array>
  /** Gives the key of an encrypted chunk. */
  readonly keyOf?: (name: KeyName) => Promise<Uint8Array>
  /** Told of bytes as they are asked for, and of data pages as they are decoded. */
  readonly meter: (bytes: number, pages: number) => void
}
