export { type FileLayout, inspect } from './file-layout.js'
export { info } from './info.js'
export { profile } from './profile/profile.js'
export type {
  ChunkSummary,
  ColumnProfile,
  ColumnSummary,
  DatasetSummary,
  PageSummary,
  RowGroupSummary,
} from './summaries.js'
export { type Verification, verify } from './verify/verify.js'
