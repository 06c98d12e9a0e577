// Every field of a schema, at any depth, by id and by name.

import { InvalidArgumentError } from '../../base/errors.js'
import type { FieldNode } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { childrenOf, type StructField, type StructType, type Type } from './types.js'

/** A field at any depth. A list's element and a map's key and value are fields too. */
export interface SchemaField {
  /** Its id, which is unique in the schema and is kept when the field is renamed. */
  readonly id: number
  /** The full name, such as `items.element.price`. */
  readonly name: string
  /** Its type, with all the fields below it. */
  readonly type: Type
  /** False if it may be null. */
  readonly required: boolean
  /** The parent's position in `flat`, or -1 at the top. */
  readonly parent: number
  /** The position in its struct, or -1 for an element, key or value. */
  readonly childPos: number
  /** Its author's description. */
  readonly doc?: string
  /** What rows older than the field read as: a JSON single value, with a bigint for an integer past 2^53. */
  readonly initialDefault?: unknown
}

/** A field in the shape that Parquet's projection prunes. */
export interface TreeNode extends FieldNode {
  readonly field: StructField
  readonly names: readonly string[]
  readonly children: readonly TreeNode[]
}

export class FieldIndex {
  readonly flat: SchemaField[] = []
  /** In the order of `flat`. */
  readonly nodes: TreeNode[] = []
  readonly tree: readonly TreeNode[]
  readonly byId = new Map<number, number>()
  readonly #byName = new Map<string, number>()
  readonly #byLowerName = new Map<string, number[]>()

  constructor(root: StructType) {
    this.tree = this.#addChildren(root, -1)
    for (const [position, { name }] of this.flat.entries()) {
      // A name with a dot in it answers to its plain form only if no nested field does.
      if (!this.#byName.has(name)) this.#byName.set(name, position)
    }
    for (const [name, position] of this.#byName) {
      const lower = name.toLowerCase()
      this.#byLowerName.get(lower)?.push(position) ?? this.#byLowerName.set(lower, [position])
    }
  }

  /** The positions of the fields that a name may mean: the exact one, or all that differ only in case. */
  candidates(name: string): readonly number[] {
    const exact = this.#byName.get(name)
    return exact === undefined ? (this.#byLowerName.get(name.toLowerCase()) ?? []) : [exact]
  }

  #addChildren(type: Type, parent: number): TreeNode[] {
    const isStruct = typeof type !== 'string' && type.type === 'struct'
    return childrenOf(type).map((field, childPos) => this.#add(field, parent, isStruct ? childPos : -1))
  }

  #add(field: StructField, parent: number, childPos: number): TreeNode {
    const { id, type, required, doc, 'initial-default': initialDefault } = field
    const names = [...(this.nodes[parent]?.names ?? []), field.name]
    const [name, path, position] = [names.join('.'), formatPath(names), this.flat.length]
    const rival = this.byId.get(id)
    if (rival !== undefined)
      throw new InvalidArgumentError(`${this.flat[rival].name} and ${name} both have the field id ${id}`)
    if (this.#byName.has(path)) throw new InvalidArgumentError(`two fields are named ${name}`)
    this.byId.set(id, position)
    this.#byName.set(path, position)

    const extras = { ...(doc !== undefined && { doc }), ...(initialDefault !== undefined && { initialDefault }) }
    this.flat.push(Object.freeze({ id, name, type, required, parent, childPos, ...extras }))
    const kind = typeof type === 'string' ? 'primitive' : type.type
    const node = { name: field.name, type: { kind }, field, names, children: [] as TreeNode[] }
    this.nodes.push(node)
    node.children = this.#addChildren(type, position)
    return node
  }
}
