// The loops of `profile` and `verify`, which `src/inspect/kernels.ts` declares. The rules of `../index.ts` hold here too.
//
// They work on entries: `count` keys, each with a weight that says how many values it stands for. Keys are signed words
// where `offsets` is 0, and otherwise bytes.

export { isAscii } from '../keys'
export { binBytes, binWords } from './bins'
export { listDenied } from './bloom'
export { addToSketch, countByHash, hashKeys } from './distinct'
export { findDisorder, findExtremeBytes, findExtremeWords } from './order'
export { runningTotals, weighIndices, weighRows, weighWithin } from './weights'

export function heapStart(): usize {
  return __heap_base
}
