import { type GzipOptions, gzipSync } from 'fflate'
import type { Compressor } from './compressor.js'

/** Without a time in the header, the same rows give the same bytes. */
export const gzipAt =
  (level: number): Compressor =>
  page =>
    gzipSync(page, { level: level as GzipOptions['level'], mtime: 0 })
