// Copies that may run up to 15 bytes past their end, into the slack.

/** Above this, the engine's own copy repays the cost of calling it. */
const LONG_COPY: usize = 256

/** For each distance below 16, the lanes that repeat the first `distance` bytes of a vector. */
const REPEAT_LANES = memory.data(16 * 16, 16)
for (let distance = 1; distance < 16; distance++) {
  for (let lane = 0; lane < 16; lane++) store<u8>(REPEAT_LANES + distance * 16 + lane, lane % distance)
}

/** Copies between ranges that do not overlap, or whose source is at least 16 bytes before the target. */
// @inline
function copyVectors(target: usize, source: usize, length: usize): void {
  let done: usize = 0
  do {
    v128.store(target + done, v128.load(source + done))
    done += 16
  } while (done < length)
}

/** Copies between ranges that do not overlap. */
// @inline
export function copyBytes(target: usize, source: usize, length: usize): void {
  if (length > LONG_COPY) memory.copy(target, source, length)
  else copyVectors(target, source, length)
}

/** An LZ77 match: repeats the output from `distance` bytes back, which may be fewer than `length`. */
// @inline
export function copyMatch(target: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    copyVectors(target, target - distance, length)
    return
  }
  const pattern = i8x16.swizzle(v128.load(target - distance), v128.load(REPEAT_LANES + (distance << 4)))
  v128.store(target, pattern)
  if (length <= 16) return
  const step: usize = 16 - (16 % distance)
  for (let done = step; done < length; done += step) v128.store(target + done, pattern)
}
