// JavaScript values as variants, each in the type that reads back as the same value.

import { viewOf } from '../../base/bytes.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { DEFAULT_LIMITS } from '../../base/limits.js'
import { NANOS_PER_SECOND } from '../../time/calendar.js'
import { asTimestamp, isTimestamp, type Timestamp } from '../../time/timestamp.js'
import { BASIC, MAX_DECIMAL_DIGITS, PRIMITIVE } from '../../variant/encoding.js'
import { Metadata } from '../../variant/metadata.js'
import { compareNames } from '../../variant/text.js'
import { EncodedVariant, sizeFor, VariantWriter } from '../../variant/writer.js'
import { isBytes, isDate, isMap, isRecord, misfit } from './misfit.js'
import { encodeText } from './store.js'

const DECIMAL_LIMIT = 10n ** BigInt(MAX_DECIMAL_DIGITS)
const fits64Bits = (integer: bigint): boolean => BigInt.asIntN(64, integer) === integer

/** An object may have these two fields by chance, and then it has to stay one. */
const isInstant = (value: object): value is Timestamp =>
  Object.getPrototypeOf(value) !== Object.prototype && isTimestamp(value)

export class VariantEncoder {
  readonly #out = new VariantWriter()
  readonly #ids = new Map<string, number>()
  readonly #word = new Uint8Array(8)
  readonly #wordView = viewOf(this.#word)
  #text = new Uint8Array(0)
  #last: { names: readonly string[]; metadata: Metadata } | undefined

  /** The result is valid until the next call. */
  encode(value: unknown): EncodedVariant {
    const out = this.#out
    out.length = 0
    this.#ids.clear()
    this.#put(value, 0)
    return new EncodedVariant(this.#metadataOf([...this.#ids.keys()]), out.bytes.subarray(0, out.length))
  }

  #metadataOf(names: readonly string[]): Metadata {
    const last = this.#last
    if (last?.names.length === names.length && last.names.every((name, id) => name === names[id])) return last.metadata
    const text = new VariantWriter()
    const ends = names.map(name => {
      const length = this.#encodeText(name)
      text.copy(this.#text, 0, length)
      return text.length
    })
    const size = sizeFor(Math.max(text.length, names.length))
    const out = new VariantWriter()
    out.integer(((size - 1) << 6) | 1, 1)
    for (const number of [names.length, 0, ...ends]) out.integer(number, size)
    out.copy(text.bytes, 0, text.length)
    this.#last = { names, metadata: new Metadata(out.bytes.subarray(0, out.length), 'corrupt') }
    return this.#last.metadata
  }

  #encodeText(text: string): number {
    if (3 * text.length > this.#text.length) this.#text = new Uint8Array(6 * text.length)
    return encodeText(text, this.#text, 0)
  }

  #put(value: unknown, depth: number): void {
    const out = this.#out
    if (value === null || value === undefined) out.primitive(PRIMITIVE.null)
    else if (typeof value === 'string') {
      const length = this.#encodeText(value)
      out.byteArray(PRIMITIVE.string, this.#text, 0, length)
    } else if (typeof value === 'number') this.#putNumber(value)
    else if (typeof value === 'boolean') out.primitive(value ? PRIMITIVE.true : PRIMITIVE.false)
    else if (typeof value === 'bigint') this.#putBigInt(value)
    else if (isBytes(value)) out.byteArray(PRIMITIVE.binary, value, 0, value.length)
    else if (isDate(value)) this.#putDate(value)
    else if (isInstant(value)) this.#putTimestamp(asTimestamp(value))
    else if (depth >= DEFAULT_LIMITS.schemaDepth)
      throw new InvalidArgumentError(`a variant is nested more than ${depth} deep, or holds itself`)
    else if (Array.isArray(value)) this.#putArray(value, depth + 1)
    else if (isRecord(value)) this.#putObject(Object.entries(value), depth + 1)
    else if (isMap(value)) this.#putObject([...value] as [string, unknown][], depth + 1)
    else throw misfit(value, 'a value that a variant can hold')
  }

  #putNumber(value: number): void {
    const out = this.#out
    if (Object.is(value | 0, value)) {
      const size = (value << 24) >> 24 === value ? 1 : (value << 16) >> 16 === value ? 2 : 4
      out.primitive(size === 1 ? PRIMITIVE.int8 : size === 2 ? PRIMITIVE.int16 : PRIMITIVE.int32)
      out.integer(value, size)
    } else {
      out.primitive(PRIMITIVE.double)
      this.#wordView.setFloat64(0, value, true)
      out.copy(this.#word, 0, 8)
    }
  }

  #putWord(integer: bigint): void {
    this.#wordView.setBigInt64(0, integer, true)
    this.#out.copy(this.#word, 0, 8)
  }

  #putCount(id: number, count: bigint): void {
    this.#out.primitive(id)
    this.#putWord(count)
  }

  #putBigInt(value: bigint): void {
    if (fits64Bits(value)) this.#putCount(PRIMITIVE.int64, value)
    else if (value > -DECIMAL_LIMIT && value < DECIMAL_LIMIT) {
      this.#out.primitive(PRIMITIVE.decimal16)
      this.#out.integer(0, 1)
      this.#putWord(value)
      this.#putWord(value >> 64n)
    } else throw misfit(value, `within the ${MAX_DECIMAL_DIGITS} digits that a variant can hold`)
  }

  #putDate(value: Date): void {
    if (Number.isNaN(value.getTime())) throw misfit(value, 'a moment in time')
    this.#putCount(PRIMITIVE.micros, BigInt(value.getTime()) * 1000n)
  }

  /** A timestamp with nine fraction digits is written in nanoseconds, if it fits their range. */
  #putTimestamp(value: Timestamp): void {
    const { epochSeconds, isUtc } = value
    const nanos = BigInt(epochSeconds) * NANOS_PER_SECOND + BigInt(value.nanos)
    if (/\.\d{9}/.test(String(value)) && fits64Bits(nanos))
      this.#putCount(isUtc ? PRIMITIVE.nanos : PRIMITIVE.localNanos, nanos)
    else if (nanos % 1000n === 0n && fits64Bits(nanos / 1000n))
      this.#putCount(isUtc ? PRIMITIVE.micros : PRIMITIVE.localMicros, nanos / 1000n)
    else throw misfit(value, 'within 64 bits of nanoseconds or microseconds')
  }

  #putArray(items: readonly unknown[], depth: number): void {
    const out = this.#out
    const array = out.open()
    for (const item of items) {
      out.member(0)
      this.#put(item, depth)
    }
    out.close(BASIC.array, array)
  }

  /** As in JSON, a field that is undefined is left out. */
  #putObject(entries: [string, unknown][], depth: number): void {
    const out = this.#out
    const ids = this.#ids
    for (const [name] of entries)
      if (typeof name !== 'string') throw misfit(name, 'a string, as the key of a variant is')
    const object = out.open()
    for (const [name, item] of entries.sort((a, b) => compareNames(a[0], b[0]))) {
      if (item === undefined) continue
      if (!ids.has(name)) ids.set(name, ids.size)
      out.member(ids.get(name) as number)
      this.#put(item, depth)
    }
    out.close(BASIC.object, object)
  }
}
