import { LimitExceededError, type MarquetError } from '../base/errors.js'
import { type Limits, limitExceeded } from '../base/limits.js'
import { annotationOf } from './annotation.js'
import type { LogicalType, Repetition } from './parquet-types.js'
import type { SchemaElement } from './schema-element.js'

/** A schema element in its place in the tree. */
export interface SchemaNode {
  /** Its entry in the footer's list. */
  readonly element: SchemaElement
  /** The element's name, which is empty where it has none. */
  readonly name: string
  /** The names from the top-level column down to this node. */
  readonly path: readonly string[]
  /** The element's repetition, or the default where it has none. */
  readonly repetition: Repetition
  /** The annotation in force: the logical type, or the equivalent of the converted type. */
  readonly logicalType: LogicalType | undefined
  /** How many fields on its path are not required. */
  readonly maxDefinitionLevel: number
  /** How many fields on its path are repeated. */
  readonly maxRepetitionLevel: number
  /** The fields of a group. A leaf has none. */
  readonly children: readonly SchemaNode[]
}

export interface SchemaTree {
  readonly root: SchemaNode
  readonly leaves: readonly SchemaNode[]
}

/** Everything that walks a schema recurses, and must not overflow the stack. */
const MAX_DEPTH = 1000

/** Builds the tree that a depth-first list stands for. `Fault` is raised if it stands for none. */
export function buildTree(elements: readonly SchemaElement[], Fault: new (reason: string) => MarquetError): SchemaTree {
  if (elements.length === 0) throw new Fault('the schema has no elements, not even a root')
  const leaves: SchemaNode[] = []
  let next = 0

  function take(parent: SchemaNode | undefined): SchemaNode {
    const element = elements[next++]
    const name = element.name ?? ''
    const repetition = element.repetitionType ?? (parent ? 'OPTIONAL' : 'REQUIRED')
    const children: SchemaNode[] = []
    const node: SchemaNode = {
      element,
      name,
      path: parent ? [...parent.path, name] : [],
      repetition,
      logicalType: annotationOf(element),
      maxDefinitionLevel: parent ? parent.maxDefinitionLevel + Number(repetition !== 'REQUIRED') : 0,
      maxRepetitionLevel: parent ? parent.maxRepetitionLevel + Number(repetition === 'REPEATED') : 0,
      children,
    }
    if (node.path.length > MAX_DEPTH)
      throw new LimitExceededError(`the schema nests more than ${MAX_DEPTH} levels deep`)
    if (parent && element.isPrimitive()) {
      leaves.push(node)
      return node
    }
    const { numChildren = 0 } = element
    const label = parent ? `group ${node.path.join('.')}` : 'the root'
    if (numChildren < 0) throw new Fault(`${label} of the schema has ${numChildren} children`)
    while (children.length < numChildren) {
      if (next === elements.length) {
        throw new Fault(`the schema ends after ${children.length} of the ${numChildren} children of ${label}`)
      }
      children.push(take(node))
    }
    return node
  }

  const root = take(undefined)
  if (next < elements.length) {
    throw new Fault(`the schema's child counts leave out ${elements.length - next} of its ${elements.length} elements`)
  }
  return { root, leaves }
}

/** Each node keeps its path, so one that is this much deeper costs as much as another node. */
const LEVELS_PER_NODE = 16

/** Measures the tree that a depth-first list stands for, before it is built. */
export function checkSchemaLimits(elements: readonly SchemaElement[], limits: Limits): void {
  const childrenLeft: number[] = []
  let width = 0
  for (const [i, element] of elements.entries()) {
    const depth = childrenLeft.length
    if (depth > limits.schemaDepth) throw limitExceeded(`the schema nests ${depth} levels deep`, limits, 'schemaDepth')
    if (depth > 0) childrenLeft[depth - 1]--
    width += Math.ceil(depth / LEVELS_PER_NODE)
    if (i === 0 || element.isGroup()) childrenLeft.push(element.numChildren ?? 0)
    while ((childrenLeft.at(-1) ?? 1) <= 0) childrenLeft.pop()
  }
  if (width > limits.schemaWidth) throw limitExceeded(`the schema counts as ${width} fields`, limits, 'schemaWidth')
}
