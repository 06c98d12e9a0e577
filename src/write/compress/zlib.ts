// The compressors that Node has built in.

import zlib from 'node:zlib'
import type { Compressor } from './compressor.js'

/** zlib gets one buffer that is sure to hold the output, which saves joining many. */
function inZlib<Options>(
  compress: (page: Uint8Array, options: Options & { chunkSize: number }) => Uint8Array,
  optionsFor: (page: Uint8Array) => Options,
): Compressor {
  return page => {
    const chunkSize = page.length + (page.length >>> 7) + 128
    return compress(page, { ...optionsFor(page), chunkSize })
  }
}

export const loadGzip = async (level: number): Promise<Compressor> => inZlib(zlib.gzipSync, () => ({ level }))

export async function loadBrotli(level: number): Promise<Compressor> {
  const { BROTLI_PARAM_QUALITY, BROTLI_PARAM_SIZE_HINT } = zlib.constants
  return inZlib(zlib.brotliCompressSync, page => ({
    params: { [BROTLI_PARAM_QUALITY]: level, [BROTLI_PARAM_SIZE_HINT]: page.length },
  }))
}

type NativeZstd = (page: Uint8Array, options: { params: Record<number, number> }) => Uint8Array

/** `ZSTD_c_compressionLevel` */
const LEVEL_PARAMETER = 100

/** Undefined before Node 22.15, which added Zstandard. */
export function nativeZstd(level: number): Compressor | undefined {
  const native = (zlib as { zstdCompressSync?: NativeZstd }).zstdCompressSync
  return native && inZlib(native, () => ({ params: { [LEVEL_PARAMETER]: level } }))
}
