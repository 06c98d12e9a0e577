import { compress, init } from '@bokuweb/zstd-wasm'
import { concat } from './writer/index.js'

await init()

const SINGLE_SEGMENT = 0x20

/**
 * The library's frame, with the header that a streaming compressor writes: a window, and no size. The library gives small
 * input a single segment, and its matches then reach no further than that input's length.
 */
export function windowedFrame(plain: Uint8Array, level: number): Uint8Array {
  const frame = compress(plain, level)
  if (!(frame[4] & SINGLE_SEGMENT)) return frame
  const windowLog = Math.max(17, Math.ceil(Math.log2(plain.length)))
  return concat([frame.subarray(0, 4), [0, (windowLog - 10) << 3], frame.subarray(5 + (1 << (frame[4] >> 6)))])
}
