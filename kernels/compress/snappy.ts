import { beginSearch, copyLiterals, findMatch, MIN_MATCH, matchEnd, matchStart, remember } from './matches'

const NEAR_COPY: usize = 1
const FAR_COPY: usize = 2
const MAX_COPY: usize = 64
/** The most literals whose count fits in their tag. */
const MAX_TAG_COUNT: usize = 60

// @inline
function putLiterals(output: usize, literals: usize, count: usize): usize {
  if (count <= 16) {
    // The tag is stored even for no literals, to save a branch: the next token then overwrites it.
    store<u8>(output, (count - 1) << 2)
    v128.store(output, v128.load(literals), 1)
    return output + count + <usize>(count !== 0)
  }
  const countBytes: usize = count <= MAX_TAG_COUNT ? 0 : (39 - clz(<u32>count - 1)) >> 3
  store<u8>(output, (min(count, MAX_TAG_COUNT) - 1 + countBytes) << 2)
  store<u32>(output, count - 1, 1)
  return copyLiterals(output + 1 + countBytes, literals, count)
}

// @inline
function farCopy(distance: usize, length: usize): usize {
  return FAR_COPY | ((length - 1) << 2) | (distance << 8)
}

// @inline
function putMatch(output: usize, distance: usize, length: usize): usize {
  while (length > MAX_COPY) {
    const part = min(length - MIN_MATCH, MAX_COPY)
    store<u32>(output, farCopy(distance, part))
    output += 3
    length -= part
  }
  const isNear = <usize>(length < 12) & <usize>(distance < 2048)
  const near = NEAR_COPY | ((length - 4) << 2) | ((distance >> 8) << 5) | (distance << 8)
  store<u32>(output, select(near, farCopy(distance, length), isNear))
  return output + 3 - isNear
}

/** Returns the bytes written. */
export function snappyCompress(source: usize, length: usize, target: usize): usize {
  let output = target
  let rest = length
  for (; rest >= 128; rest >>= 7) store<u8>(output++, rest | 128)
  store<u8>(output++, rest)

  const end = source + length
  beginSearch(source, length, MIN_MATCH)
  let literals = source
  while (true) {
    const found = findMatch(literals, end - MIN_MATCH)
    if (found === 0) break
    const distance = <usize>(found >> 32)
    const after = matchEnd(<usize>found, distance, end)
    const start = matchStart(<usize>found, distance, literals)
    output = putMatch(putLiterals(output, literals, start - literals), distance, after - start)
    remember(after - 1)
    literals = after
  }
  return putLiterals(output, literals, end - literals) - target
}
