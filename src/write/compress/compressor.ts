export const CODECS = ['snappy', 'zstd', 'gzip', 'brotli', 'lz4', 'none'] as const

/** A way to compress pages. `lz4` is Parquet's LZ4_RAW. */
export type Codec = (typeof CODECS)[number]

/** Compresses one page. The result may be `page` itself, or last only until a compressor is next called. */
export type Compressor = (page: Uint8Array) => Uint8Array

/** Some blocks to compress, side by side in one buffer, which moves to a worker and back. */
export interface CompressOrder {
  readonly codec: Codec
  readonly level: number | undefined
  readonly buffer: ArrayBuffer
  /** Where each block ends. */
  readonly ends: readonly number[]
}

export interface CompressResult {
  readonly buffer: ArrayBuffer
  /** Most lie in `buffer`. Absent if the worker has no memory for a compressor, and has left `buffer` as it was. */
  readonly blocks?: readonly Uint8Array[]
}

export const blocksOf = ({ buffer, ends }: Pick<CompressOrder, 'buffer' | 'ends'>): Uint8Array[] =>
  ends.map((end, i) => new Uint8Array(buffer).subarray(ends[i - 1], end))
