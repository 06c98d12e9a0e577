// Reads Thrift's compact protocol. Unknown and mistyped fields are skipped, as generated Thrift code skips them.

import { viewOf } from '../base/bytes.js'
import { CorruptFileError, LimitExceededError } from '../base/errors.js'
import { DEFAULT_LIMITS, type Limits, limitExceeded } from '../base/limits.js'
import {
  type Description,
  type Field,
  type LazyList,
  LONG_LIST,
  type ScalarKind,
  type ThriftType,
  Wire,
} from './thrift.js'

const MAX_SKIP_DEPTH = 64
const MAX_VARINT_BYTES = 10
const SHORT_TEXT = 32
const INTEGER_WIRES = (1 << Wire.I16) | (1 << Wire.I32) | (1 << Wire.I64)
/** An empty struct takes one byte, and a hundred once it is parsed. Real ones take more than this on average. */
const LEAST_OBJECT_BYTES = 16

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true })

/** The bytes end before the value does. A page header's size is not known, so its reader fetches more and retries. */
export class TruncatedThriftError extends CorruptFileError {}

const truncated = (): CorruptFileError => new TruncatedThriftError('it ends in the middle of a value')

/** The last value of each recurring field, and the bytes that it was read from. */
export interface Precedent {
  last?: Map<Read, { readonly bytes: Uint8Array; readonly value: unknown }>
}

/** The primitives of Thrift's compact protocol. */
class CompactReader {
  position = 0
  readonly #bytes: Uint8Array
  readonly #precedent: Precedent | undefined
  readonly #limits: Limits
  #objects = 0

  constructor(bytes: Uint8Array, limits: Limits = DEFAULT_LIMITS, precedent?: Precedent) {
    this.#limits = limits
    this.#bytes = bytes
    this.#precedent = precedent
  }

  /** Gives the precedent's value if its bytes come next. Otherwise reads a value, which becomes the precedent. */
  recall(read: Read, wire: number): unknown {
    const start = this.position
    const precedent = this.#precedent
    const last = precedent?.last?.get(read)
    if (last && this.#comesNext(last.bytes)) {
      this.position += last.bytes.length
      return last.value
    }
    const value = read(this, wire)
    if (precedent) precedent.last = (precedent.last ?? new Map()).set(read, { bytes: this.since(start), value })
    return value
  }

  /** A view of what has been read since `start`. */
  since(start: number): Uint8Array {
    return this.#bytes.subarray(start, this.position)
  }

