import { SchemaElement } from './schema-element.js'
import type { SchemaNode } from './schema-tree.js'
import type { StoredField } from './stored-field.js'

/** A node's elements, depth first. */
export function elementsOfNode({ element, children }: SchemaNode): SchemaElement[] {
  return [element, ...children.flatMap(elementsOfNode)]
}

/** A field's elements, depth first, with lists and maps in the standard three levels. */
export function elementsOfField(field: StoredField): SchemaElement[] {
  const { name, type, nullable, id, column, children, annotation } = field
  const duration = type.kind === 'integer' ? type.duration : undefined
  const arrow = (field.arrow || duration) && { ...field.arrow, duration }
  const head = { name, repetitionType: nullable ? 'OPTIONAL' : 'REQUIRED', fieldId: id, arrow } as const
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
