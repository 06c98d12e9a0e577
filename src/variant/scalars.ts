// A variant's scalars as JavaScript values. The rarer ones go through the converters of columns, and so obey the same options.

import { viewOf } from '../base/bytes.js'
import type { ScalarType } from '../schema/field.js'
import { arrayTypeOf, strideOf } from '../vector/layout.js'
import { scalarConverter } from '../vector/scalars.js'
import type { InvalidText } from '../vector/text.js'
import type { ValueOptions } from '../vector/value-options.js'
import { type FixedVector, noNulls } from '../vector/vector.js'
import { BASIC, FIXED_TYPES, invalidVariant, MAX_DECIMAL_DIGITS, PAYLOAD_BYTES, PRIMITIVE } from './encoding.js'
import { textAt } from './text.js'

/** Reads `size` bytes, as the low end of a signed entry. */
type ReadEntry = (bytes: Uint8Array, at: number, size: number) => unknown

function entryReader(type: ScalarType, options: ValueOptions): ReadEntry {
  const values = new (arrayTypeOf(type))(strideOf(type) as number)
  const entry = new Uint8Array(values.buffer)
  const vector: FixedVector = { kind: 'fixed', ...noNulls(1), values }
  const convert = scalarConverter(type, options)
  return (bytes, at, size) => {
    const sign = bytes[at + size - 1] < 0x80 ? 0 : 0xff
    for (let i = 0; i < entry.length; i++) entry[i] = i < size ? bytes[at + i] : sign
    return convert(vector, 0, 1)[0]
  }
}

export class Scalars {
  /** What to do about a string or a name that is not UTF-8. */
  readonly invalid: InvalidText
  readonly #options: ValueOptions
  readonly #keepsBigInts: boolean
  readonly #byId: ReadEntry[] = []
  readonly #byScale: ReadEntry[] = []
  #bytes: Uint8Array = new Uint8Array(0)
  #view = viewOf(this.#bytes)

  constructor(options: ValueOptions) {
    this.invalid = options.invalidText === 'replace' ? 'replace' : 'corrupt'
    this.#options = options
    this.#keepsBigInts = (options.int64 ?? 'bigint') === 'bigint'
  }

  /** The value at `at`, which is neither an object nor an array. */
  read(bytes: Uint8Array, at: number): unknown {
    const id = bytes[at] >> 2
    const from = at + 1
    if ((bytes[at] & 3) === BASIC.shortString) return textAt(bytes, from, from + id, this.invalid)
    if (bytes !== this.#bytes) {
      this.#bytes = bytes
      this.#view = viewOf(bytes)
    }
    const view = this.#view
    switch (id) {
      case PRIMITIVE.null:
        return null
      case PRIMITIVE.true:
        return true
      case PRIMITIVE.false:
        return false
      case PRIMITIVE.int8:
        return view.getInt8(from)
      case PRIMITIVE.int16:
        return view.getInt16(from, true)
      case PRIMITIVE.int32:
        return view.getInt32(from, true)
      case PRIMITIVE.int64:
        return this.#keepsBigInts ? view.getBigInt64(from, true) : this.#fixed(id, from)
      case PRIMITIVE.double:
        return view.getFloat64(from, true)
      case PRIMITIVE.string:
        return textAt(bytes, from + 4, from + 4 + view.getUint32(from, true), this.invalid)
      case PRIMITIVE.binary:
        return this.#binary(from + 4, from + 4 + view.getUint32(from, true))
      case PRIMITIVE.decimal4:
      case PRIMITIVE.decimal8:
      case PRIMITIVE.decimal16:
        return this.#decimal(id, from)
      default:
        return this.#fixed(id, from)
    }
  }

  #fixed(id: number, from: number): unknown {
    this.#byId[id] ??= entryReader(FIXED_TYPES.get(id) as ScalarType, this.#options)
    return this.#byId[id](this.#bytes, from, PAYLOAD_BYTES[id])
  }

  #decimal(id: number, from: number): unknown {
    const scale = this.#bytes[from]
    if (scale > MAX_DECIMAL_DIGITS) throw invalidVariant(`a decimal has the scale ${scale}`)
    this.#byScale[scale] ??= entryReader({ kind: 'decimal', precision: MAX_DECIMAL_DIGITS, scale }, this.#options)
    return this.#byScale[scale](this.#bytes, from + 1, PAYLOAD_BYTES[id] - 1)
  }

  #binary(start: number, end: number): unknown {
    if (this.#options.binary !== 'string') return new Uint8Array(this.#bytes.subarray(start, end))
    return textAt(this.#bytes, start, end, this.invalid === 'replace' ? 'replace' : 'not-text')
  }
}
