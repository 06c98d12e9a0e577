/**
 * Reads Delta Lake tables. Start with {@link openDeltaTable}.
 *
 * @module
 */

export type { Commit } from './history.js'
export {
  type DeltaScanOptions,
  type DeltaTable,
  type DeltaVersionOptions,
  type HistoryOptions,
  type OpenDeltaTableOptions,
  openDeltaTable,
} from './table.js'