  byte(): number {
    if (this.position >= this.#bytes.length) throw truncated()
    return this.#bytes[this.position++]
  }

  size(): number {
    // Up to 28 bits are put together as integers, which stay small and so are stored unboxed.
    let value = 0
    for (let i = 0; i < MAX_VARINT_BYTES; i++) {
      const byte = this.byte()
      value += i < 4 ? (byte & 0x7f) << (7 * i) : (byte & 0x7f) * 128 ** i
      if (byte < 0x80) return value
    }
    throw new CorruptFileError('a Thrift integer is longer than ten bytes')
  }

  /** A zigzag integer, exact up to 2^53. */
  integer(): number {
    // The sign is taken apart from the magnitude, which would round it away when large.
    const first = this.byte()
    const magnitude = ((first & 0x7f) >> 1) + (first < 0x80 ? 0 : this.size() * 64)
    return first & 1 ? -magnitude - 1 : magnitude
  }

  double(): number {
    return viewOf(this.#take(8)).getFloat64(0, true)
  }

  /** A view into the bytes being read. */
  binary(): Uint8Array {
    return this.#take(this.size())
  }

  text(): string {
    const length = this.size()
    const start = this.#pass(length)
    // A wide footer repeats short ASCII names many thousand times, and a decoder call costs more than this loop.
    let text = ''
    for (let i = start; length <= SHORT_TEXT && i < this.position && this.#bytes[i] < 0x80; i++)
      text += String.fromCharCode(this.#bytes[i])
    return text.length === length ? text : utf8.decode(this.since(start))
  }

  listHeader(): { itemWire: number; length: number } {
    const header = this.byte()
    const length = header >> 4 === LONG_LIST ? this.size() : header >> 4
    this.#need(length)
    return { itemWire: header & 15, length }
  }

  /** Counts the items of a list that each become an object. */
  expectObjects(count: number): void {
    this.#objects += count
    const bytes = this.#objects * LEAST_OBJECT_BYTES
    if (bytes <= Math.max(this.#limits.footerBytes, DEFAULT_LIMITS.footerBytes)) return
    throw limitExceeded(
      `the ${this.#objects} items of its metadata count as ${bytes} bytes`,
      this.#limits,
      'footerBytes',
    )
  }

  /** For a reader whose objects have been let go of. */
  forgetObjects(): void {
    this.#objects = 0
  }

  /** The id of the field whose header is `header`, given that of the field before. */
  fieldId(header: number, previousId: number): number {
    return header >> 4 === 0 ? this.integer() : previousId + (header >> 4)
  }

  /** Passes over a struct field's value. */
  skip(wire: number, depth = 0): void {
    if (depth > MAX_SKIP_DEPTH) throw new CorruptFileError('Thrift values nest too deeply')
    switch (wire) {
      case Wire.TRUE:
      case Wire.FALSE:
        break
      case Wire.I8:
        this.byte()
        break
      case Wire.I16:
      case Wire.I32:
      case Wire.I64:
        this.size()
        break
      case Wire.DOUBLE:
        this.#pass(8)
        break
      case Wire.UUID:
        this.#pass(16)
        break
      case Wire.BINARY:
        this.#pass(this.size())
        break
      case Wire.LIST:
      case Wire.SET: {
        const { itemWire, length } = this.listHeader()
        this.skipItems(itemWire, length, depth)
        break
      }
      case Wire.MAP: {
        const length = this.size()
        const wires = length > 0 ? this.byte() : 0
        for (let i = 0; i < length; i++) {
          this.skipItems(wires >> 4, 1, depth)
          this.skipItems(wires & 15, 1, depth)
        }
        break
      }
      case Wire.STRUCT:
        for (let header = this.byte(); (header & 15) !== Wire.STOP; header = this.byte()) {
          this.fieldId(header, 0)
          // Most fields are integers, which need no call of this method.
          if (INTEGER_WIRES & (1 << (header & 15))) this.size()
          else this.skip(header & 15, depth + 1)
        }
        break
      default:
        throw new CorruptFileError(`${wire} is not a Thrift type`)
    }
  }

  /** Passes over the items of a collection, where a boolean takes a byte. */
  skipItems(wire: number, length: number, depth = 0): void {
    const isBoolean = wire === Wire.TRUE || wire === Wire.FALSE
    for (let i = 0; i < length; i++) this.skip(isBoolean ? Wire.I8 : wire, depth + 1)
  }

  #comesNext(bytes: Uint8Array): boolean {
    for (let i = 0; i < bytes.length; i++) if (bytes[i] !== this.#bytes[this.position + i]) return false
    return true
  }

  #take(length: number): Uint8Array {
    return this.since(this.#pass(length))
  }

  /** Passes over `length` bytes, and returns where they start. */
  #pass(length: number): number {
    this.#need(length)
    this.position += length
    return this.position - length
  }

  #need(length: number): void {
    if (length > this.#bytes.length - this.position) throw truncated()
  }
}

/** Gives undefined for a value that is well formed but unknown to us. */
type Read = (reader: CompactReader, wire: number) => unknown

const SCALARS: Record<ScalarKind, Read> = {
  bool: (_, wire) => wire === Wire.TRUE,
  boolItem: reader => reader.byte() === Wire.TRUE,
  i8: reader => (reader.byte() << 24) >> 24,
  i16: reader => reader.integer(),
  i32: reader => reader.integer() | 0,
  i64: reader => reader.integer(),
  double: reader => reader.double(),
  binary: reader => reader.binary(),
  text: reader => reader.text(),
}

/** A bit for each wire type that a value can be read from. */
const wiresOf = ({ wire }: Description): number =>
  (1 << wire) | (wire === Wire.TRUE ? 1 << Wire.FALSE : wire === Wire.LIST ? 1 << Wire.SET : 0)

function compileList(item: Description): Read {
  const read = compile(item)
  // Thrift readers never compare a list's item type with the declared one, so writers get away with any integer.
  const wires = wiresOf(item) & INTEGER_WIRES ? INTEGER_WIRES : wiresOf(item)
  return reader => {
    const { itemWire, length } = reader.listHeader()
    if (length > 0 && !(wires & (1 << itemWire))) return void reader.skipItems(itemWire, length)
    if (itemWire === Wire.STRUCT || itemWire === Wire.BINARY) reader.expectObjects(length)
    const items: unknown[] = []
    for (let i = 0; i < length; i++) {
      const value = read(reader, itemWire)
      if (value !== undefined) items.push(value)
    }
    return items
  }
}

class UnparsedList implements LazyList<unknown> {
  readonly length: number
  readonly #reader: CompactReader
  readonly #read: Read
  readonly #starts: number[] = []
  #items: unknown[] | undefined

  constructor(reader: CompactReader, read: Read, length: number) {
    this.length = length
    this.#reader = reader
    this.#read = read
    for (let i = 0; i < length; i++) {
      this.#starts.push(reader.position)
      reader.skip(Wire.STRUCT)
    }
  }

  at(index: number): unknown {
    this.#items ??= new Array(this.length)
    if (this.#items[index] === undefined) {
      this.#reader.position = this.#starts[index]
      this.#items[index] = this.#read(this.#reader, Wire.STRUCT)
    }
    return this.#items[index]
  }

  forget(): void {
    this.#items = undefined
    this.#reader.forgetObjects()
  }
}

function compileLazyList(item: Description): Read {
  const read = compile(item)
  return reader => {
    const { itemWire, length } = reader.listHeader()
    if (length > 0 && itemWire !== Wire.STRUCT) return void reader.skipItems(itemWire, length)
    reader.expectObjects(length)
    return new UnparsedList(reader, read, length)
  }
}

function compileStruct(
  structName: string,
  fields: readonly Field[],
): (reader: CompactReader) => Record<string, unknown> {
  const required = fields.filter(field => field.isRequired).map(field => field.name)
  const byId: { name: string; wires: number; read: Read; bit: number }[] = []
  for (const { id, name, type, isRequired } of fields)
    byId[id] = { name, wires: wiresOf(type), read: compile(type), bit: isRequired ? 1 << required.indexOf(name) : 0 }
  return reader => {
    const result: Record<string, unknown> = {}
    let id = 0
    let lacking = (1 << required.length) - 1
    for (let header = reader.byte(); (header & 15) !== Wire.STOP; header = reader.byte()) {
      id = reader.fieldId(header, id)
      const field = byId[id]
      const wire = header & 15
      if (field && field.wires & (1 << wire)) {
        const value = field.read(reader, wire)
        if (value === undefined) continue
        result[field.name] = value
        lacking &= ~field.bit
      } else reader.skip(wire)
    }
    if (lacking) throw new CorruptFileError(`a ${structName} lacks its ${required.find(name => !(name in result))}`)
    return result
  }
}

/** Turns a description into closures, so that no kind is tested while a footer is read. */
function compile(type: Description): Read {
  const inner = ('inner' in type && compile(type.inner)) as Read
  switch (type.kind) {
    case 'skipped':
      return (reader, wire) => reader.skip(wire)
    case 'enum': {
      const { names, unknown } = type
      return reader => {
        const code = reader.integer() | 0
        return names[code] ?? unknown?.(code)
      }
    }
    case 'list':
      return compileList(type.item)
    case 'lazyList':
      return compileLazyList(type.item)
    case 'struct':
      return compileStruct(type.name, type.fields)
    case 'union': {
      const members = compileStruct(
        'union',
        type.fields.map(field => ({ ...field, name: 'member' })),
      )
      return reader => members(reader).member ?? type.unknown
    }
    case 'member':
      return (reader, wire) => {
        const fields = inner(reader, wire) as object | undefined
        return type.hasFields ? fields && { ...(type.tag as object), ...fields } : type.tag
      }
    case 'mapped': {
      const { convert } = type
      return (reader, wire) => {
        const value = inner(reader, wire)
        return value === undefined ? undefined : convert(value)
      }
    }
    case 'recurring':
      return (reader, wire) => reader.recall(inner, wire)
    case 'withBytes':
      return (reader, wire) => {
        const start = reader.position
        return { value: inner(reader, wire), bytes: reader.since(start) }
      }
    default:
      return SCALARS[type.kind]
  }
}

const compiled = new WeakMap<Description, Read>()

/** Reads one struct from the start of `bytes`, and tells how long it was. */
export function readStruct<T>(
  type: ThriftType<T>,
  bytes: Uint8Array,
  limits?: Limits,
  precedent?: Precedent,
): { value: T; length: number } {
  let read = compiled.get(type)
  if (!read) {
    read = compile(type)
    compiled.set(type, read)
  }
  const reader = new CompactReader(bytes, limits, precedent)
  const value = read(reader, Wire.STRUCT) as T
  return { value, length: reader.position }
}

/** For structs that only save work, such as indexes: a damaged one is undefined. */
export function parseIfSound<T>(type: ThriftType<T>, bytes: Uint8Array): { value: T; length: number } | undefined {
  try {
    return readStruct(type, bytes)
  } catch (error) {
    if (error instanceof CorruptFileError || error instanceof LimitExceededError) return undefined
    throw error
  }
}
