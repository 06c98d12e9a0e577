// The kernels that group and aggregate. They work in the memory of the reading kernels, under the same rules.
// `src/scan/aggregate/kernels.ts` declares them.

export {
  addCounts,
  copyExtremes,
  countGroups,
  countNulls,
  extremeBytes,
  extremeWords,
  measureExtremes,
  mergeFloatSums,
  readCounts,
  sumFloats,
  sumIntegers,
  sumWideIntegers,
} from './accumulate'
export { integerCodes, pairCodes, pairKeys, recallIds, rememberIds } from './codes'
export { hashKeys, internKeys, rebuildSlots } from './hash-table'

export const tablesEnd: usize = __heap_base
