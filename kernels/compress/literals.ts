/** Above this, the engine's own copy repays the cost of calling it. */
const LONG_COPY: usize = 256

/** May run up to 16 bytes past the end, into the slack. Returns the end. */
// @inline
export function copyLiterals(target: usize, source: usize, count: usize): usize {
  if (count > LONG_COPY) memory.copy(target, source, count)
  else for (let done: usize = 0; done < count; done += 16) v128.store(target + done, v128.load(source + done))
  return target + count
}
