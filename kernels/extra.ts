// The kernels for filters, aggregates and Zstandard. They are a module apart, which a page need not download unless it
// has a use for them, and work in the memory of an instance of `index.ts`, by its rules.

export { countGroups, countNulls, extremeByteRows, extremeWords, sumFloats, sumIntegers } from './accumulate'
export { gatherBits, listBits } from './bitmap'
export { bloomBlockHas, xxHash64 } from './bloom'
export { tallyIndices } from './dictionary'
export { intern, pairIds } from './intern'
export { evenOffsets, floatKeys, integerKeys, wideKeys } from './keys'
export { matchBytes, matchLike, matchWords } from './match'
export { zstdDecompress, zstdHasEnded, zstdOpen, zstdStep } from './zstd/frames'

/** The build puts the other module's tables here. */
export const tablesEnd: usize = __heap_base
