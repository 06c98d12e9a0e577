import { invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import type { Codec, Compressor } from './compressor.js'
import { loadKernelCompressor } from './kernel-codecs.js'

interface Levelled {
  readonly lowest: number
  readonly highest: number
  readonly usual: number
  load(level: number): Promise<Compressor>
}

const LEVELLED: Readonly<Record<'zstd' | 'gzip' | 'brotli', Levelled>> = {
  zstd: { lowest: 1, highest: 22, usual: 3, load: async level => (await import('./zstd.js')).loadZstd(level) },
  gzip: { lowest: 0, highest: 9, usual: 6, load: async level => (await import('./gzip.js')).gzipAt(level) },
  brotli: { lowest: 0, highest: 11, usual: 4, load: async level => (await import('./brotli.js')).loadBrotli(level) },
}

export async function loadCompressor(codec: Codec, level: number | undefined): Promise<Compressor> {
  if (codec === 'snappy' || codec === 'lz4' || codec === 'none') {
    if (level !== undefined) {
      throw new InvalidArgumentError(`the codec ${codec} has no compression levels; zstd, gzip and brotli do`)
    }
    return codec === 'none' ? page => new Uint8Array(page) : loadKernelCompressor(codec)
  }
  const { lowest, highest, usual, load } = LEVELLED[codec]
  if (level !== undefined && !(Number.isInteger(level) && level >= lowest && level <= highest)) {
    throw invalidArgument(`the compression level of ${codec}`, `a whole number from ${lowest} to ${highest}`, level)
  }
  return load(level ?? usual)
}
