// The reference Brotli encoder, as the `brotli` package builds it. That package's own function is asynchronous, and leaves
// too little room for a large page that does not compress. So the build bundles the encoder behind it, and this calls that.

/*! Includes Brotli (the Brotli Authors, MIT licence), built by brotli.js (Devon Govett, MIT licence). */

import createEncoder, { type Encoder } from 'brotli/build/encode.js'
import { LimitExceededError } from '../../base/errors.js'
import type { Compressor } from './compressor.js'
import { weaklyShared } from './shared-instance.js'

const WINDOW_BITS = 22
const GENERIC_MODE = 0

/** An encoder that ran out of its fixed memory never gets that back. */
const spoilt = new WeakSet<Encoder>()
const loadEncoder = weaklyShared(createEncoder, encoder => !spoilt.has(encoder))

function compress(encoder: Encoder, page: Uint8Array, level: number): Uint8Array {
  const { length } = page
  const capacity = length + (length >>> 7) + 1024
  const source = encoder._malloc(length + capacity)
  const target = source + length
  encoder.HEAPU8.set(page, source)
  const size = encoder._encodeWithDictionary(level, WINDOW_BITS, GENERIC_MODE, length, source, 0, 0, capacity, target)
  if (size < 0) throw new Error('the encoder failed')
  const compressed = encoder.HEAPU8.slice(target, target + size)
  encoder._free(source)
  return compressed
}

export async function loadBrotli(level: number): Promise<Compressor> {
  const encoder = await loadEncoder()
  return page => {
    try {
      return compress(encoder, page, level)
    } catch (cause) {
      spoilt.add(encoder)
      throw new LimitExceededError(`Brotli has too little memory for a page of ${page.length} bytes`, { cause })
    }
  }
}
