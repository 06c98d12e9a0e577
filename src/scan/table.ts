import type { ByteSource } from '../io/byte-source.js'
import type { Field } from '../schema/field.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { ValueOptions } from '../vector/value-options.js'
import type { ScanStats, Task } from './task.js'

export interface PlanRequest {
  readonly fields: readonly Field[]
  readonly limit: number
  readonly batchSize: number
  readonly stats: ScanStats
}

/** What a scan reads from: anything that can turn a request into tasks. */
export interface Table {
  readonly schema: FileSchema
  readonly fields: readonly Field[]
  readonly values: ValueOptions
  plan(request: PlanRequest): Iterable<{ task: Task; source: ByteSource }>
}
