import { decompress } from 'brotli/decompress'
import type { LibraryCodec } from './codecs.js'

export const unbrotli: LibraryCodec = (input, size) => decompress(input, size)
