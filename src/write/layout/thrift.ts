// Thrift's compact protocol, for writing. Each maker gives undefined for undefined, which leaves a field out.

import { bytesOf, joinPieces } from '../../base/bytes.js'

const WIRE = { true: 1, false: 2, i8: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, struct: 12 }

class Output {
  #bytes = new Uint8Array(64)
  #length = 0

  byte(byte: number): void {
    this.#reserve(1)
    this.#bytes[this.#length++] = byte
  }

  /** By division, since offsets pass 2^32. */
  varint(value: number): void {
    for (; value >= 0x80; value = Math.floor(value / 0x80)) this.byte((value % 0x80) | 0x80)
    this.byte(value)
  }

  append(bytes: Uint8Array): void {
    this.#reserve(bytes.length)
    this.#bytes.set(bytes, this.#length)
    this.#length += bytes.length
  }

  take(): Uint8Array {
    return this.#bytes.slice(0, this.#length)
  }

  #reserve(more: number): void {
    if (this.#length + more <= this.#bytes.length) return
    this.#bytes = joinPieces([this.#bytes, new Uint8Array(this.#length + more)]) as Uint8Array<ArrayBuffer>
  }
}

export interface Value {
  readonly wire: number
  write(output: Output): void
}

export type Maker<T> = (value: T | undefined) => Value | undefined

function maker<T>(wire: number, write: (value: T, output: Output) => void): Maker<T> {
  return value => (value === undefined ? undefined : { wire, write: output => write(value, output) })
}

const zigzag = (value: number, output: Output): void => output.varint(value < 0 ? -2 * value - 1 : 2 * value)

export const i8: Maker<number> = maker(WIRE.i8, (value, output) => output.byte(value))
export const i16: Maker<number> = maker(WIRE.i16, zigzag)
export const i32: Maker<number> = maker(WIRE.i32, zigzag)
export const i64: Maker<number> = maker(WIRE.i64, zigzag)
export const double: Maker<number> = maker(WIRE.double, (value, output) =>
  output.append(bytesOf(Float64Array.of(value))),
)

/** A field's header holds it. */
export const bool: Maker<boolean> = value =>
  value === undefined ? undefined : { wire: value ? WIRE.true : WIRE.false, write() {} }

export const boolItem: Maker<boolean> = maker(WIRE.true, (value, output) => output.byte(value ? WIRE.true : WIRE.false))

export const binary: Maker<Uint8Array> = maker(WIRE.binary, (bytes, output) => {
  output.varint(bytes.length)
  output.append(bytes)
})

const utf8 = new TextEncoder()

export const text: Maker<string> = value => (value === undefined ? undefined : binary(utf8.encode(value)))

export const enumeration =
  <T>(names: readonly T[]): Maker<T> =>
  name =>
    name === undefined ? undefined : i32(names.indexOf(name))

const MAX_SHORT_COUNT = 14
const MAX_ID_STEP = 15

/** Only a list of structs may be empty. Items are made as they are written, so a long footer is never held twice. */
export function list<T>(items: readonly T[] | undefined, make: (item: T) => Value | undefined): Value | undefined {
  return maker<readonly T[]>(WIRE.list, (all, output) => {
    const wire = all.length > 0 ? (make(all[0]) as Value).wire : WIRE.struct
    output.byte((Math.min(all.length, MAX_SHORT_COUNT + 1) << 4) | wire)
    if (all.length > MAX_SHORT_COUNT) output.varint(all.length)
    for (const item of all) make(item)?.write(output)
  })(items)
}

/** By field id. A union is a struct with one field. */
export function struct(fields: Readonly<Record<number, Value | undefined>> = {}): Value {
  function write(output: Output): void {
    let lastId = 0
    for (const [key, value] of Object.entries(fields)) {
      if (!value) continue
      const step = Number(key) - lastId
      lastId += step
      output.byte((step > MAX_ID_STEP ? 0 : step << 4) | value.wire)
      if (step > MAX_ID_STEP) zigzag(lastId, output)
      value.write(output)
    }
    output.byte(0)
  }
  return { wire: WIRE.struct, write }
}

/** A struct that has been encoded already. */
export const encodedStruct: Maker<Uint8Array> = maker(WIRE.struct, (bytes, output) => output.append(bytes))

export function encode(value: Value): Uint8Array {
  const output = new Output()
  value.write(output)
  return output.take()
}
