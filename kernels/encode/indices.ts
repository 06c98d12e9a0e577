/**
 * Numbers the entries of a dictionary in the order in which `indices` first use them, going on from `known`, and writes
 * each index's number to `target`. `numbers` has a word for each entry: its number plus `base` plus 1, or less if it has
 * none yet. Lists the entries that it has given a number in `added`, and returns how many there are.
 */
export function renumberIndices(
  indices: usize,
  count: u32,
  numbers: usize,
  base: u32,
  known: u32,
  target: usize,
  added: usize,
): u32 {
  let addedCount: u32 = 0
  for (let at: u32 = 0; at < count << 2; at += 4) {
    const index = load<u32>(indices + at)
    let number = load<u32>(numbers + (index << 2))
    if (number <= base) {
      store<u32>(added + (addedCount << 2), index)
      number = base + known + ++addedCount
      store<u32>(numbers + (index << 2), number)
    }
    store<u32>(target + at, number - base - 1)
  }
  return addedCount
}
