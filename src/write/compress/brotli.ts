import { brotliCompressSync, constants } from 'node:zlib'
import type { Compressor } from './compressor.js'
import { inZlib } from './zlib.js'

export async function loadBrotli(level: number): Promise<Compressor> {
  return inZlib(brotliCompressSync, page => ({
    params: { [constants.BROTLI_PARAM_QUALITY]: level, [constants.BROTLI_PARAM_SIZE_HINT]: page.length },
  }))
}
