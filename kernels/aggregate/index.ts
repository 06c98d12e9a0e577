// The kernels that group and aggregate. They work in the memory of the reading kernels, under the same rules.
// `src/scan/aggregate/kernels.ts` declares them.

export {
  addCounts,
  countGroups,
  countNulls,
  mergeFloatSums,
  readCounts,
  sumFloats,
  sumIntegers,
  sumWideIntegers,
} from './accumulate'
export { integerCodes, listNewCodes, pairCodes, pairKeys, recallIds, rememberIds } from './codes'
export { copyExtremes, extremeBytes, extremeWords, measureExtremes } from './extremes'
export { internKeys, rebuildSlots } from './hash-table'

/** The build puts the next module's tables here. */
export const tablesEnd: usize = __heap_base
