import { type Field, vectorChildren } from '../schema/field.js'
import { arrayTypeOf, strideOf } from './layout.js'
import { take, takeByteArrays } from './take.js'
import { type Nulls, nullVector, type Vector } from './vector.js'

type Shape = Pick<Field, 'type'> & Partial<Pick<Field, 'children'>>

function allNull({ length, nullCount, validity }: Nulls, field: Shape): Vector {
  const { type } = field
  const children = vectorChildren(field)
  const nulls = { length, nullCount, validity }
  if (type.kind === 'struct' || type.kind === 'variant')
    return { kind: 'struct', ...nulls, children: children.map(() => nullVector(length)) }
  const offsets = new Int32Array(length + 1)
  if (type.kind === 'list' || type.kind === 'map') {
    return { kind: 'list', ...nulls, offsets, children: children.map(() => nullVector(0)) }
  }
  const stride = strideOf(type)
  if (stride === undefined) return { kind: 'bytes', ...nulls, offsets, values: new Uint8Array(0) }
  return { kind: 'fixed', ...nulls, values: new (arrayTypeOf(type))(length * stride) }
}

/** Writes out each entry of a dictionary or constant vector. Any other is returned as it is. */
export function flatten(vector: Vector, field: Shape): Vector {
  if (vector.kind === 'dictionary') return takeByteArrays(vector.dictionary, vector.indices, vector)
  if (vector.kind !== 'constant') return vector
  return vector.value ? take(vector.value, new Int32Array(vector.length)) : allNull(vector, field)
}
