import { Decompress } from 'fflate'
import { inflateInSteps } from './inflate-steps.js'
import type { LibraryCodec } from './library-codec.js'

export const gunzip: LibraryCodec = (input, size) => inflateInSteps(Decompress, input, size)
