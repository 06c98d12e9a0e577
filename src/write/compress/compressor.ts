export const CODECS = ['snappy', 'zstd', 'gzip', 'brotli', 'lz4', 'none'] as const

/** `lz4` is Parquet's LZ4_RAW. */
export type Codec = (typeof CODECS)[number]

/** Compresses one page into an array that nothing else holds. It keeps no hold on `page`. */
export type Compressor = (page: Uint8Array) => Uint8Array
