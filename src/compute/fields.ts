// The fields of computed columns, and so how a schema shows them and a file stores them.

import type { Value } from '../expr/expression.js'
import { type DataType, type Field, isNested } from '../schema/field.js'
import { fieldAt } from '../schema/lookup.js'
import { storageOf } from '../schema/storage.js'
import type { StoredField } from '../schema/stored-field.js'
import { cast } from './functions/casts.js'
import { BIGINT, isWideInteger, USUAL_DIGITS } from './types.js'
import { call } from './values.js'

const OPTIONAL = { nullable: true, depth: 0, entryLevel: 0, definedLevel: 1 } as const

/** A sum of integers is exact at any size, and is stored as other tools expect of an integer. */
export function fieldOfType(name: string, type: DataType): StoredField {
  const storage = storageOf(isWideInteger(type) ? BIGINT : type)
  const column = { index: 0, path: [name], hasKnownOrder: true, elementLevels: [], ...storage }
  return { name, type, ...OPTIONAL, children: [], column }
}

/** An id must be unique in a file, and the original may be there too. */
const withoutIds = (field: Field): Field => ({ ...field, id: undefined, children: field.children.map(withoutIds) })

/** `fields` are those of the table. */
export function fieldOfValue(name: string, value: Value, fields: readonly Field[]): Field {
  const { type } = value
  const original = value.op === 'column' ? fieldAt(fields, value.names) : undefined
  if (value.op === 'column' && original?.type === type)
    return { ...withoutIds(original), name, storedAs: undefined, nullable: original.nullable || value.names.length > 1 }
  if (value.op === 'constant' || !isNested(type)) return fieldOfType(name, type)
  const annotation = type.kind === 'variant' ? { annotation: { type: 'VARIANT', specificationVersion: 1 } } : {}
  return { name, type, ...OPTIONAL, ...annotation, children: (value.children ?? []).map(withoutIds) }
}

/** An aggregate's result, in a type that other tools know. A count is a double until here, and a sum may have 57 digits. */
export function asFigure(result: Value, fn: string, argument: DataType): Value {
  const { type } = result
  if (fn.startsWith('count'))
    return call('fromFloat', [result], { ...BIGINT, becomes: { int64: 'number' } } as DataType)
  if (fn !== 'sum' || type.kind !== 'decimal' || (argument.kind === 'decimal' && argument.precision > USUAL_DIGITS))
    return result
  return cast(result, { ...type, precision: Math.max(USUAL_DIGITS, type.scale) })
}
