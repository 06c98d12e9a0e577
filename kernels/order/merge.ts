// Merges sorted runs of records through a tournament tree. Each run has a cursor: the address of its next record, and the end of its block.

import { copyBytes } from '../copy'
import { sizeOf } from './records'
import { compareKeys } from './sort'

/** Sets a node to the run that wins between its children. The earlier run wins a tie. */
// @inline
function play(tree: usize, node: u32, cursors: usize): void {
  const left = load<u32>(tree + (node << 3))
  const right = load<u32>(tree + (node << 3), 4)
  const order = compareKeys(load<u32>(cursors + (left << 3)), load<u32>(cursors + (right << 3)), 0)
  store<u32>(tree + (node << 2), select<u32>(left, right, order < <i32>(left < right)))
}

/** Copies records until the next does not fit in `room`, or a block is used up, and returns their bytes. `tree` has two u32s for each run. */
export function mergeRecords(cursors: usize, runs: u32, tree: usize, target: usize, room: u32): u32 {
  for (let run: u32 = 0; run < runs; run++) store<u32>(tree + ((runs + run) << 2), run)
  for (let node = runs - 1; node > 0; node--) play(tree, node, cursors)
  let bytes: u32 = 0
  while (true) {
    const winner = load<u32>(tree, 4)
    const cursor = cursors + (winner << 3)
    const record = load<u32>(cursor)
    const size = sizeOf(record)
    if (size > room - bytes) break
    copyBytes(target + bytes, record, size)
    bytes += size
    store<u32>(cursor, record + size)
    if (record + size === load<u32>(cursor, 4)) break
    for (let node = (runs + winner) >> 1; node > 0; node >>= 1) play(tree, node, cursors)
  }
  return bytes
}
