// The kernels of scalar functions. They work in the memory of the reading kernels, under the same rules.
// `src/compute/kernels.ts` declares them.
//
// A kernel that takes `from` does the usual cases. It returns the first row, not null, that it leaves to the exact rule in
// JavaScript, or else the count. What a kernel writes under a null is cleared afterwards.

export { isAscii } from '../keys'
export { combineDoubles, doublesToIntegers, integersToDoubles, mapDoubles, narrowFloats, widenFloats } from './floats'
export {
  absIntegers,
  addIntegers,
  divideIntegers,
  lowHalves,
  multiplyIntegers,
  remainderIntegers,
  widenUnsigned,
} from './integers'
export { parseDoubles, parseIntegers, parseMoments, printDates, printIntegers } from './literals'
export { anyFlags, clearNulls, compareSpans, compareWords, copyWhere, packFlags } from './logic'
export { changeAsciiCase, copySpans, countCodePoints, cutSpans, listSpans, measureSpans, trimSpans } from './spans'
export { dateParts, instantsToNanos, truncateTimes } from './times'

/** The build puts the next module's tables here. */
export const tablesEnd: usize = __heap_base
