// Decides which of a file's leaves a task reads, and which of them are decoded together.

import type { ColumnRef } from '../../expr/filter.js'
import type { Field } from '../../schema/field.js'
import { fieldAt, fieldNamed } from '../../schema/lookup.js'
import { columnsOf, hasColumns, type StoredColumn, type StoredField } from '../../schema/stored-field.js'

/** Part of a variant is none, and tells only its nulls. */
const STRUCT = { kind: 'struct' } as const

/** Higher for a leaf whose key the caller is less likely to have. */
type SecrecyOf = (column: StoredColumn) => number

/** The way down to the first of the least secret leaves. */
function oneLeafOf(field: StoredField, secrecyOf: SecrecyOf): StoredField {
  if (field.column) return field
  const type = field.type.kind === 'variant' ? STRUCT : field.type
  const leaf = columnsOf([field]).reduce((best, other) => (secrecyOf(other) < secrecyOf(best) ? other : best))
  const child = field.children.find(child => columnsOf([child]).includes(leaf)) as StoredField
  return { ...field, type, children: [oneLeafOf(child, secrecyOf)] }
}

/** A group of which no leaf is wanted still needs one, whose levels tell its nulls and lengths. */
function projectField(stored: StoredField, wanted: Field, secrecyOf: SecrecyOf): StoredField {
  if (stored === wanted || stored.column || stored.constant !== undefined) return stored
  if (stored.type.kind === 'variant') return wanted.children.length > 0 ? stored : oneLeafOf(stored, secrecyOf)
  const children = projectFields(stored.children, wanted.children, secrecyOf)
  return {
    ...stored,
    children: children.some(hasColumns) ? children : [...children, ...oneLeafOf(stored, secrecyOf).children],
  }
}

/** What a file has of some fields, by name. */
export function projectFields(
  stored: readonly StoredField[],
  wanted: readonly Field[],
  secrecyOf: SecrecyOf,
): StoredField[] {
  return wanted.flatMap(field => {
    const found = fieldNamed(stored, field.name)
    return found && (hasColumns(found) || found.constant !== undefined) ? projectField(found, field, secrecyOf) : []
  })
}

/** Splits off the way down to a leaf, list or map: that at `names`, or else the first under it. */
function split(field: StoredField, [name, ...rest]: readonly string[]): [taken: StoredField, left?: StoredField] {
  // A constant takes its nulls from the leaves beside it.
  if (field.type.kind !== 'struct' || !field.children.every(hasColumns)) return [field]
  const child = name === undefined ? field.children[0] : (fieldNamed(field.children, name) as StoredField)
  const [taken, left] = split(child, rest)
  const others = field.children.flatMap(sibling => (sibling === child ? (left ?? []) : sibling))
  return [{ ...field, children: [taken] }, others.length > 0 ? { ...field, children: others } : undefined]
}

/** Gives each tested column a read of its own, first, so that testing it decodes none of its siblings. */
export function separateReads(fields: readonly StoredField[], tested: readonly ColumnRef[]): StoredField[] {
  const others = new Map(fields.map(field => [field.name, field]))
  const separate: StoredField[] = []
  // The deepest first, since a struct's nulls can then come from a leaf that is tested anyway.
  for (const { names } of tested.toSorted((a, b) => b.names.length - a.names.length)) {
    const holder = others.get(names[0])
    if (!holder || !fieldAt([holder], names) || separate.some(read => fieldAt([read], names))) continue
    const [taken, left] = split(holder, names.slice(1))
    separate.push(taken)
    if (left) others.set(holder.name, left)
    else others.delete(holder.name)
  }
  return [...separate, ...others.values()]
}
