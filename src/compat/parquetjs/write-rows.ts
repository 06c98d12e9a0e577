// The rows that parquetjs takes, as those that Marquet's writer does for a schema of groups and repeated fields.

import { invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError, locate } from '../../base/errors.js'
import { formatPath } from '../../schema/path.js'
import type { SchemaNode } from '../../schema/schema-tree.js'
import { type PlainObject, setOwn } from '../../vector/objects.js'
import type { Bson } from './peers.js'
import { type Accept, leafAcceptor } from './write-values.js'

const isAbsent = (value: unknown): boolean => value === undefined || value === null

/** As in parquetjs, a repeated field also takes one value, and any other an array of at most one. */
function fieldAcceptor(node: SchemaNode, bson: Bson | undefined): Accept {
  const accept = node.element.isGroup() ? groupAcceptor(node, bson) : leafAcceptor(node, bson)
  if (node.repetition === 'REPEATED') {
    const acceptEntry: Accept = entry => {
      if (isAbsent(entry)) throw new InvalidArgumentError(`a repeated field cannot hold ${entry}`)
      return accept(entry)
    }
    return value => (isAbsent(value) ? [] : Array.isArray(value) ? Array.from(value, acceptEntry) : [accept(value)])
  }
  const isOptional = node.repetition === 'OPTIONAL'
  const holdsArrays = node.logicalType?.type === 'JSON'
  return given => {
    const value =
      Array.isArray(given) && given.length <= 1 && !holdsArrays && node.element.isPrimitive() ? given[0] : given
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
  const template = Object.fromEntries(names.map(name => [name, null]))
  const what = group.path.length === 0 ? 'a row' : 'the value'
  return value => {
    if (typeof value !== 'object' || value === null || Symbol.iterator in value) {
      throw invalidArgument(what, `an object with the fields ${names.slice(0, 10).join(', ')}`, value)
    }
    const accepted: PlainObject = { ...template }
    let i = 0
    try {
      for (; i < names.length; i++) {
        const name = names[i]
        const given = mustBeOwn[i] && !Object.hasOwn(value, name) ? undefined : (value as PlainObject)[name]
        setOwn(accepted, name, acceptors[i](given))
      }
    } catch (error) {
      throw locate(error, { column: formatPath(group.children[i].path) })
    }
    return accepted
  }
}
