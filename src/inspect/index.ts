/**
 * Tells how Parquet files are laid out, what their columns hold, and whether they are sound. The commands `info`, `inspect`,
 * `profile` and `verify` print what these functions give.
 *
 * Each function takes a scan, and heeds its `select`, `signal` and `onProgress`. All but {@link profile} take each file that
 * the scan would open as a whole, and name columns by their stored paths. For computed columns, distinct rows or groups,
 * they take the files and columns that those are made of. Sizes are in bytes, and null stands for what a file does not say.
 *
 * @module
 */

export { type FileLayout, inspect } from './file-layout.js'
export { info } from './info.js'
export { profile } from './profile/profile.js'
export type {
  ChunkSummary,
  ColumnProfile,
  ColumnSummary,
  ContainerProfile,
  DatasetSummary,
  PageSummary,
  RowGroupSummary,
} from './summaries.js'
export { type Verification, verify } from './verify/verify.js'
