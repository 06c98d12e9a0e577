// Copies that may run up to 32 bytes past their end, into the slack.

/** Copies longer than this go through `memory.copy`, which is then worth the cost of the call. */
const LONG_COPY: usize = 256

/** For each distance up to 16, the lanes that repeat the first `distance` bytes of a vector. */
const REPEAT_LANES = memory.data(17 * 16, 16)
for (let distance = 1; distance <= 16; distance++) {
  for (let lane = 0; lane < 16; lane++) store<u8>(REPEAT_LANES + distance * 16 + lane, lane % distance)
}

/** Copies between ranges that do not overlap, or that start at least 16 bytes apart. */
// @inline
function copyVectors(target: usize, source: usize, length: usize): void {
  // Most lengths take one turn, so the loop's end is predicted.
  let done: usize = 0
  do {
    v128.store(target + done, v128.load(source + done))
    v128.store(target + done, v128.load(source + done, 16), 16)
    done += 32
  } while (done < length)
}

/** Copies between ranges that do not overlap, or whose source is at least 32 bytes after the target. */
// @inline
export function copyBytes(target: usize, source: usize, length: usize): void {
  if (length > LONG_COPY) memory.copy(target, source, length)
  else copyVectors(target, source, length)
}

// @inline
function copyLongMatch(target: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    copyVectors(target, target - distance, length)
    return
  }
  const pattern = v128.load(target)
  const step: usize = 16 - (16 % distance)
  for (let done = step; done < length; done += step) v128.store(target + done, pattern)
}

/** An LZ77 match: repeats the output from `distance` bytes back, which may be fewer than `length`. */
// @inline
export function copyMatch(target: usize, distance: usize, length: usize): void {
  // Near and far matches take the same steps, since no branch between them could be predicted.
  const lanes = v128.load(min<usize>(distance, 16) << 4, REPEAT_LANES)
  v128.store(target, i8x16.swizzle(v128.load(target - distance), lanes))
  if (length > 16) copyLongMatch(target, distance, length)
}

/** Literals, and then a match. */
// @inline
export function copySequence(target: usize, literals: usize, count: usize, distance: usize, length: usize): void {
  const match = target + count
  if ((count | length) < 32 && distance >= count + length) {
    // A load that spans the literals just stored would wait for them, so the match is loaded first.
    const low = v128.load(match - distance)
    const high = v128.load(match - distance, 16)
    v128.store(target, v128.load(literals))
    v128.store(target, v128.load(literals, 16), 16)
    v128.store(match, low)
    v128.store(match, high, 16)
  } else {
    copyBytes(target, literals, count)
    copyMatch(match, distance, length)
  }
}

/** How far a decompression has come. The caller may move both ranges between steps, if it keeps their contents. */
@unmanaged
export class Progress {
  source: usize
  output: usize
}
