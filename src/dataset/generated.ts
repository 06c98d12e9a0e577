// Columns that no file stores.

import { FileSchema } from '../schema/file-schema.js'
import { SchemaElement, type SchemaElementInit } from '../schema/schema-element.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'

const STORAGE = {
  string: { type: 'BYTE_ARRAY', logicalType: { type: 'STRING' } },
  boolean: { type: 'BOOLEAN' },
  int32: { type: 'INT32' },
  int64: { type: 'INT64' },
  double: { type: 'DOUBLE' },
  date: { type: 'INT32', logicalType: { type: 'DATE' } },
  timestamp: { type: 'INT64', logicalType: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true } },
} as const satisfies Record<string, SchemaElementInit>

export const GENERATED_TYPES = Object.keys(STORAGE)

export type GeneratedType = 'string' | 'boolean' | 'int32' | 'int64' | 'double' | 'date' | 'timestamp'

export function generatedField(name: string, type: GeneratedType, nullable: boolean): StoredField {
  const element = new SchemaElement({ name, repetitionType: nullable ? 'OPTIONAL' : 'REQUIRED', ...STORAGE[type] })
  return storedFields(FileSchema.fromSchemaElements([SchemaElement.root('', 1), element]))[0]
}

/** A column with one value in each file: its key as text, null, or undefined for a file of which it says nothing. */
export interface ConstantColumn {
  readonly field: StoredField
  readonly keys: readonly (string | null | undefined)[]
}
