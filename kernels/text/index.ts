// The kernels that write JSON and CSV, under the rules of `../index.ts`. `src/text/workspace.ts` declares them.
//
// They work on a column at a time. A cell is the text of one entry, as an address and a length. Most kernels write some
// texts from `target` on, and a cell for each to `cells`.

export { cellsOfOffsets, findDeferred, gatherCells, joinColumns, joinLists, markNulls, measureCells } from './cells'
export { formatFloats, powersOfTen } from './floats'
export { formatBooleans, formatDates, formatInstants, formatIntegers, formatTimestamps } from './scalars'
export { quoteCsv, quoteJson } from './strings'

/** The first address past the kernels' own tables. */
export function heapStart(): usize {
  return __heap_base
}
