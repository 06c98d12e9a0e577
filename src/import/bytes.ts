// An input's bytes, in order and uncompressed.

import { pipeline } from 'node:stream'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { createGunzip } from 'node:zlib'
import { CorruptFileError, locate, MarquetError, messageOf } from '../base/errors.js'
import { readExactly } from '../io/byte-source.js'
import type { ImportOptions, TextInput } from './options.js'

/** Few enough requests for a remote file. */
const READ_BYTES = 4 << 20
/** Little enough that the rows made of it die young. */
const CHUNK_BYTES = 64 << 10

const read = ({ name, source }: TextInput, offset: number, length: number): Promise<Uint8Array> =>
  readExactly(source, offset, length).catch(error => Promise.reject(locate(error, { file: name })))

async function* storedChunks(input: TextInput, options: ImportOptions): AsyncGenerator<Uint8Array> {
  const { source } = input
  for (let offset = 0; offset < source.size; offset += READ_BYTES) {
    const length = Math.min(READ_BYTES, source.size - offset)
    const bytes = await read(input, offset, length)
    for (let start = 0; start < length; start += CHUNK_BYTES) {
      // Reads may block, and Ctrl-C is heard only between turns of the event loop.
      await nextTurn()
      options.onBytes?.(Math.min(CHUNK_BYTES, length - start))
      yield bytes.subarray(start, start + CHUNK_BYTES)
    }
  }
}

export async function* chunksOf(input: TextInput, options: ImportOptions): AsyncGenerator<Uint8Array> {
  const magic = await read(input, 0, Math.min(2, input.source.size))
  const stored = storedChunks(input, options)
  if (magic[0] !== 0x1f || magic[1] !== 0x8b) return yield* stored
  try {
    // A failure reaches the loop through the last stream.
    yield* pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
  } catch (cause) {
    if (cause instanceof MarquetError) throw cause
    throw new CorruptFileError(`its gzip data is damaged: ${messageOf(cause)}`, { file: input.name, cause })
  }
}
