// What a page header says beyond what decoding needs. A scan does not parse this.

import { statistics } from './footer-thrift.js'
import type { Statistics } from './metadata.js'
import { parseIfSound } from './page-index.js'
import { i32, struct } from './thrift.js'

export interface PageStatistics {
  readonly numNulls?: number
  readonly numRows?: number
  readonly statistics?: Statistics
}

const header = struct<{ v1?: PageStatistics; v2?: PageStatistics }>('page header', {
  v1: [5, struct<Pick<PageStatistics, 'statistics'>>('data page', { statistics: [5, statistics] })],
  v2: [8, struct<PageStatistics>('data page', { numNulls: [2, i32], numRows: [3, i32], statistics: [8, statistics] })],
})

export function parsePageStatistics(bytes: Uint8Array): PageStatistics {
  const parsed = parseIfSound(header, bytes)?.value
  return parsed?.v1 ?? parsed?.v2 ?? {}
}
