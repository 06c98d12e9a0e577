import { beginSearch, copyLiterals, findMatch, MIN_MATCH, matchEnd, matchStart, remember } from './matches'

/** A length nibble with this value continues in the bytes that follow. */
const MORE: usize = 15
/** Decoders count on a block's last bytes being literals, and on no match starting near its end. */
const LAST_LITERALS: usize = 5
const LAST_MATCH_START: usize = 12
/** A shortest match saves one byte at most, so larger pages do not spend time looking for those. */
const SMALL_PAGE: usize = 1 << 16

// @inline
function putRestOfLength(output: usize, length: usize): usize {
  for (length -= MORE; length >= 255; length -= 255) store<u8>(output++, 255)
  store<u8>(output, length)
  return output + 1
}

/** Starts a sequence, whose match has `extra` bytes more than the shortest. */
// @inline
function putLiterals(output: usize, literals: usize, count: usize, extra: usize): usize {
  store<u8>(output++, (min(count, MORE) << 4) | min(extra, MORE))
  if (count >= MORE) return copyLiterals(putRestOfLength(output, count), literals, count)
  v128.store(output, v128.load(literals))
  return output + count
}

/** Writes one block, and returns its length. */
export function lz4Compress(source: usize, length: usize, target: usize): usize {
  const end = source + length
  beginSearch(source, length, length < SMALL_PAGE ? MIN_MATCH : MIN_MATCH + 1)
  let output = target
  let literals = source
  while (true) {
    const found = findMatch(literals, end - LAST_MATCH_START)
    if (found === 0) break
    const distance = <usize>(found >> 32)
    const after = matchEnd(<usize>found, distance, end - LAST_LITERALS)
    const start = matchStart(<usize>found, distance, literals)
    const extra = after - start - MIN_MATCH
    output = putLiterals(output, literals, start - literals, extra)
    store<u16>(output, distance)
    output += 2
    if (extra >= MORE) output = putRestOfLength(output, extra)
    remember(after - 2)
    literals = after
  }
  return putLiterals(output, literals, end - literals, 0) - target
}
