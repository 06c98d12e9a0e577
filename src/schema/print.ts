// Parquet's `message {…}` form.

import { declaredAnnotations } from './annotation.js'
import type { LogicalType } from './parquet-types.js'
import type { SchemaElement } from './schema-element.js'
import type { SchemaNode } from './schema-tree.js'

/** Quotes a name that could pass for syntax. */
function printName(name: string | null): string {
  if (name === null) return '<unnamed>'
  return /^[^\p{C}\s"{}();=<]+$/u.test(name) ? name : JSON.stringify(name)
}

export function printLogicalType(logical: LogicalType): string {
  switch (logical.type) {
    case 'INTEGER':
      return `INTEGER(${logical.bitWidth},${logical.isSigned})`
    case 'DECIMAL':
      return `DECIMAL(${logical.precision},${logical.scale})`
    case 'TIME':
    case 'TIMESTAMP':
      return `${logical.type}(${logical.unit},${logical.isAdjustedToUTC})`
    case 'VARIANT':
      return logical.specificationVersion === undefined ? 'VARIANT' : `VARIANT(${logical.specificationVersion})`
    case 'GEOMETRY':
      return logical.crs === undefined ? 'GEOMETRY' : `GEOMETRY(${printName(logical.crs)})`
    case 'GEOGRAPHY':
      if (logical.crs === undefined && logical.algorithm === undefined) return 'GEOGRAPHY'
      return `GEOGRAPHY(${printName(logical.crs ?? 'OGC:CRS84')},${logical.algorithm ?? 'SPHERICAL'})`
    case 'NULL':
      return 'UNKNOWN'
    default:
      return logical.type
  }
}

function printPhysicalType({ type, typeLength }: SchemaElement): string {
  if (type === 'FIXED_LEN_BYTE_ARRAY') return `fixed_len_byte_array(${typeLength ?? '?'})`
  return type === 'BYTE_ARRAY' ? 'binary' : (type ?? 'group').toLowerCase()
}

function printAnnotation({ element, logicalType }: SchemaNode): string {
  if (element.convertedType === 'MAP_KEY_VALUE' && !element.logicalType) return ' (MAP_KEY_VALUE)'
  const annotation = logicalType ?? declaredAnnotations(element)[0]
  return annotation ? ` (${printLogicalType(annotation)})` : ''
}

function printChildren({ children }: SchemaNode, indent: string): string {
  return ` {\n${children.map(child => printNode(child, `${indent}  `)).join('')}${indent}}`
}

export function printNode(node: SchemaNode, indent: string): string {
  const { element } = node
  const head = `${node.repetition.toLowerCase()} ${printPhysicalType(element)} ${printName(element.name)}`
  const id = element.fieldId === undefined ? '' : ` = ${element.fieldId}`
  return `${indent}${head}${printAnnotation(node)}${id}${element.isGroup() ? printChildren(node, indent) : ';'}\n`
}

export function printSchema(root: SchemaNode): string {
  return `message ${printName(root.element.name)}${printChildren(root, '')}`
}
