import { messageOf, UnsupportedError } from '../base/errors.js'
import type { LibraryCodec } from './codecs.js'
import { unzstd } from './zlib.js'

/** A block of 128 kB takes at least four bytes. */
const MAX_EXPANSION = 32_768
/** zstddec does not notice when its memory, of 2 GB at most, runs out. */
const MAX_PORTABLE_BYTES = 1 << 30

let portable: Promise<LibraryCodec> | undefined

async function loadPortable(): Promise<LibraryCodec> {
  const { ZSTDDecoder } = await import('zstddec')
  const decoder = new ZSTDDecoder()
  try {
    await decoder.init()
  } catch (cause) {
    throw new UnsupportedError(`the Zstandard decoder cannot start in this runtime: ${messageOf(cause)}`, { cause })
  }
  return (input, size) => {
    if (size > input.length * MAX_EXPANSION) throw new Error(`${input.length} bytes cannot hold that many`)
    if (size + input.length > MAX_PORTABLE_BYTES) throw new Error('a page above 1 GB needs Node 22.15 or later')
    const output = decoder.decode(input, size)
    // This is how it reports every failure.
    if (output.length === 0) throw new Error('it cannot be decoded')
    return output
  }
}

export async function loadZstd(): Promise<LibraryCodec> {
  if (unzstd) return unzstd
  portable ??= loadPortable()
  return portable
}
