// The schema that is written, from one that may have come from any file: standard shapes and both kinds of annotation.

import { CorruptFileError, InvalidArgumentError } from '../../base/errors.js'
import { annotationOf, decimalCapacity } from '../../schema/annotation.js'
import { checkWritable } from '../../schema/check-writable.js'
import { FileSchema } from '../../schema/file-schema.js'
import { CONVERTED_TYPES, type ConvertedType, type LogicalType, type TimeUnit } from '../../schema/parquet-types.js'
import { SchemaElement, type SchemaElementInit } from '../../schema/schema-element.js'
import { type StoredColumn, type StoredField, storedFields } from '../../schema/stored-field.js'
import { carriedBy } from '../../schema/to-elements.js'
import { type Shredding, shreddingOf, type Typed } from '../../variant/shredding.js'
import type { WriteOptions } from '../options.js'
import { DIALECT } from '../options.js'

type Options = Pick<WriteOptions, 'int96Unit' | typeof DIALECT>

export const NULL_TYPE: SchemaElementInit = { type: 'INT32', logicalType: { type: 'NULL' } }

/** Some writers declare more digits than their type holds, or a scale outside the digits. */
function decimalType(stored: SchemaElementInit, declared: { precision: number; scale: number }): SchemaElementInit {
  const scale = Math.max(declared.scale, 0)
  const precision = Math.max(declared.precision + scale - declared.scale, scale)
  const logicalType = { type: 'DECIMAL', precision, scale } as const
  if (precision <= decimalCapacity(new SchemaElement(stored))) return { ...stored, logicalType }
  return { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: Math.ceil((precision * Math.log2(10) + 1) / 8), logicalType }
}

function leafType({ physicalType, width, logicalType }: StoredColumn, { int96Unit }: Options): SchemaElementInit {
  if (physicalType === 'INT96' && (int96Unit || logicalType)) {
    const unit = int96Unit?.toUpperCase() as TimeUnit
    return { type: 'INT64', logicalType: logicalType ?? { type: 'TIMESTAMP', unit, isAdjustedToUTC: true } }
  }
  const stored = { type: physicalType, typeLength: physicalType === 'FIXED_LEN_BYTE_ARRAY' ? width : undefined }
  return logicalType?.type === 'DECIMAL' ? decimalType(stored, logicalType) : { ...stored, logicalType }
}

const bytesNamed = (name: string, isRequired: boolean): SchemaElementInit => ({
  name,
  type: 'BYTE_ARRAY',
  repetitionType: isRequired ? 'REQUIRED' : 'OPTIONAL',
})

function typedElements({ children, column }: StoredField, typed: Typed): SchemaElementInit[] {
  const head = { name: 'typed_value', repetitionType: 'OPTIONAL' } as const
  if (typed.kind === 'primitive') return [{ ...head, ...leafType(column as StoredColumn, {}) }]
  if (typed.kind === 'array') {
    const list = { name: 'list', repetitionType: 'REPEATED', numChildren: 1 } as const
    return [{ ...head, numChildren: 1, logicalType: { type: 'LIST' } }, list, ...shredded(children[0], typed.element)]
  }
  const fields = typed.fields.toSorted((a, b) => a.position - b.position)
  return [
    { ...head, numChildren: fields.length },
    ...fields.flatMap(({ position, shredding }) => shredded(children[position], shredding)),
  ]
}

/** It always has a `value`, so that it can hold anything. */
function shredded({ name, children }: StoredField, { typed, typedAt }: Shredding): SchemaElementInit[] {
  const group = { name, repetitionType: 'REQUIRED', numChildren: typed ? 2 : 1 } as const
  return [group, bytesNamed('value', false), ...(typed ? typedElements(children[typedAt], typed) : [])]
}

/** Here the fault is the caller's, who gave the schema. */
function writableShredding(field: StoredField): Shredding {
  try {
    return shreddingOf(field)
  } catch (error) {
    throw error instanceof CorruptFileError ? new InvalidArgumentError(error.reason, { column: field.name }) : error
  }
}

