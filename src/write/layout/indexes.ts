// The page index and the header of a Bloom filter.

import type { ColumnIndex } from '../../format/page-index.js'
import { binary, boolItem, encode, enumeration, i32, i64, list, struct } from './thrift.js'

const BOUNDARY_ORDERS = ['UNORDERED', 'ASCENDING', 'DESCENDING'] as const

export interface OrderedColumnIndex extends ColumnIndex {
  readonly boundaryOrder: (typeof BOUNDARY_ORDERS)[number]
}

export interface PageLocation {
  readonly offset: number
  readonly size: number
  readonly firstRow: number
}

export function encodeColumnIndex(index: OrderedColumnIndex): Uint8Array {
  return encode(
    struct({
      1: list(index.nullPages, boolItem),
      2: list(index.minValues, binary),
      3: list(index.maxValues, binary),
      4: enumeration(BOUNDARY_ORDERS)(index.boundaryOrder),
      5: list(index.nullCounts, i64),
      8: list(index.nanCounts, i64),
    }),
  )
}

export function encodeOffsetIndex(pages: readonly PageLocation[]): Uint8Array {
  return encode(
    struct({
      1: list(pages, ({ offset, size, firstRow }) => struct({ 1: i64(offset), 2: i32(size), 3: i64(firstRow) })),
    }),
  )
}

/** Split blocks, XXH64 and no compression: each is the first member of its union. */
export function encodeBloomHeader(bitsetBytes: number): Uint8Array {
  const firstMember = struct({ 1: struct() })
  return encode(struct({ 1: i32(bitsetBytes), 2: firstMember, 3: firstMember, 4: firstMember }))
}
