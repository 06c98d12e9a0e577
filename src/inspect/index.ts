export { type FileLayout, inspect } from './file-layout.js'
export { profile } from './profile/profile.js'
export type { ChunkSummary, ColumnProfile, ColumnSummary, PageSummary, RowGroupSummary } from './summaries.js'
export { type Verification, verify } from './verify/verify.js'
