import { unzipSync } from 'node:zlib'
import type { LibraryCodec } from './library-codec.js'
import { sizing } from './zlib-sizing.js'

/** Also takes zlib's own framing, which some writers use for GZIP, and several members in a row. */
export const gunzip: LibraryCodec = (input, size) => unzipSync(input, sizing(input, size))
