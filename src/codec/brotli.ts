import { brotliDecompressSync } from 'node:zlib'
import type { LibraryCodec } from './library-codec.js'
import { sizing } from './zlib-sizing.js'

const unbrotli: LibraryCodec = (input, size) => brotliDecompressSync(input, sizing(input, size))

export const loadUnbrotli = async (): Promise<LibraryCodec> => unbrotli
