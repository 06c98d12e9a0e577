// The categories that a categorical column declares, whether or not a row uses them.

import type { ArrowDetails } from '../schema/arrow-details.js'
import { type BytesVector, noNulls } from './vector.js'

const SEMICOLON = 0x3b

/** The key of a field's Arrow metadata under which Polars lists an enum's categories, each after its length and `;`. */
export const isEnumKey = (key: string): boolean => /^_PL_ENUM_VALUES2?$/.test(key)

/** In their order. Undefined unless the field is a Polars enum whose list is well formed. */
export function enumCategoriesOf(details: ArrowDetails | undefined): BytesVector | undefined {
  const text = details?.metadata?.find(([key]) => isEnumKey(key))?.[1]
  if (text === undefined) return undefined
  const list = new TextEncoder().encode(text)
  const values = new Uint8Array(list.length)
  const offsets = [0]
  for (let at = 0, filled = 0; at < list.length; ) {
    const start = list.indexOf(SEMICOLON, at) + 1
    const digits = new TextDecoder().decode(list.subarray(at, start))
    at = start + Number.parseInt(digits, 10)
    if (!/^\d+;$/.test(digits) || at > list.length) return undefined
    values.set(list.subarray(start, at), filled)
    filled += at - start
    offsets.push(filled)
  }
  return { kind: 'bytes', ...noNulls(offsets.length - 1), offsets: Int32Array.from(offsets), values }
}
