import { copyBytes, copyMatch, Progress } from './copy'
import { forgetSurvey, runPairs } from './snappy-pairs'

const LITERAL: u32 = 0
const COPY_1: u32 = 1
const COPY_4: u32 = 3
/** Literal length codes from here up give the number of length bytes that follow. */
const LONG_LITERAL: usize = 60

/** Passes over a block's header. Returns the length that it declares, or -1 if it is damaged. */
export function snappyOpen(state: usize, sourceEnd: usize): f64 {
  const progress = changetype<Progress>(state)
  let declared: u64 = 0
  for (let shift: u64 = 0; progress.source < sourceEnd && shift <= 28; shift += 7) {
    const byte = <u64>load<u8>(progress.source++)
    declared |= (byte & 0x7f) << shift
    if (byte < 0x80) return <f64>declared
  }
  return -1
}

/** Runs tokens until one does not fit the input or the room. False for a copy from before `window`. */
export function snappyStep(state: usize, sourceEnd: usize, window: usize, outputEnd: usize): bool {
  const progress = changetype<Progress>(state)
  forgetSurvey()
  while (progress.source < sourceEnd) {
    runPairs(progress, sourceEnd, window, outputEnd)
    const source = progress.source
    const output = progress.output
    const tag = <u32>load<u8>(source)
    const trailer = load<u32>(source, 1)
    if ((tag & 3) === LITERAL) {
      let count: usize = tag >> 2
      let literals = source + 1
      if (count >= LONG_LITERAL) {
        const countBytes = count - LONG_LITERAL + 1
        count = trailer & (<u32>0xffffffff >> (32 - ((<u32>countBytes) << 3)))
        literals += countBytes
      }
      if (literals > sourceEnd || count >= sourceEnd - literals || count >= outputEnd - output) break
      copyBytes(output, literals, ++count)
      progress.source = literals + count
      progress.output = output + count
    } else {
      const isNear = (tag & 3) === COPY_1
      const isFar = (tag & 3) === COPY_4
      const length = select<usize>(((tag >> 2) & 7) + 4, (tag >> 2) + 1, isNear)
      const distance = isFar ? trailer : select<usize>(((tag >> 5) << 8) | (trailer & 0xff), trailer & 0xffff, isNear)
      const next = source + (tag & 3) + 1 + <usize>isFar
      if (next > sourceEnd || length > outputEnd - output) break
      // A distance of 0 wraps around, and fails too.
      if (distance - 1 >= output - window) return false
      copyMatch(output, distance, length)
      progress.source = next
      progress.output = output + length
    }
  }
  return true
}

const WHOLE = memory.data(offsetof<Progress>(), 4)

/** Decompresses one raw Snappy block. Returns the bytes written, or -1 if the block is damaged or exceeds `capacity`. */
export function snappyDecompress(source: usize, sourceLength: usize, target: usize, capacity: usize): i32 {
  const progress = changetype<Progress>(WHOLE)
  progress.source = source
  progress.output = target
  const sourceEnd = source + sourceLength
  const declared = snappyOpen(WHOLE, sourceEnd)
  if (declared < 0 || declared > <f64>capacity) return -1
  const targetEnd = target + <usize>declared
  if (!snappyStep(WHOLE, sourceEnd, target, targetEnd)) return -1
  return progress.source === sourceEnd && progress.output === targetEnd ? <i32>(targetEnd - target) : -1
}
