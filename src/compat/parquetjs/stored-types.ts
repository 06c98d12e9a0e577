// What parquetjs makes of a file's schema. It knows nothing of lists and maps, nor of the newer annotations.

import { FileSchema, SchemaElement, type SchemaNode } from '../../index.js'
import type { FieldDefinition, ParquetType, SchemaDefinition } from './definition.js'

/** A logical type counts where it has a converted type beside it, or where the number would be wrong without it. */
export function storedTypeOf({ element, logicalType: logical }: SchemaNode): ParquetType {
  const physical = element.type as ParquetType
  if (logical?.type === 'INTEGER') return `${logical.isSigned ? 'INT' : 'UINT'}_${logical.bitWidth}` as ParquetType
  if (logical?.type === 'DECIMAL') return 'DECIMAL'
  switch (element.convertedType && logical?.type) {
    case 'STRING':
      return 'UTF8'
    case 'ENUM':
    case 'JSON':
    case 'BSON':
    case 'DATE':
    case 'INTERVAL':
      return logical?.type as ParquetType
    default: {
      const isTemporal = element.convertedType && logical && 'unit' in logical && logical.unit !== 'NANOS'
      return isTemporal ? `${logical.type}_${logical.unit}` : physical
    }
  }
}

function definitionOfNode(node: SchemaNode): FieldDefinition {
  const { repetition, element, logicalType } = node
  const common = { optional: repetition === 'OPTIONAL', repeated: repetition === 'REPEATED' }
  if (element.isGroup()) return { ...common, fields: definitionOf(node) }
  const { precision, scale } = logicalType?.type === 'DECIMAL' ? logicalType : element
  const typeLength = element.type === 'FIXED_LEN_BYTE_ARRAY' ? element.typeLength : undefined
  return { type: storedTypeOf(node), ...common, typeLength, precision, scale }
}

export function definitionOf(group: SchemaNode): SchemaDefinition {
  return Object.fromEntries(group.children.map(node => [node.name, definitionOfNode(node)]))
}

/** Whether the annotation changes the value that parquetjs gives. It gives times as counts, and wide decimals as bytes. */
function isInterpreted(node: SchemaNode): boolean {
  const physical = node.element.type
  const type = storedTypeOf(node)
  if (type === 'DECIMAL') return physical === 'INT32' || physical === 'INT64'
  return type !== physical && !type.startsWith('TIME_')
}

function plainElements(node: SchemaNode): SchemaElement[] {
  const logicalType = node.element.isPrimitive() && isInterpreted(node) ? node.logicalType : undefined
  const element = new SchemaElement({ ...node.element, convertedType: undefined, logicalType })
  return [element, ...node.children.flatMap(plainElements)]
}

/** Without its annotation, a list or map of any shape reads as the groups and repeated fields that store it. */
export function plainSchema({ root }: FileSchema): FileSchema {
  return FileSchema.fromFooter(plainElements(root))
}
