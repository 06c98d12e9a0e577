import { type Limits, limitExceeded } from '../base/limits.js'
import type { SchemaElement } from './schema-element.js'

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
