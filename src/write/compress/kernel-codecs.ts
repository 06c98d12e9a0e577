import { Arena, type KernelModule } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import { EMBEDDED } from './binary.generated.js'
import type { Compressor } from './compressor.js'
import { sharedInstance } from './shared-instance.js'

/** Each returns how many bytes it wrote. */
interface CompressKernels extends KernelModule {
  snappyCompress(source: Address, length: number, target: Address): number
  lz4Compress(source: Address, length: number, target: Address): number
}

/** At worst, Snappy spends 2 bytes on the length of 61 literals, and the match after them saves 1. */
const boundOf = (length: number): number => length + Math.ceil(length / 32) + 32

const loadScratch = sharedInstance(EMBEDDED, exports => {
  const arena = new Arena(exports as unknown as CompressKernels)
  return { arena, input: arena.region(), output: arena.region() }
})

export async function loadKernelCompressor(codec: 'snappy' | 'lz4'): Promise<Compressor> {
  const scratch = await loadScratch()
  const compress = scratch.arena.kernels[`${codec}Compress`]
  return page => {
    const { arena, input, output } = scratch
    const target = output.reserve(boundOf(page.length))
    return arena.copyOut(Uint8Array, target, compress(input.loadArray(page), page.length, target) >>> 0)
  }
}
