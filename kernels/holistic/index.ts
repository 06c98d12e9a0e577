// The kernels of the aggregates that keep their values. They work in the memory of the reading kernels, under the same rules.
// `src/scan/aggregate/holistic/kernels.ts` declares them.

export { addToSet, listEntries, rehashPartition } from './distinct-set'
export { keepValues, placeMiddles, scatterValues, startsOfSizes } from './median'

/** The build puts the next module's tables here. */
export const tablesEnd: usize = __heap_base
