// The rows that parquetjs takes, as those that Marquet's writer does for a schema of groups and repeated fields.

import { InvalidArgumentError, type SchemaNode } from '../../index.js'
import { formatPath, invalidArgument, locate } from '../../low-level/index.js'
import type { Bson } from './runtime.js'
import { type Accept, leafAcceptor } from './write-values.js'

const isAbsent = (value: unknown): boolean => value === undefined || value === null

/** As in parquetjs, a repeated field also takes one value, and any other field an array of at most one. */
function fieldAcceptor(node: SchemaNode, bson: Bson | undefined): Accept {
  const accept = node.element.isGroup() ? groupAcceptor(node, bson) : leafAcceptor(node, bson)
  if (node.repetition === 'REPEATED') {
    return value => {
      if (!Array.isArray(value)) return isAbsent(value) ? [] : [accept(value)]
      const entries: unknown[] = []
      for (const entry of value) {
        if (isAbsent(entry)) throw new InvalidArgumentError(`a repeated field cannot hold ${entry}`)
        entries.push(accept(entry))
      }
      return entries
    }
  }
  const isOptional = node.repetition === 'OPTIONAL'
  const unwraps = node.logicalType?.type !== 'JSON'
  return given => {
    const value = unwraps && Array.isArray(given) && given.length <= 1 ? given[0] : given
    if (!isAbsent(value)) return accept(value)
    if (isOptional) return null
    throw new InvalidArgumentError('the field is required, but has no value')
  }
}

/** Keys that the schema lacks are passed over, as parquetjs does. */
export function groupAcceptor(group: SchemaNode, bson: Bson | undefined): Accept {
  const names = group.children.map(node => node.name)
  const acceptors = group.children.map(node => fieldAcceptor(node, bson))
  // A class's getters count as its fields, but what every object inherits does not.
  const mustBeOwn = names.map(name => name in Object.prototype)
  // With each key its own from the start, even `__proto__` can be assigned.
  const template = Object.fromEntries(names.map(name => [name, null]))
  const what = group.path.length === 0 ? 'a row' : 'the value'
  return value => {
    if (typeof value !== 'object' || value === null || Symbol.iterator in value) {
      throw invalidArgument(what, `an object with the fields ${names.slice(0, 10).join(', ')}`, value)
    }
    const accepted: Record<string, unknown> = { ...template }
    let i = 0
    try {
      for (; i < names.length; i++) {
        const name = names[i]
        const given = mustBeOwn[i] && !Object.hasOwn(value, name) ? undefined : (value as Record<string, unknown>)[name]
        accepted[name] = acceptors[i](given)
      }
    } catch (error) {
      throw locate(error, { column: formatPath(group.children[i].path) })
    }
    return accepted
  }
}
