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
