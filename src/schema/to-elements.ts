import { withoutExtension } from './arrow-details.js'
import { SchemaElement, type SchemaElementInit } from './schema-element.js'
import type { SchemaNode } from './schema-tree.js'
import { type StoredField, shapeOf } from './stored-field.js'

/** A node's elements, depth first. */
export function elementsOfNode({ element, children }: SchemaNode): SchemaElement[] {
  return [element, ...children.flatMap(elementsOfNode)]
}

/** What a field's element keeps from its file. A type that we do not know may not fit once the field is pruned or merged. */
export function carriedBy(field: StoredField): Pick<SchemaElementInit, 'arrow' | 'unknownAnnotation'> {
  const { type, arrow, origin } = field
  const isIntact = origin && origin.shape === shapeOf(field)
  const duration = type.kind === 'integer' ? type.duration : undefined
  return {
    arrow: (arrow || duration) && { ...(isIntact ? arrow : withoutExtension(arrow)), duration },
    unknownAnnotation: isIntact ? origin.unknownAnnotation : undefined,
  }
}

/** A field's elements, depth first, with lists and maps in the standard three levels. */
export function elementsOfField(field: StoredField): SchemaElement[] {
  const { name, type, nullable, id, column, children, annotation } = field
  const head = { name, repetitionType: nullable ? 'OPTIONAL' : 'REQUIRED', fieldId: id, ...carriedBy(field) } as const
  if (column) {
    const { physicalType, width, logicalType } = column
    const typeLength = physicalType === 'FIXED_LEN_BYTE_ARRAY' ? width : undefined
    return [new SchemaElement({ ...head, type: physicalType, typeLength, logicalType })]
  }
  const inner = children.flatMap(elementsOfField)
  if (type.kind !== 'list' && type.kind !== 'map')
    return [new SchemaElement({ ...head, numChildren: children.length, logicalType: annotation }), ...inner]
  return [
    new SchemaElement({ ...head, numChildren: 1, logicalType: { type: type.kind === 'list' ? 'LIST' : 'MAP' } }),
    SchemaElement.group(type.kind === 'list' ? 'list' : 'key_value', 'REPEATED', children.length),
    ...inner,
  ]
}
