/**
 * The calls with which JVM code reads `Group`s, for programs that are ported from parquet-java. Start with
 * {@link ParquetReader.builder}.
 *
 * @module
 */

export type { LogicalTypeAnnotation } from './annotation.js'
export { Binary, NanoTime } from './binary.js'
export { Configuration } from './configuration.js'
export { type Filter, FilterApi, type FilterColumn, FilterCompat, type FilterPredicate } from './filter-api.js'
export type { Group } from './group.js'
export { Path } from './path.js'
export { GroupReadSupport, ParquetReader, type ParquetReaderBuilder, ReadSupport } from './reader.js'
export { type GroupType, OriginalType, type PrimitiveType, PrimitiveTypeName, Repetition, type Type } from './types.js'
