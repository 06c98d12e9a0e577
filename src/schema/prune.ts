import type { FieldNode } from './lookup.js'

/** A field to keep, by its exact names. */
export interface FieldPick {
  readonly names: readonly string[]
  /** False where only its nulls matter, so that none of its children is kept for its sake. */
  readonly whole: boolean
}

interface PickTree {
  whole: boolean
  readonly children: Map<string, PickTree>
}

function treeOf(picks: readonly FieldPick[]): PickTree {
  const root: PickTree = { whole: false, children: new Map() }
  for (const { names, whole } of picks) {
    let node = root
    for (const name of names) {
      const child = node.children.get(name) ?? { whole: false, children: new Map() }
      node.children.set(name, child)
      node = child
    }
    node.whole ||= whole
  }
  return root
}

function pruneField<F extends FieldNode>(field: F, { whole, children: picked }: PickTree): F {
  if (whole || field.children.length === 0) return field
  const isMap = field.type.kind === 'map' && picked.size > 0
  const children = field.children.flatMap((child, position) => {
    const pick = picked.get(child.name)
    // A map is no map without its keys, whole, and some value.
    if (isMap && (position === 0 || !pick)) return child
    return pick ? pruneField(child, pick) : []
  })
  const isUnchanged =
    children.length === field.children.length && children.every((child, i) => child === field.children[i])
  return isUnchanged ? field : { ...field, children }
}

/** Columns come in the order of the picks, and the fields inside them in their own. One that is kept whole is not copied. */
export function prune<F extends FieldNode>(fields: readonly F[], picks: readonly FieldPick[]): F[] {
  const columns = new Map(fields.map(field => [field.name, field]))
  return Array.from(treeOf(picks).children, ([name, pick]) => pruneField(columns.get(name) as F, pick))
}
