// Unicode's simple case mapping, in which each code point becomes one, whatever is around it.

import { type BytesVector, checkVectorBytes } from '../../vector/vector.js'

type Case = 'lower' | 'upper'

/** For the letters of which JavaScript makes several. */
function exceptionOf(code: number, to: Case): number {
  if (to === 'lower') return code === 0x130 ? 0x69 : code
  if (code === 0xdf) return 0x1e9e
  if (code >= 0x1f80 && code < 0x1fb0) return code | 8
  return [0x1fb3, 0x1fc3, 0x1ff3].includes(code) ? code + 9 : code
}

/** No letter from here on has a case. */
const CASED_LIMIT = 0x20000
/** Filled as code points are met. 0 where one has not been. */
const tables: Partial<Record<Case, Int32Array>> = {}

function mapped(code: number, to: Case): number {
  const letter = String.fromCodePoint(code)
  const [first, second] = to === 'lower' ? letter.toLowerCase() : letter.toUpperCase()
  return second ? exceptionOf(code, to) : (first.codePointAt(0) as number)
}

const sizeOf = (code: number): number => (code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4)

/** Bytes that are not UTF-8 stay as they are. */
export function changedCase(
  { length, nullCount, validity, offsets: ends, values: source }: BytesVector,
  to: Case,
): BytesVector {
  tables[to] ??= new Int32Array(CASED_LIMIT)
  const table = tables[to]
  const offsets = new Int32Array(length + 1)
  // A letter of two bytes may become one of three.
  const values = new Uint8Array(checkVectorBytes(Math.ceil(1.5 * source.length)))
  let written = 0
  for (let row = 0, at = 0; row < length; offsets[++row] = written) {
    for (const end = ends[row + 1]; at < end; ) {
      const lead = source[at]
      const size = lead < 0xc0 ? 1 : Math.clz32(~lead << 24)
      let code = size === 1 ? lead : lead & (0xff >> (size + 1))
      let taken = 1
      for (; taken < size && at + taken < end && (source[at + taken] & 0xc0) === 0x80; taken++)
        code = (code << 6) | (source[at + taken] & 0x3f)
      if (taken < size || sizeOf(code) !== size || code >= CASED_LIMIT) {
        values[written++] = source[at++]
        continue
      }
      at += size
      table[code] ||= mapped(code, to)
      const result = table[code]
      const rest = sizeOf(result) - 1
      values[written++] = rest === 0 ? result : (0xff80 >> rest) | (result >> (6 * rest))
      for (let shift = 6 * rest - 6; shift >= 0; shift -= 6) values[written++] = 0x80 | ((result >> shift) & 0x3f)
    }
  }
  return { kind: 'bytes', length, nullCount, validity, offsets, values: values.slice(0, written) }
}
