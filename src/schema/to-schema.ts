import type { Field } from './field.js'
import { FileSchema } from './file-schema.js'
import { SchemaElement } from './schema-element.js'
import type { StoredField } from './stored-field.js'
import { elementsOfField, elementsOfNode } from './to-elements.js'

/**
 * The schema of fields, which may be pruned. One that is among the `stored` fields of `origin` keeps the elements that it
 * has there, legacy shapes included.
 */
export function schemaOfFields(fields: readonly Field[], origin: FileSchema, stored: readonly Field[]): FileSchema {
  if (fields.length === stored.length && fields.every((field, i) => field === stored[i])) return origin
  const { root } = origin
  const nodes = new Map(stored.map((field, i) => [field, root.children[i]]))
  const elements = fields.flatMap(field => {
    const node = nodes.get(field)
    return node?.name === field.name ? elementsOfNode(node) : elementsOfField(field as StoredField)
  })
  return FileSchema.fromFooter([new SchemaElement({ ...root.element, numChildren: fields.length }), ...elements])
}
