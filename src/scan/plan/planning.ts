// What the parts of the planner share.

import type { RowRanges } from '../../base/row-ranges.js'
import type { Filter } from '../../expr/filter.js'
import type { Query } from '../query.js'
import type { StatsKeeper } from '../stats.js'
import type { DataFile, ListedFile } from '../table.js'
import type { RowGroupView } from './row-group.js'

export const MECHANISMS = [
  'projection',
  'partitions',
  'byteRange',
  'statistics',
  'bloomFilters',
  'pageIndex',
  'deletes',
  'dictionaries',
  'slices',
  'aggregates',
] as const

/** A way in which a scan reads less. */
export type Mechanism = (typeof MECHANISMS)[number]

/** Hears what the planner skips, for `explain`. */
export interface PlanObserver {
  fileSkipped(file: Pick<DataFile, 'path' | 'size'>, by: Mechanism): void
  /** A list of files was read, or skipped with all of its `files`, if it is known how many those are. */
  manifestMet(isRead: boolean, files?: number): void
  /** From now on only `rows` of the row group are wanted, which may be none. */
  narrowed(group: RowGroupView, rows: RowRanges, by: Mechanism): void
}

/** One run of a query. */
export interface Planning {
  readonly query: Query
  readonly keeper: StatsKeeper
  readonly signal?: AbortSignal
  readonly observer?: PlanObserver
  /** The table's files, where they have been listed already. */
  readonly listed?: readonly ListedFile[]
  /** Sees each file in its turn, and is true if it has dealt with one, which then stays unopened. */
  readonly settles?: (file: ListedFile) => boolean
}

/** Rows of a row group that may pass, and what is left to test them by. */
export interface Candidate {
  readonly group: RowGroupView
  readonly rows: RowRanges
  readonly filter: Filter
  /** Of those that pass, how many to leave out. */
  readonly skip?: number
}
