import type { Compressor } from './compressor.js'

/** One buffer that is sure to hold the output saves joining many, and the copy lets go of its unused end. */
export function inZlib<Options>(
  compress: (page: Uint8Array, options: Options & { chunkSize: number }) => Uint8Array,
  optionsFor: (page: Uint8Array) => Options,
): Compressor {
  return page => {
    const chunkSize = page.length + (page.length >>> 7) + 128
    return new Uint8Array(compress(page, { ...optionsFor(page), chunkSize }))
  }
}
