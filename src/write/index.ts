/**
 * Writes Parquet files, and folders of them. Start with {@link write}, or with {@link createWriter} for rows that
 * arrive over time.
 *
 * @module
 */

export type { WriteSummary } from './file-encoder.js'
export { asColumns, type ColumnArrays, type Columns } from './input/columns.js'
export type { ArrowInput, BatchSource, RowSource } from './input/source.js'
export type { ColumnOptions, FolderOptions, WriteOptions } from './options.js'
export type { Target } from './sinks/open-sink.js'
export { createWriter, write, writeBytes } from './write.js'
export type { Writer } from './writer.js'
