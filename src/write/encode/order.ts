// The order of each type's values, as the specification's TYPE_ORDER has it.

import { signedBigEndian } from '../../expr/stored-keys.js'
import type { Leaf } from '../leaf.js'

export interface Order {
  readonly kind: 'integer' | 'float' | 'bytes'
  readonly signed: boolean
}

/** Undefined for a type that has none. */
export function orderOf({ type, column }: Leaf): Order | undefined {
  if (['null', 'interval', 'int96'].includes(type.kind) || !column.hasKnownOrder) return undefined
  if (type.kind === 'float') return { kind: 'float', signed: true }
  if (column.physicalType.endsWith('BYTE_ARRAY')) return { kind: 'bytes', signed: type.kind === 'decimal' }
  return { kind: 'integer', signed: type.kind !== 'integer' || type.signed }
}

function compareUnsigned(a: Uint8Array, b: Uint8Array): number {
  for (let i = 0; i < a.length && i < b.length; i++) if (a[i] !== b[i]) return a[i] - b[i]
  return a.length - b.length
}

function rankOf(bytes: Uint8Array, { kind, signed }: Order): bigint {
  if (kind === 'bytes') return signedBigEndian(bytes)
  const number = signedBigEndian(bytes.toReversed())
  if (kind === 'integer') return signed ? number : BigInt.asUintN(8 * bytes.length, number)
  return number < 0n ? -BigInt.asUintN(8 * bytes.length - 1, number) - 1n : number
}

/** Compares two bounds, neither of them NaN. */
export function compareBounds(a: Uint8Array, b: Uint8Array, order: Order): number {
  if (order.kind === 'bytes' && !order.signed) return compareUnsigned(a, b)
  return Math.sign(Number(rankOf(a, order) - rankOf(b, order)))
}
