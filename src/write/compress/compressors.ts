import { invalidArgument } from '../../base/arguments.js'
import type { Pieces } from '../../base/bytes.js'
import { InvalidArgumentError } from '../../base/errors.js'
import type { Output } from '../../threads/serve.js'
import { Arena, type KernelModule, type Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import { sharedModule } from '../../wasm/module.js'
import { EMBEDDED } from './binary.generated.js'
import { blocksOf, type Codec, type CompressOrder, type Compressor, type CompressResult } from './compressor.js'
import { type Host, sharedInstance } from './shared-instance.js'
import { loadBrotli, loadGzip, nativeZstd } from './zlib.js'

/** Each returns how many bytes it wrote. */
interface CompressKernels extends KernelModule {
  snappyCompress(source: Address, length: number, target: Address): number
  lz4Compress(source: Address, length: number, target: Address): number
}

/** At worst, Snappy spends 2 bytes on the length of 61 literals, and the match after them saves 1. */
const boundOf = (length: number): number => length + Math.ceil(length / 32) + 32

type KernelCodec = 'snappy' | 'lz4'

class KernelCodecs implements Host {
  #arena!: Arena<CompressKernels>
  #input!: Region
  #output!: Region

  attach(exports: WebAssembly.Exports): void {
    this.#arena = new Arena(exports as unknown as CompressKernels)
    this.#input = this.#arena.region()
    this.#output = this.#arena.region()
  }

  compress(codec: KernelCodec, page: Uint8Array): Uint8Array {
    const { kernels } = this.#arena
    const compress = codec === 'snappy' ? kernels.snappyCompress : kernels.lz4Compress
    const target = this.#output.reserve(boundOf(page.length))
    const size = compress(this.#input.loadArray(page), page.length, target) >>> 0
    return this.#arena.slice(target, size)
  }
}

const loadInstance = sharedInstance(
  sharedModule('compress', () => EMBEDDED),
  () => new KernelCodecs(),
)

async function loadKernelCompressor(codec: KernelCodec): Promise<Compressor> {
  const codecs = await loadInstance()
  return page => codecs.compress(codec, page)
}

interface Levelled {
  readonly lowest: number
  readonly highest: number
  readonly usual: number
  load(level: number): Promise<Compressor>
}

const LEVELLED: Readonly<Record<'zstd' | 'gzip' | 'brotli', Levelled>> = {
  zstd: {
    lowest: 1,
    highest: 22,
    usual: 3,
    load: async level => nativeZstd(level) ?? (await import('./zstd-wasm.js')).loadZstd(level),
  },
  gzip: { lowest: 0, highest: 9, usual: 6, load: loadGzip },
  brotli: { lowest: 0, highest: 11, usual: 5, load: loadBrotli },
}

export async function loadCompressor(codec: Codec, level: number | undefined): Promise<Compressor> {
  if (codec === 'snappy' || codec === 'lz4' || codec === 'none') {
    if (level !== undefined) {
      throw new InvalidArgumentError(`the codec ${codec} has no compression levels; zstd, gzip and brotli do`)
    }
    return codec === 'none' ? page => page : loadKernelCompressor(codec)
  }
  const { lowest, highest, usual, load } = LEVELLED[codec]
  if (level !== undefined && !(Number.isInteger(level) && level >= lowest && level <= highest)) {
    throw invalidArgument(`the compression level of ${codec}`, `a whole number from ${lowest} to ${highest}`, level)
  }
  return load(level ?? usual)
}

/** The codecs of which every reader takes a page that was compressed in several blocks. */
export const JOINABLE: readonly Codec[] = ['snappy', 'zstd', 'none']

/** Makes one page of blocks that held `length` bytes in all. Those of Snappy each start with a length, and the page with one. */
export function joinBlocks(codec: Codec, blocks: Pieces, length: number): Pieces {
  if (codec !== 'snappy' || blocks.length === 1) return blocks
  const varint: number[] = []
  for (; length >= 0x80; length >>>= 7) varint.push((length & 0x7f) | 0x80)
  return [
    Uint8Array.of(...varint, length),
    ...blocks.map(block => block.subarray(block.findIndex(byte => byte < 0x80) + 1)),
  ]
}

/** What a worker does for a writer. Each block takes the place of its input, so that nothing is allocated. */
export async function* compress(order: CompressOrder): AsyncGenerator<Output<CompressResult>, void, void> {
  const { codec, level, buffer } = order
  const compressor = await loadCompressor(codec, level).catch(() => undefined)
  const blocks =
    compressor &&
    blocksOf(order).map(block => {
      const compressed = compressor(block)
      if (compressed.length > block.length) return new Uint8Array(compressed)
      block.set(compressed)
      return block.subarray(0, compressed.length)
    })
  yield { value: { buffer, blocks }, bytes: 0, transfer: [buffer] }
}
