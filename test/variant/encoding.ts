// Variants spelled out from VariantEncoding.md and VariantShredding.md. It shares no code with `src`.

import * as w from '../support/writer/index.js'

function startsOf(parts: readonly w.Bytes[]): number[] {
  const starts = [0]
  for (const [i, part] of parts.entries()) starts.push(starts[i] + part.length)
  return starts
}

const numbers = (values: readonly number[], size: number) => w.concat(values.map(value => w.littleEndian(value, size)))

export function metadata(names: readonly string[] = [], size = 1): Uint8Array {
  const texts = names.map(w.utf8)
  return w.concat([[1 | ((size - 1) << 6)], numbers([names.length, ...startsOf(texts)], size), ...texts])
}

export const primitive = (id: number, ...payload: w.Bytes[]) => w.concat([[id << 2], ...payload])
export const NULL = primitive(0)
export const int8 = (value: number) => primitive(3, w.littleEndian(value, 1))
export const int64 = (value: bigint) => primitive(6, w.littleEndian(value, 8))
export const text = (value: string) => w.concat([[(w.utf8(value).length << 2) | 1], w.utf8(value)])

export interface Widths {
  readonly offset?: number
  readonly id?: number
  readonly isLarge?: boolean
  /** In place of those that lay the values end to end. */
  readonly offsets?: readonly number[]
}

export function array(items: readonly w.Bytes[], { offset = 1, isLarge, offsets = startsOf(items) }: Widths = {}) {
  const header = 3 | ((offset - 1) << 2) | (isLarge ? 0x10 : 0)
  return w.concat([[header], numbers([offsets.length - 1], isLarge ? 4 : 1), numbers(offsets, offset), ...items])
}

export function object(ids: readonly number[], values: readonly w.Bytes[], widths: Widths = {}) {
  const { offset = 1, id = 1, isLarge, offsets = startsOf(values) } = widths
  const header = 2 | ((offset - 1) << 2) | ((id - 1) << 4) | (isLarge ? 0x40 : 0)
  const count = numbers([ids.length], isLarge ? 4 : 1)
  return w.concat([[header], count, numbers(ids, id), numbers(offsets, offset), ...values])
}

const VALUE = w.optional('value', w.BINARY)

/** The group of an element or a field. */
export const shredded = (name: string, typed: w.Field['type']) =>
  w.required(name, w.group(VALUE, w.optional('typed_value', typed)))

export const variantOf = (...parts: w.Field[]) => w.annotated(w.group(...parts), { logicalType: { VARIANT: {} } })

export const variant = (typed?: w.Field['type']) =>
  variantOf(w.required('metadata', w.BINARY), VALUE, ...(typed ? [w.optional('typed_value', typed)] : []))
