// Writes Thrift's compact protocol. A field whose value is undefined is left out.

import { bytesOf, joinPieces } from '../base/bytes.js'
import { type Description, type Field, LONG_LIST, type ThriftType, Wire, type WithBytes } from './thrift.js'

/** A field's header holds its id as a step from the one before, up to this. */
const MAX_ID_STEP = 15

const utf8 = new TextEncoder()

class Output {
  #bytes = new Uint8Array(64)
  #length = 0

  byte(byte: number): void {
    this.#reserve(1)
    this.#bytes[this.#length++] = byte
  }

  /** Divides instead of shifting, since offsets pass 2^32. */
  varint(value: number): void {
    for (; value >= 0x80; value = Math.floor(value / 0x80)) this.byte((value % 0x80) | 0x80)
    this.byte(value)
  }

  /** A zigzag integer. */
  integer(value: number): void {
    this.varint(value < 0 ? -2 * value - 1 : 2 * value)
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

function writeStruct(fields: readonly Field[], values: Record<string, unknown>, output: Output): void {
  let lastId = 0
  for (const { id, name, type } of fields) {
    const value = values[name]
    if (value === undefined) continue
    const step = id - lastId
    lastId = id
    output.byte((step > MAX_ID_STEP ? 0 : step << 4) | (type.kind === 'bool' && !value ? Wire.FALSE : type.wire))
    if (step > MAX_ID_STEP) output.integer(id)
    write(type, value, output)
  }
  output.byte(Wire.STOP)
}

const memberName = (value: unknown): unknown => (value as { type?: string }).type ?? value

function write(type: Description, value: unknown, output: Output): void {
  switch (type.kind) {
    case 'bool':
      // The field's header holds it.
      break
    case 'boolItem':
      output.byte(value ? Wire.TRUE : Wire.FALSE)
      break
    case 'i8':
      output.byte(value as number)
      break
    case 'i16':
    case 'i32':
    case 'i64':
      output.integer(value as number)
      break
    case 'enum':
      output.integer(type.names.indexOf(value))
      break
    case 'double':
      output.append(bytesOf(Float64Array.of(value as number)))
      break
    case 'binary':
    case 'text': {
      const bytes = type.kind === 'text' ? utf8.encode(value as string) : (value as Uint8Array)
      output.varint(bytes.length)
      output.append(bytes)
      break
    }
    case 'list': {
      const items = value as readonly unknown[]
      output.byte((Math.min(items.length, LONG_LIST) << 4) | type.item.wire)
      if (items.length >= LONG_LIST) output.varint(items.length)
      for (const item of items) write(type.item, item, output)
      break
    }
    case 'struct':
      writeStruct(type.fields, value as Record<string, unknown>, output)
      break
    case 'union': {
      const member = type.fields.find(
        ({ type }) => 'tag' in type && memberName(type.tag) === memberName(value),
      ) as Field
      writeStruct([member], { [member.name]: value }, output)
      break
    }
    case 'withBytes': {
      const given = value as WithBytes<unknown>
      if (given.bytes) output.append(given.bytes)
      else write(type.inner, given.value, output)
      break
    }
    case 'member':
    case 'mapped':
    case 'recurring':
      write(type.inner, value, output)
  }
}

export function encodeStruct<T>(type: ThriftType<T>, value: NoInfer<T>): Uint8Array {
  const output = new Output()
  write(type, value, output)
  return output.take()
}
