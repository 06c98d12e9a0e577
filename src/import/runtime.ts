// What importing takes from Node.

import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import type { DirectReader, FileIdentity } from '../io/byte-source.js'
import { blockingFileSource } from '../io/file-source.js'

export { isUtf8 } from 'node:buffer'

/** Whether the pool's workers offer `importPiece`. */
export const WORKERS_READ_PIECES: boolean = true

export function gunzipped(chunks: AsyncIterable<Uint8Array>, chunkSize: number): AsyncIterable<Uint8Array> {
  // A failure reaches the reader through the last stream.
  return pipeline(chunks, createGunzip({ chunkSize }), () => {})
}

export function readLocal(file: FileIdentity, offset: number, target: Uint8Array): void {
  const reader = blockingFileSource(file).directReader?.(target.length) as DirectReader
  try {
    reader.readInto(target, offset)
  } finally {
    reader.pause()
  }
}
