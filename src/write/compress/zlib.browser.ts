// A browser has no synchronous compressor built in, so each codec is a download of its own.

import type { Compressor } from './compressor.js'

export const loadGzip = async (level: number): Promise<Compressor> => (await import('./gzip-fflate.js')).gzipAt(level)

export const loadBrotli = async (level: number): Promise<Compressor> =>
  (await import('./brotli-wasm.js')).loadBrotli(level)

export const nativeZstd = (): undefined => undefined
