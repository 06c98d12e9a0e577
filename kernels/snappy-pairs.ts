// Most of a Snappy block is short pairs: a literal of up to 15 bytes, or none, and then a copy of up to 16. They come in
// no order that could be predicted, so the loop here has no branch between their forms.

import { Progress } from './copy'

/** For each tag of a short literal, its length with the tag, and then without. Zeros for any other. */
const LITERALS = memory.data(512)
/** For each tag of a copy: its length, the bits of its distance that the tag holds, and a mask for the rest. */
const COPIES = memory.data(256 * 8, 8)
/** No distance is as long, so a token that is given this length is never taken for a short copy. */
const NOT_SHORT: u32 = 1 << 16
for (let tag: u32 = 0; tag < 256; tag++) {
  const kind = tag & 3
  const code = tag >> 2
  if (kind === 0 && code < 15) {
    store<u8>(tag, code + 2, LITERALS)
    store<u8>(tag, code + 1, LITERALS + 256)
  }
  store<u32>(tag << 3, kind === 1 ? (code & 7) + 4 : kind === 2 && code < 16 ? code + 1 : NOT_SHORT, COPIES)
  store<u16>(tag << 3, kind === 1 ? (tag >> 5) << 8 : 0, COPIES + 4)
  store<u16>(tag << 3, kind === 1 ? 0xff : 0xffff, COPIES + 6)
}

/** More than a short pair reads or writes. */
const PAIR_BYTES: usize = 32
const SURVEYED_BYTES = 1024
const SIZES = memory.data(SURVEYED_BYTES, 16)

let surveyStart: usize = 0
let surveyLength: usize = 0

export function forgetSurvey(): void {
  surveyLength = 0
}

/**
 * For each byte, the size of the short pair that would start there. Finding a pair's end from its tags takes three loads
 * in a row, and the next pair must wait for them all. With this, it waits for one.
 */
function survey(source: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    const tags = v128.load(source + at)
    const isShortLiteral = i8x16.eq(v128.and(tags, i8x16.splat(<i8>0xc3)), i8x16.splat(0))
    const code = i16x8.shr_u(v128.and(tags, i8x16.splat(0x3c)), 2)
    const skipped = v128.and(i8x16.add(code, i8x16.splat(2)), isShortLiteral)
    const lanes = i8x16.add(skipped, i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
    const later = i8x16.swizzle(v128.load(source + at, 16), i8x16.sub(lanes, i8x16.splat(16)))
    const kinds = v128.and(v128.or(i8x16.swizzle(tags, lanes), later), i8x16.splat(3))
    v128.store(at, i8x16.add(i8x16.add(skipped, kinds), i8x16.splat(1)), SIZES)
  }
}

/** Runs short pairs for as long as they come, are sound, and are well within both ranges. */
// @inline
export function runPairs(progress: Progress, sourceEnd: usize, window: usize, outputEnd: usize): void {
  let output = progress.output
  if (outputEnd - output <= PAIR_BYTES) return
  if (progress.source - surveyStart >= surveyLength) {
    if (sourceEnd - progress.source <= PAIR_BYTES) return
    surveyStart = progress.source
    surveyLength = min<usize>(SURVEYED_BYTES, sourceEnd - surveyStart - PAIR_BYTES)
    survey(surveyStart, surveyLength)
  }
  const start = surveyStart
  let at = progress.source - start
  // No pair writes eight times what it reads.
  const end = min(surveyLength, at + ((outputEnd - output - PAIR_BYTES) >> 3))
  for (; at < end; at += load<u8>(at, SIZES)) {
    const source = start + at
    const first = <usize>load<u8>(source)
    const copy = source + load<u8>(first, LITERALS)
    const entry = (<usize>load<u8>(copy)) << 3
    const distance = <usize>(load<u16>(copy, 1) & load<u16>(entry, COPIES + 6)) | load<u16>(entry, COPIES + 4)
    const match = output + load<u8>(first, LITERALS + 256)
    const next = match + load<u32>(entry, COPIES)
    // The copy is loaded before the literal is stored, so it must end before that, as well as start in the window.
    if (<i32>((output + distance - next) | (match - window - distance)) < 0) break
    const matched = v128.load(match - distance)
    v128.store(output, v128.load(source, 1))
    v128.store(match, matched)
    output = next
  }
  progress.source = start + at
  progress.output = output
}
