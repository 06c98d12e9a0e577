import { gzipSync } from 'node:zlib'
import type { Compressor } from './compressor.js'
import { inZlib } from './zlib.js'

export const gzipAt = (level: number): Compressor => inZlib(gzipSync, () => ({ level }))
