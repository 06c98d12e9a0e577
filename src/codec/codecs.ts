import { joinPieces, lengthOf, type Pieces } from '../base/bytes.js'
import { CorruptFileError, messageOf, UnsupportedError } from '../base/errors.js'
import type { Codec } from '../format/metadata.js'
import type { Address } from '../wasm/kernels.js'
import type { Region, Workspace } from '../wasm/workspace.js'
import { decompressLegacyLz4 } from './lz4-framing.js'

/** Where a codec works. */
export interface CodecSpace {
  readonly workspace: Workspace
  /** For compressed bytes on their way to a kernel. */
  readonly staging: Region
}

/** Fills `target` with exactly `size` bytes, or throws. */
export type Decompress = (input: Pieces, size: number, target: Region, space: CodecSpace) => Address

/** Returns how many bytes it put in the target, or -1 for damaged input. */
type Attempt = (...parameters: Parameters<Decompress>) => number

type KernelCodec = (workspace: Workspace, source: Address, length: number, target: Address, capacity: number) => number

/** A codec outside WebAssembly. It throws for damaged input, and for output above `size`. */
export type LibraryCodec = (input: Uint8Array, size: number) => Uint8Array

/** No Snappy or LZ4 token expands more than this. */
const MAX_TOKEN_EXPANSION = 256
/** A Zstandard block of 128 kB takes at least four bytes. */
const MAX_ZSTD_EXPANSION = 32_768

const copy: Attempt = (input, _size, target) => {
  target.load(input)
  return lengthOf(input)
}

/** A claim above `maxExpansion` is refused before memory is set aside for it. */
function inKernel(codec: KernelCodec, maxExpansion = MAX_TOKEN_EXPANSION): Attempt {
  return (input, size, target, { workspace, staging }) => {
    const length = lengthOf(input)
    if (size > length * maxExpansion) return -1
    return codec(workspace, staging.load(input), length, target.reserve(size), size)
  }
}

function inLibrary(codec: LibraryCodec, name: Codec): Attempt {
  return (input, size, target, space) => {
    let output: Uint8Array
    try {
      output = codec(joinPieces(input), size)
    } catch (cause) {
      throw new CorruptFileError(`the page is not ${size} bytes of valid ${name}: ${messageOf(cause)}`, { cause })
    }
    return copy([output], size, target, space)
  }
}

const LOADERS: Partial<Record<Codec, () => Attempt | Promise<Attempt>>> = {
  SNAPPY: () => inKernel(({ kernels }, ...ranges) => kernels.snappyDecompress(...ranges)),
  LZ4_RAW: () => inKernel(({ kernels }, ...ranges) => kernels.lz4Decompress(...ranges, 0)),
  LZ4: () => inKernel(decompressLegacyLz4),
  ZSTD: () => inKernel(({ kernels }, ...ranges) => kernels.zstdDecompress(...ranges), MAX_ZSTD_EXPANSION),
  GZIP: async () => inLibrary((await import('./zlib.js')).gunzip, 'GZIP'),
  BROTLI: async () => inLibrary((await import('./zlib.js')).unbrotli, 'BROTLI'),
}

/** Takes a page as it is stored. Like parquet-java, it pays no heed to the uncompressed size. */
export const uncompressed: Decompress = (input, _size, target) => target.load(input)

function checked(attempt: Attempt, codec: Codec): Decompress {
  return (input, size, target, space) => {
    // No codec takes empty input, and what has no bytes has none to get wrong.
    if (size === 0) return target.reserve(0)
    const produced = lengthOf(input) === 0 ? 0 : attempt(input, size, target, space)
    if (produced < 0) throw new CorruptFileError(`the page is not ${size} bytes of valid ${codec}`)
    if (produced !== size) {
      throw new CorruptFileError(`the page's ${codec} data is damaged: it gives ${produced} bytes, not ${size}`)
    }
    return target.address
  }
}

export async function loadCodec(codec: Codec): Promise<Decompress> {
  if (codec === 'UNCOMPRESSED') return uncompressed
  const load = LOADERS[codec]
  if (!load) throw new UnsupportedError(`the compression codec ${codec} is not supported`)
  return checked(await load(), codec)
}
