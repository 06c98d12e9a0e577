// The header of a Bloom filter. It is apart from the other structs of parquet.thrift because few scans need it.

import { i32, marker, struct, type ThriftType, union } from './thrift.js'

export const BLOOM_BLOCK_BYTES = 32

interface BloomFilterHeader {
  readonly bitsetBytes: number
  readonly algorithm: 'BLOCK'
  readonly hash: 'XXHASH'
  readonly compression: 'UNCOMPRESSED'
}

export const bloomFilterHeader: ThriftType<BloomFilterHeader> = struct<BloomFilterHeader>('Bloom filter', {
  bitsetBytes: [1, i32, 'required'],
  algorithm: [2, union({ 1: marker('BLOCK') }), 'required'],
  hash: [3, union({ 1: marker('XXHASH') }), 'required'],
  compression: [4, union({ 1: marker('UNCOMPRESSED') }), 'required'],
})
