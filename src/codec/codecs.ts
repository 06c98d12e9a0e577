import { CorruptFileError, messageOf, UnsupportedError } from '../base/errors.js'
import type { Codec } from '../format/metadata.js'
import type { Region } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'
import type { LibraryCodec } from './library-codec.js'
import { copySteps, type Stepper, snappySteps, zstdSteps } from './steps.js'

export interface Decompressor {
  /** Fills `target` with exactly `size` bytes, or throws. Absent where pages are stored as they are. */
  readonly whole?: (workspace: Workspace, source: Address, length: number, target: Region, size: number) => Address
  /** Present where a page can be decompressed a part at a time. */
  readonly stepper?: Stepper
}

/** Returns how many bytes it put in the target, or -1 for damaged input. */
type Attempt = (...parameters: Parameters<NonNullable<Decompressor['whole']>>) => number

type KernelCodec = (workspace: Workspace, source: Address, length: number, target: Address, capacity: number) => number

/** No Snappy or LZ4 token expands more than this. */
const MAX_TOKEN_EXPANSION = 256
/** A Zstandard block of 128 kB takes at least four bytes. */
const MAX_ZSTD_EXPANSION = 32_768

function checked(name: Codec, attempt: Attempt, stepper?: Stepper): Decompressor {
  function whole(workspace: Workspace, source: Address, length: number, target: Region, size: number): Address {
    // An empty page is not decompressed: no codec takes empty input, and there is nothing to check.
    if (size === 0) return target.reserve(0)
    const produced = length === 0 ? 0 : attempt(workspace, source, length, target, size)
    if (produced < 0) throw new CorruptFileError(`the page is not ${size} bytes of valid ${name}`)
    if (produced === size) return target.address
    throw new CorruptFileError(`the page's ${name} data is damaged: it gives ${produced} bytes, not ${size}`)
  }
  return { whole, stepper }
}

/** A claim above `maxExpansion` is refused before memory is set aside for it. */
function inKernel(codec: KernelCodec, maxExpansion = MAX_TOKEN_EXPANSION): Attempt {
  return (workspace, source, length, target, size) =>
    size > length * maxExpansion ? -1 : codec(workspace, source, length, target.reserve(size), size)
}

function inLibrary(name: Codec, codec: LibraryCodec): Decompressor {
  return checked(name, (workspace, source, length, target, size) => {
    let output: Uint8Array
    try {
      output = codec(workspace.slice(source, length), size)
    } catch (cause) {
      throw new CorruptFileError(`the page is not ${size} bytes of valid ${name}: ${messageOf(cause)}`, { cause })
    }
    target.loadArray(output)
    return output.length
  })
}

export const UNCOMPRESSED: Decompressor = { stepper: copySteps }

const snappy = inKernel(({ kernels }, ...ranges) => kernels.snappyDecompress(...ranges))
const lz4 = inKernel(({ kernels }, ...ranges) => kernels.lz4Decompress(...ranges, 0))
const zstd = inKernel(({ kernels }, ...ranges) => kernels.zstdDecompress(...ranges), MAX_ZSTD_EXPANSION)

const loaded: Partial<Record<Codec, Decompressor>> = {
  UNCOMPRESSED,
  SNAPPY: checked('SNAPPY', snappy, snappySteps),
  ZSTD: checked('ZSTD', zstd, zstdSteps),
  LZ4_RAW: checked('LZ4_RAW', lz4),
}

const LOADERS: Partial<Record<Codec, () => Promise<Decompressor>>> = {
  LZ4: async () => checked('LZ4', inKernel((await import('./lz4-framing.js')).decompressLegacyLz4)),
  GZIP: async () => inLibrary('GZIP', (await import('./gzip.js')).gunzip),
  BROTLI: async () => inLibrary('BROTLI', await (await import('./brotli.js')).loadUnbrotli()),
}

/** Undefined for one that has yet to be loaded. */
export const decompressorFor = (codec: Codec): Decompressor | undefined => loaded[codec]

export async function loadCodec(codec: Codec): Promise<Decompressor> {
  const load = LOADERS[codec]
  if (!load) throw new UnsupportedError(`the compression codec ${codec} is not supported`)
  loaded[codec] ??= await load()
  return loaded[codec]
}
