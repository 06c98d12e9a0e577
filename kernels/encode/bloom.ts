import { bloomBit, xxHash64 } from '../bloom'
import { valueAt, widthAt } from '../keys'

export function hashValues(values: usize, offsets: usize, width: u32, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    store<u64>(target + (i << 3), xxHash64(valueAt(values, offsets, width, i), widthAt(offsets, width, i)))
  }
}

/** Makes a split-block filter of `blocks` times 32 bytes. */
export function fillBloomFilter(hashes: usize, count: u32, target: usize, blocks: u32): void {
  memory.fill(target, 0, blocks << 5)
  for (let i: u32 = 0; i < count; i++) {
    const hash = load<u64>(hashes + (i << 3))
    const block = target + ((<u32>(((hash >> 32) * blocks) >> 32)) << 5)
    for (let at: u32 = 0; at < 32; at += 4) store<u32>(block + at, load<u32>(block + at) | bloomBit(<u32>hash, at))
  }
}
