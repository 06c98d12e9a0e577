export {
  CorruptFileError,
  DecryptionError,
  InvalidArgumentError,
  LimitExceededError,
  LoadError,
  MarquetError,
  SchemaIncompatibleError,
  SourceError,
  TargetError,
  UnsupportedError,
  WorkerError,
} from './base/errors.js'
export type { Limits } from './base/limits.js'
export { type Expr, expr, type Interpolated } from './compute/expr.js'
export type { KeyOptions } from './crypto/key-options.js'
export { type Dataset, open } from './dataset/dataset.js'
export type { OpenOptions } from './dataset/options.js'
export {
  and,
  between,
  eq,
  gt,
  gtEq,
  intersects,
  isDistinctFrom,
  isIn,
  isNotNull,
  isNull,
  type Literal,
  like,
  lt,
  ltEq,
  not,
  notEq,
  notIn,
  or,
  type Predicate,
  startsWith,
} from './expr/predicate.js'
export type { FileMetadata } from './format/metadata.js'
export type { ByteSource } from './io/byte-source.js'
export type { Source } from './io/open-source.js'
export {
  type Aggregate,
  type AggregateOptions,
  avg,
  count,
  countDistinct,
  max,
  median,
  min,
  sum,
} from './scan/aggregate/functions.js'
export type { Explanation } from './scan/explain/explanation.js'
export type { BatchOptions, PlanOptions, SampleOptions, ScanOptions } from './scan/options.js'
export { asc, desc, type OrderKey, type OrderOptions } from './scan/order-keys.js'
export type { PushdownOptions } from './scan/pushdown.js'
export type { Scan } from './scan/scan.js'
export type { ScanStats } from './scan/stats.js'
export type { PartialAggregate, ScanTask } from './scan/stored/format.js'
export { FileSchema } from './schema/file-schema.js'
export type { ConvertedType, LogicalType, PhysicalType, Repetition } from './schema/parquet-types.js'
export type { Path } from './schema/path.js'
export { SchemaElement } from './schema/schema-element.js'
export type { SchemaNode } from './schema/schema-tree.js'
export type { TaskAccess } from './tasks/access.js'
export { mergePartials } from './tasks/merge-partials.js'
export { runTask, type TaskRun } from './tasks/run-task.js'
export { Timestamp } from './time/timestamp.js'
export type { Batch } from './vector/batch.js'
export type { Column } from './vector/column.js'
export { stringify } from './vector/stringify.js'
export type { ValueOptions } from './vector/value-options.js'
export type { Retyped, Stored } from './vector/value-types.js'
