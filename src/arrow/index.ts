export type { ArrowOptions } from './conversion.js'
export { toArrowStream } from './ipc.js'
export { toArrowTable } from './table.js'
