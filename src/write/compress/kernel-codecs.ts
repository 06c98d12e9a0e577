import { Arena, type KernelModule, type Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import { EMBEDDED } from './binary.generated.js'
import type { Compressor } from './compressor.js'
import { type Host, sharedInstance } from './shared-instance.js'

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
    return this.#arena.copyOut(Uint8Array, target, size)
  }
}

const loadInstance = sharedInstance(EMBEDDED, () => new KernelCodecs())

export async function loadKernelCompressor(codec: KernelCodec): Promise<Compressor> {
  const codecs = await loadInstance()
  return page => codecs.compress(codec, page)
}
