// The functions that have to keep their values, which are loaded only for a query that has one.

export { countDistinct } from './count-distinct.js'
export { addKernels, loadKernels } from './kernels.js'
export { median } from './median.js'
