export { type DistributedScan, type DistributeOptions, distribute } from './distribute.js'
export { createProcessor, type ProcessorOptions, type TaskContext, type TaskFunction } from './processor.js'
export type { DistributeProgress } from './submission.js'
