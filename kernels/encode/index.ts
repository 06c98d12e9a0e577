// The writer's kernels, under the rules of `../index.ts`. `src/write/encode/kernels.ts` declares them.

export { fillBloomFilter, hashValues } from '../bloom'
export { splitByteStreams } from '../byte-stream-split'
export { crc32 } from '../crc32'
export { gather, gatherByteArrays, measureGathered, shiftIndices } from '../gather'
export { internValues } from '../hash-table'
export { byteBounds, floatBounds, integerBounds } from './bounds'
export { encodePlainByteArrays, listLengths, splitPrefixes } from './byte-arrays'
export { encodeDeltas } from './delta'
export { encodeHybrid, encodeRun, encodeRuns, packBooleans } from './hybrid'
export { renumberIndices } from './indices'
export { narrowFloat32, narrowInt64, scaleInstants, toBigEndian, trimSigns, widenIntegers } from './physical'
export { enterList, enterSparse, findNull, keepEntries, leaveNulls, openSlots } from './shred'

/** The first address past the kernels' own tables. */
export function heapStart(): usize {
  return __heap_base
}
