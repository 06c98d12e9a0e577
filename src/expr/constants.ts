// Values that no file stores: partition values and defaults.

import type { Field } from '../schema/field.js'
import type { Constant } from '../schema/stored-field.js'
import { take } from '../vector/take.js'
import { isValid, type Nulls, noNulls, nullVector, type Vector } from '../vector/vector.js'
import { type Key, keyKindOf, nullsAmong, parseKey, vectorOfKeys } from './keys.js'

type Shape = Pick<Field, 'type'> & Partial<Pick<Field, 'children'>>

/** No value has this key, which lies where -0 would. */
export const NEGATIVE_ZERO = '-1'

/** The key that a constant compares by. */
export function keyOfConstant(text: string, { type }: Shape): Key {
  return type.kind === 'float' && text === NEGATIVE_ZERO ? 0n : parseKey(text, keyKindOf(type))
}

function vectorOf(constants: readonly Constant[], { type, children = [] }: Shape): Vector {
  if (type.kind === 'null' || type.kind === 'variant') return nullVector(constants.length)
  if (children.length === 0) {
    const keys = constants.map(text => (text === null ? text : parseKey(text as string, keyKindOf(type))))
    return vectorOfKeys(keys, type)
  }
  const groups = constants as readonly (readonly Constant[] | null)[]
  const nulls = nullsAmong(groups)
  const vectorsOf = (part: (i: number) => Constant[]): Vector[] => children.map((child, i) => vectorOf(part(i), child))
  if (type.kind === 'struct')
    return { kind: 'struct', ...nulls, children: vectorsOf(i => groups.map(group => group?.[i] ?? null)) }
  const lists = groups as readonly (readonly (readonly Constant[])[] | null)[]
  const offsets = new Int32Array(lists.length + 1)
  for (const [i, list] of lists.entries()) offsets[i + 1] = offsets[i] + (list?.[0].length ?? 0)
  return { kind: 'list', ...nulls, offsets, children: vectorsOf(i => lists.flatMap(list => list?.[i] ?? [])) }
}

/** The constant in each entry, except where the struct that holds it is null. */
export function constantVector(constant: Constant, field: Shape, { length, validity }: Nulls): Vector {
  if (constant === null) return nullVector(length)
  // Rows would share the one object that a constant vector becomes.
  if (validity || typeof constant !== 'string' || field.type.kind === 'binary') {
    const picks = new Int32Array(length).map((_, i) => (isValid(validity, i) ? 0 : 1))
    return take(vectorOf([constant, null], field), picks)
  }
  return {
    kind: 'constant',
    ...noNulls(length),
    value: vectorOfKeys([parseKey(constant, keyKindOf(field.type))], field.type),
  }
}
