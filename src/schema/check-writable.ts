// Readers put up with much that writers must not produce.

import { InvalidArgumentError } from '../base/errors.js'
import { annotationFits, decimalCapacity, declaredAnnotations } from './annotation.js'
import type { LogicalType } from './parquet-types.js'
import { formatPath } from './path.js'
import type { SchemaElement } from './schema-element.js'
import type { SchemaNode } from './schema-tree.js'
import { elementDefect } from './stored-field.js'

const PARAMETERS = /^(type|bitWidth|isSigned|precision|scale|unit|isAdjustedToUTC|specificationVersion|crs|algorithm)$/

function annotationFault(annotation: LogicalType, element: SchemaElement): string | undefined {
  if (!annotationFits(annotation, element)) {
    const length = element.type === 'FIXED_LEN_BYTE_ARRAY' ? `(${element.typeLength})` : ''
    return `${JSON.stringify(annotation)} cannot annotate ${element.type ?? 'a group'}${length}`
  }
  const unknown = Object.keys(annotation).find(key => !PARAMETERS.test(key))
  if (unknown) return `a logical type has no "${unknown}"`
  if (annotation.type !== 'DECIMAL') return undefined
  const { precision, scale } = annotation
  if (!Number.isInteger(precision) || precision < 1 || precision > decimalCapacity(element)) {
    return `${element.type} cannot hold a decimal of precision ${precision}`
  }
  if (!Number.isInteger(scale) || scale < 0 || scale > precision) return `the scale must be from 0 to ${precision}`
  return undefined
}

function containerFault({ logicalType, repetition, children }: SchemaNode): string | undefined {
  if (logicalType?.type !== 'LIST' && logicalType?.type !== 'MAP') return undefined
  if (repetition === 'REPEATED') return `a ${logicalType.type} cannot be REPEATED`
  const [entry] = children
  const fieldCount = logicalType.type === 'LIST' ? 1 : 2
  if (children.length !== 1 || entry.repetition !== 'REPEATED' || entry.children.length !== fieldCount) {
    return `a ${logicalType.type} must hold one REPEATED group of ${fieldCount}`
  }
  if (entry.children.some(field => field.repetition === 'REPEATED')) return 'its fields cannot be REPEATED: use a list'
  if (logicalType.type === 'MAP' && entry.children[0].repetition !== 'REQUIRED') return 'a map key must be REQUIRED'
  return undefined
}

function groupFault(node: SchemaNode): string | undefined {
  if (node.children.length === 0) return 'a group needs at least one field'
  const names = new Set<string | null>()
  for (const { element } of node.children) {
    if (names.has(element.name)) return `two fields are named ${element.name}`
    names.add(element.name)
  }
  return containerFault(node)
}

function faultOf(node: SchemaNode): string | undefined {
  const { element } = node
  if (element.repetitionType === undefined) return 'it has no repetition'
  const { typeLength = 0, fieldId = 0 } = element
  if (typeLength !== (typeLength | 0)) return `its length must be a 32-bit integer, not ${typeLength}`
  if (fieldId !== (fieldId | 0)) return `its field id must be a 32-bit integer, not ${fieldId}`
  return (
    elementDefect(node) ??
    declaredAnnotations(element)
      .map(annotation => annotationFault(annotation, element))
      .find(Boolean) ??
    (element.isGroup() ? groupFault(node) : undefined)
  )
}

export function checkWritable(root: SchemaNode): void {
  const fieldIds = new Set<number>()
  const visit = (node: SchemaNode): void => {
    const { fieldId } = node.element
    const fault = fieldId !== undefined && fieldIds.has(fieldId) ? `field id ${fieldId} is taken` : faultOf(node)
    if (fault) throw new InvalidArgumentError(fault, node === root ? {} : { column: formatPath(node.path) })
    if (fieldId !== undefined) fieldIds.add(fieldId)
    node.children.forEach(visit)
  }
  visit(root)
}
