import { copyBytes, copyMatch, Progress } from './copy'
import { forgetSurvey, runPairs } from './snappy-pairs'

const LITERAL: u32 = 0
const COPY_1: u32 = 1
const COPY_4: u32 = 3
/** Literal length codes from here up give the number of length bytes that follow. */
const LONG_LITERAL: usize = 60
/** Pairs that last for less input than this did not repay their survey. */
const SHORT_RUN_BYTES: usize = 64
const LONGEST_TURN_BYTES: usize = 8192

/** No copy is longer, nor is a literal whose tag holds its length. */
const TOKEN_BYTES: usize = 64
/** No distance is as long, so `runTokens` stops at a token that is given this length. */
const UNCOMMON: u32 = 1 << 16
/** For each tag: the token's length, the bits of its distance that the tag holds, and a mask for the rest. */
const TOKENS = memory.data(256 * 8, 8)
const TOKEN_SIZES = memory.data(256)
for (let tag: u32 = 0; tag < 256; tag++) {
  const kind = tag & 3
  const code = tag >> 2
  const isUncommon = kind === COPY_4 || (kind === LITERAL && code >= LONG_LITERAL)
  store<u32>(tag << 3, isUncommon ? UNCOMMON : kind === COPY_1 ? (code & 7) + 4 : code + 1, TOKENS)
  // A literal is given a distance that passes the checks of a copy.
  store<u16>(tag << 3, kind === COPY_1 ? (tag >> 5) << 8 : kind === LITERAL ? TOKEN_BYTES : 0, TOKENS + 4)
  store<u16>(tag << 3, kind === COPY_1 ? 0xff : kind === LITERAL ? 0 : 0xffff, TOKENS + 6)
  store<u8>(tag, kind === LITERAL ? code + 2 : kind + 1, TOKEN_SIZES)
}

/**
 * Runs the tokens in about `length` bytes of input, with no branch between literals and copies, for as long as they are
 * common, do not overlap their source, and are well within both ranges.
 */
function runTokens(progress: Progress, length: usize, sourceEnd: usize, window: usize, outputEnd: usize): void {
  let source = progress.source
  let output = progress.output
  if (sourceEnd - source <= TOKEN_BYTES || outputEnd - output <= TOKEN_BYTES) return
  const lastSource = source + min(length, sourceEnd - source - TOKEN_BYTES)
  const lastOutput = outputEnd - TOKEN_BYTES
  while (source < lastSource && output < lastOutput) {
    const tag = <usize>load<u8>(source)
    const count = <usize>load<u32>(tag << 3, TOKENS)
    const distance = <usize>(load<u16>(source, 1) & load<u16>(tag << 3, TOKENS + 6)) | load<u16>(tag << 3, TOKENS + 4)
    if (<i32>((distance - count) | (output - window - distance)) < 0) break
    const from = select(source + 1, output - distance, (tag & 3) === LITERAL)
    const first = v128.load(from)
    const second = v128.load(from, 16)
    const third = v128.load(from, 32)
    const fourth = v128.load(from, 48)
    v128.store(output, first)
    v128.store(output, second, 16)
    v128.store(output, third, 32)
    v128.store(output, fourth, 48)
    output += count
    source += load<u8>(tag, TOKEN_SIZES)
  }
  progress.source = source
  progress.output = output
}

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
  // Each time that pairs do not last, single tokens get a longer turn before pairs are tried again.
  let turn: usize = 0
  while (progress.source < sourceEnd) {
    const before = progress.source
    runPairs(progress, sourceEnd, window, outputEnd)
    turn = progress.source - before < SHORT_RUN_BYTES ? min(2 * turn + 1, LONGEST_TURN_BYTES) : turn >> 2
    if (turn >= SHORT_RUN_BYTES) runTokens(progress, turn, sourceEnd, window, outputEnd)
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