function variantElements(field: StoredField, head: SchemaElementInit): SchemaElementInit[] {
  const shredding = writableShredding(field)
  const parts = shredding.typed ? shredded(field, shredding).slice(1) : [bytesNamed('value', true)]
  const group = { ...head, numChildren: shredding.typed ? 3 : 2, logicalType: field.annotation }
  return [group, bytesNamed('metadata', true), ...parts]
}

function elementsOf(field: StoredField, options: Options): SchemaElementInit[] {
  const { name, type, nullable, id, column, children, defect } = field
  if (defect) throw new CorruptFileError(defect, { column: name })
  const head = {
    name,
    repetitionType: nullable || type.kind === 'null' ? 'OPTIONAL' : 'REQUIRED',
    fieldId: id,
    ...carriedBy(field),
  } as const
  if (children.length === 0) return [{ ...head, ...(column ? leafType(column, options) : NULL_TYPE) }]
  if (type.kind === 'variant') return variantElements(field, head)
  const members = type.kind === 'map' ? [{ ...children[0], nullable: false }, children[1]] : children
  const inner = members.flatMap(member => elementsOf(member, options))
  const numChildren = children.length
  if (type.kind === 'struct') return [{ ...head, numChildren }, ...inner]
  return [
    { ...head, numChildren: 1, logicalType: { type: type.kind === 'list' ? 'LIST' : 'MAP' } },
    { name: type.kind === 'list' ? 'list' : 'key_value', repetitionType: 'REPEATED', numChildren },
    ...inner,
  ]
}

function withBothAnnotations(init: SchemaElementInit): SchemaElement {
  const element = new SchemaElement(init)
  const logicalType = element.convertedType === 'MAP_KEY_VALUE' ? undefined : annotationOf(element)
  if (!logicalType) return element
  const { precision, scale } = logicalType.type === 'DECIMAL' ? logicalType : element
  return new SchemaElement({
    ...element,
    logicalType,
    convertedType: legacyAnnotationOf(logicalType),
    precision,
    scale,
  })
}

/** Some writers give every field the same id, which then tells nothing. */
function withSoundIds(elements: SchemaElementInit[]): SchemaElementInit[] {
  const ids = elements.flatMap(({ fieldId }) => fieldId ?? [])
  return new Set(ids).size === ids.length ? elements : elements.map(element => ({ ...element, fieldId: undefined }))
}

function assemble(name: string, columnCount: number, elements: SchemaElementInit[]): FileSchema {
  if (columnCount === 0) throw new InvalidArgumentError('a Parquet file needs at least one column')
  const root = SchemaElement.group(name, 'REQUIRED', columnCount)
  const schema = FileSchema.fromSchemaElements([root, ...withSoundIds(elements).map(withBothAnnotations)])
  checkWritable(schema.root)
  return schema
}

export function outputSchemaOfFields(fields: readonly StoredField[], options: Options, name = 'schema'): FileSchema {
  return assemble(
    name,
    fields.length,
    fields.flatMap(field => elementsOf(field, options)),
  )
}

export function outputSchemaOf(schema: FileSchema, options: Options): FileSchema {
  if (!options[DIALECT]) return outputSchemaOfFields(storedFields(schema), options, schema.name)
  return assemble(schema.name, schema.root.children.length, schema.toSchemaElements().slice(1))
}

/** The legacy annotation that says the same to older readers. The specification has times get it whatever their zone. */
function legacyAnnotationOf(logical: LogicalType): ConvertedType | undefined {
  const named = (name: string): ConvertedType | undefined => CONVERTED_TYPES.find(type => type === name)
  if (logical.type === 'INTEGER') return named(`${logical.isSigned ? 'INT' : 'UINT'}_${logical.bitWidth}`)
  if ('unit' in logical) return named(`${logical.type}_${logical.unit}`)
  return logical.type === 'STRING' ? 'UTF8' : named(logical.type)
}
