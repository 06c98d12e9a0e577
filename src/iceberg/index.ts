export type { SchemaField } from './schema/field-index.js'
export { Schema } from './schema/schema.js'
export type { StructType, Type } from './schema/types.js'
