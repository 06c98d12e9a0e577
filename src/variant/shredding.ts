// What the fields of a variant's group mean, from VariantShredding.md.

import { CorruptFileError } from '../base/errors.js'
import { describeType, type Field, isSameType } from '../schema/field.js'
import { formatPath } from '../schema/path.js'
import type { StoredField } from '../schema/stored-field.js'
import { FIXED_TYPES, MAX_DECIMAL_DIGITS, PRIMITIVE } from './encoding.js'
import { compareNames } from './text.js'

export interface ShreddedField {
  readonly name: string
  /** The field's position among its siblings in the file. */
  readonly position: number
  readonly shredding: Shredding
}

/** What a `typed_value` holds. Booleans go by the id of `true`. */
export type Typed =
  | { readonly kind: 'primitive'; readonly id: number; readonly decimal?: { precision: number; scale: number } }
  | { readonly kind: 'array'; readonly element: Shredding }
  | { readonly kind: 'object'; readonly fields: readonly ShreddedField[] }

/** A group that stores one value. A position among its fields is -1 for one that it lacks. */
export interface Shredding {
  readonly valueAt: number
  readonly typedAt: number
  readonly typed: Typed | undefined
}

function invalidSchema(path: readonly string[], reason: string): CorruptFileError {
  return new CorruptFileError(`the variant's schema is invalid: ${formatPath(path)} ${reason}`)
}

const isByteArray = ({ type, column }: StoredField): boolean =>
  type.kind === 'binary' && !type.spatial && column?.width === 0

function primitiveOf(field: StoredField): number | undefined {
  const { type } = field
  if (isByteArray(field)) return PRIMITIVE.binary
  if (type.kind === 'string') return PRIMITIVE.string
  if (type.kind === 'boolean') return PRIMITIVE.true
  if (type.kind !== 'decimal') return [...FIXED_TYPES].find(([, fixed]) => isSameType(fixed, type))?.[0]
  const { precision, scale } = type
  if (precision > MAX_DECIMAL_DIGITS || scale < 0 || scale > MAX_DECIMAL_DIGITS) return undefined
  if (field.column?.physicalType === 'INT32') return PRIMITIVE.decimal4
  return precision <= 18 ? PRIMITIVE.decimal8 : PRIMITIVE.decimal16
}

function typedOf(field: StoredField, path: readonly string[]): Typed | undefined {
  const { type, children, column } = field
  if (type.kind === 'null') return undefined
  if (type.kind === 'list') return { kind: 'array', element: groupOf(children[0], [...path, 'element']) }
  if (type.kind === 'struct') {
    const fields = children.map((child, position) => {
      const { name } = child
      return { name, position, shredding: groupOf(child, [...path, name]) }
    })
    return { kind: 'object', fields: fields.sort((a, b) => compareNames(a.name, b.name)) }
  }
  const id = primitiveOf(field)
  if (id !== undefined) return { kind: 'primitive', id, decimal: type.kind === 'decimal' ? type : undefined }
  const stored = column ? ` in ${column.physicalType}` : ''
  throw invalidSchema(path, `is ${describeType(type)}${stored}, which no value can be shredded as`)
}

const positionOf = ({ children }: Field, wanted: string): number => children.findIndex(({ name }) => name === wanted)

function groupOf(group: StoredField, path: readonly string[], others: readonly string[] = []): Shredding {
  const { children } = group
  const [valueAt, typedAt] = [positionOf(group, 'value'), positionOf(group, 'typed_value')]
  if (valueAt < 0 && typedAt < 0) throw invalidSchema(path, 'has neither a value nor a typed_value')
  if (valueAt >= 0 && !isByteArray(children[valueAt])) throw invalidSchema([...path, 'value'], 'is not binary')
  const stray = children.find(({ name }, at) => at !== valueAt && at !== typedAt && !others.includes(name))
  if (stray) throw invalidSchema([...path, stray.name], 'is no part of a variant')
  return { valueAt, typedAt, typed: typedAt < 0 ? undefined : typedOf(children[typedAt], [...path, 'typed_value']) }
}

/** Throws for a group that cannot store a variant. */
export function shreddingOf(variant: StoredField): Shredding & { readonly metadataAt: number } {
  const path = [variant.name]
  const metadataAt = positionOf(variant, 'metadata')
  if (metadataAt < 0 || !isByteArray(variant.children[metadataAt])) throw invalidSchema(path, 'has no binary metadata')
  return { ...groupOf(variant, path, ['metadata']), metadataAt }
}
