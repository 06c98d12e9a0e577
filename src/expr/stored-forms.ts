// From keys to the PLAIN bytes of a stored value, as Bloom filters hash them.

import { bytesOf } from '../base/bytes.js'
import type { DataType } from '../schema/field.js'
import type { StoredColumn } from '../schema/stored-field.js'
import { bytesOfKey, floatOfKey, integerOfKey, type Key } from './keys.js'

export function bigEndian(value: bigint, width: number): Uint8Array {
  return Uint8Array.from({ length: width }, (_, i) => Number(BigInt.asUintN(8, value >> BigInt(8 * (width - 1 - i)))))
}

/** Every way that the column may store a key, or undefined where there are too many to list. */
export function storedForms(key: Key, type: DataType, { physicalType, width }: StoredColumn): Uint8Array[] | undefined {
  if (type.kind === 'float') {
    const value = floatOfKey(key as bigint)
    if (Number.isNaN(value) || type.bits === 16) return undefined
    return (value === 0 ? [0, -0] : [value]).map(form =>
      bytesOf(type.bits === 32 ? Float32Array.of(form) : Float64Array.of(form)),
    )
  }
  if (physicalType === 'INT32' || physicalType === 'INT64') {
    const value = integerOfKey(key, type)
    const forms =
      type.kind === 'integer' && type.bits < 32 && !type.signed ? [value, BigInt.asIntN(type.bits, value)] : [value]
    return forms.map(form => bigEndian(form, width).reverse())
  }
  if (type.kind === 'decimal') return width > 0 ? [bigEndian(integerOfKey(key, type), width)] : undefined
  return physicalType === 'BOOLEAN' || physicalType === 'INT96' ? undefined : [bytesOfKey(key as string)]
}
