import type { FileSchema, SchemaNode } from '../index.js'

function nodeAsJson({ name, repetition, element, logicalType, children }: SchemaNode): object {
  const { type, typeLength, fieldId } = element
  const length = type === 'FIXED_LEN_BYTE_ARRAY' ? typeLength : undefined
  return {
    name,
    repetition,
    type,
    typeLength: length,
    logicalType,
    fieldId,
    children: type ? undefined : children.map(nodeAsJson),
  }
}

/** The tree as it is stored. What a node lacks is left out. */
export const schemaAsJson = ({ name, root }: FileSchema): object => ({ name, children: root.children.map(nodeAsJson) })
