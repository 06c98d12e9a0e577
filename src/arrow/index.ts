export type { ArrowOptions } from './options.js'
export { toArrowStream } from './stream.js'
export { toArrowTable } from './table.js'
