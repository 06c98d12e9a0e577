import { Decompress } from 'fflate'
import type { LibraryCodec } from './codecs.js'
import { inflateInSteps } from './inflate-steps.js'

export const gunzip: LibraryCodec = (input, size) => inflateInSteps(Decompress, input, size)
