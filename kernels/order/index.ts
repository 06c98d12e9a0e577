// The kernels that sort rows. They work in the memory of the reading kernels, under the same rules.
// `src/scan/order/kernels.ts` declares them.

export { measureByteKeys, putByteKeys, putWordKeys } from './keys'
export { mergeRecords } from './merge'
export {
  addWidth,
  getByteArrays,
  getFixed,
  listPayloads,
  measureByteArrays,
  placeRecords,
  putByteArrays,
  putFixed,
  repeatOwners,
} from './records'
export { gatherRecords, listEntries, sortEntries } from './sort'

/** The build puts the next module's tables here. */
export const tablesEnd: usize = __heap_base
