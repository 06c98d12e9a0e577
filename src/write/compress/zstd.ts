import zlib from 'node:zlib'
import type { Compressor } from './compressor.js'
import { inZlib } from './zlib.js'

type NativeZstd = (page: Uint8Array, options: { params: Record<number, number> }) => Uint8Array

/** `ZSTD_c_compressionLevel` */
const LEVEL_PARAMETER = 100

export async function loadZstd(level: number): Promise<Compressor> {
  // Node has it from 22.15.
  const native = (zlib as { zstdCompressSync?: NativeZstd }).zstdCompressSync
  if (native) return inZlib(native, () => ({ params: { [LEVEL_PARAMETER]: level } }))
  return (await import('./zstd-wasm.js')).loadZstd(level)
}
