// BYTE_STREAM_SPLIT stores byte k of every value together, in stream k. Zipping streams pairwise puts them back.

// @inline
function zipLow8(a: v128, b: v128): v128 {
  return v128.shuffle<u8>(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
}

/** Eight 16-bit values from two neighbouring streams. */
// @inline
function joinPair(source: usize, stride: usize): v128 {
  return zipLow8(v128.load64_zero(source), v128.load64_zero(source + stride))
}

// @inline
function zipLow16(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 0, 8, 1, 9, 2, 10, 3, 11)
}

// @inline
function zipHigh16(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 4, 12, 5, 13, 6, 14, 7, 15)
}

// @inline
function storeZipped32(target: usize, a: v128, b: v128): void {
  v128.store(target, v128.shuffle<u32>(a, b, 0, 4, 1, 5))
  v128.store(target, v128.shuffle<u32>(a, b, 2, 6, 3, 7), 16)
}

function join<T>(source: usize, stride: usize, target: usize, count: u32): void {
  for (const end = source + count; source < end; source += 8) {
    const first = joinPair(source, stride)
    if (sizeof<T>() === 2) v128.store(target, first)
    else {
      const second = joinPair(source + 2 * stride, stride)
      if (sizeof<T>() === 4) {
        v128.store(target, zipLow16(first, second))
        v128.store(target, zipHigh16(first, second), 16)
      } else {
        const third = joinPair(source + 4 * stride, stride)
        const fourth = joinPair(source + 6 * stride, stride)
        storeZipped32(target, zipLow16(first, second), zipLow16(third, fourth))
        storeZipped32(target + 32, zipHigh16(first, second), zipHigh16(third, fourth))
      }
    }
    target += 8 * sizeof<T>()
  }
}

/** Joins `count` values of `width` bytes from streams that lie `stride` bytes apart. */
export function joinByteStreams(source: usize, stride: usize, width: u32, target: usize, count: u32): void {
  if (width === 8) join<u64>(source, stride, target, count)
  else if (width === 4) join<u32>(source, stride, target, count)
  else if (width === 2) join<u16>(source, stride, target, count)
  else {
    for (let stream: u32 = 0; stream < width; stream++) {
      const bytes = source + stream * stride
      for (let i: u32 = 0; i < count; i++) store<u8>(target + i * width + stream, load<u8>(bytes + i))
    }
  }
}

/** Gathers each value's first byte, then each one's second, and so on. */
export function splitByteStreams(values: usize, width: u32, count: u32, target: usize): void {
  for (let stream: u32 = 0; stream < width; stream++) {
    let from = values + stream
    const end = target + count
    for (; end - target >= 4; target += 4, from += 4 * width) {
      const low = <u32>load<u8>(from) | ((<u32>load<u8>(from + width)) << 8)
      const high = <u32>load<u8>(from + 2 * width) | ((<u32>load<u8>(from + 3 * width)) << 8)
      store<u32>(target, low | (high << 16))
    }
    for (; target < end; target++, from += width) store<u8>(target, load<u8>(from))
  }
}
