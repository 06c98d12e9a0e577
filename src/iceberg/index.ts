/**
 * Reads and changes Apache Iceberg tables. {@link openTable}, {@link createTable} and {@link openCatalog} lead to an
 * {@link IcebergTable}, whose methods do the rest.
 *
 * @module
 */

export type { OpenTableOptions } from '../table/options.js'
export { type Catalog, openCatalog } from './catalog/catalog.js'
export type { CatalogOptions, LoadTableOptions } from './catalog/options.js'
export { CommitConflictError, CommitStateUnknownError } from './errors.js'
export type { Snapshot } from './metadata.js'
export { createTable, openTable } from './open-table.js'
export type { SchemaField } from './schema/field-index.js'
export { Schema, type SchemaJSON } from './schema/schema.js'
export type { StructType, Type } from './schema/types.js'
export type { IcebergTable, TableScanOptions } from './table.js'
export type { AppendOptions } from './write/append.js'
export type { AppendFilesOptions, WriteFilesOptions } from './write/append-files.js'
export type { CatalogTableOptions } from './write/catalog-changes.js'
export type { CreateTableOptions } from './write/create.js'
export type { ExpireOptions, ExpiryPlan } from './write/expire.js'
export type { CompactOptions } from './write/rewrite/compact.js'
export type { OverwriteOptions } from './write/rewrite/overwrite.js'
export type { RewriteOptions, RewritePlan, RewriteProgress } from './write/rewrite/rewrite.js'
export type { WrittenFiles } from './write/written-files.js'
