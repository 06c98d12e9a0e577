import { type DataType, decimalWords } from '../schema/field.js'
import type { ArrayType } from '../wasm/arena.js'
import type { NumericArray } from './vector.js'

const SIGNED: Record<number, ArrayType<NumericArray>> = {
  8: Int8Array,
  16: Int16Array,
  32: Int32Array,
  64: BigInt64Array,
}
const UNSIGNED: typeof SIGNED = { 8: Uint8Array, 16: Uint16Array, 32: Uint32Array, 64: BigUint64Array }

/** The array that holds a type's values. */
export function arrayTypeOf(type: DataType): ArrayType<NumericArray> {
  switch (type.kind) {
    case 'integer':
      return (type.signed ? SIGNED : UNSIGNED)[type.bits]
    case 'float':
      return type.bits === 64 ? Float64Array : Float32Array
    case 'date':
      return Int32Array
    case 'time':
      return type.unit === 'MILLIS' ? Int32Array : BigInt64Array
    case 'decimal':
    case 'timestamp':
    case 'int96':
      return BigInt64Array
    case 'interval':
      return Uint32Array
    default:
      return Uint8Array
  }
}

/** How many elements of that array an entry takes, or undefined where that varies or is not the type's to say. */
export function strideOf(type: DataType): number | undefined {
  switch (type.kind) {
    case 'decimal':
      return decimalWords(type.precision)
    case 'int96':
      return 2
    case 'interval':
      return 3
    case 'uuid':
      return 16
    case 'string':
    case 'json':
    case 'binary':
      return undefined
    default:
      return 1
  }
}
