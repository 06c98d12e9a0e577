// Columns of cells to vectors.

import { fromBase64 } from '../base/bytes.js'
import { type ErrorPlace, InvalidArgumentError, locate } from '../base/errors.js'
import { arrayTypeOf, strideOf } from '../vector/layout.js'
import { NO_ENTRIES, ROWS_PER_SPARSE_ENTRY, sparse } from '../vector/sparse.js'
import { type BytesVector, bitmapBytes, type Nulls, nullVector, type Vector } from '../vector/vector.js'
import type { ArrayType } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { JsonColumn } from './json/objects.js'
import { setting, type Wording } from './options.js'
import { type Cell, KIND, type Split, type Splitter } from './splitter.js'
import { type ColumnType, isTextual } from './values/column-type.js'
import type { Decision } from './values/decide.js'
import { showText } from './values/located-value.js'
import { misfit, type ReadValue, readerOf, type Value } from './values/readers.js'

export interface LeafPlan {
  readonly name: string
  /** Its name in messages. */
  readonly label: string
  readonly decision: Decision
}

/** How a column becomes a vector. It is plain data, so that workers can be sent it. */
export type ColumnPlan =
  | LeafPlan
  | { readonly name: string; readonly fields: readonly ColumnPlan[] }
  | { readonly name: string; readonly element: ColumnPlan }

const UTF8 = new TextDecoder()

function checkedBase64(text: string): string {
  try {
    fromBase64(text)
    return text
  } catch {
    throw misfit(`${showText(text)}, which is not base64,`, { kind: 'binary' })
  }
}

/** The arguments by which `readValues` knows a type. */
function codeOf({ type, isInferred = false }: Decision): [type: number, first: number, second: number] {
  switch (type.kind) {
    case 'integer':
      return [1, Number(type.signed), 0]
    case 'float':
      return [2, Number(isInferred), 0]
    case 'decimal':
      return [3, type.precision, type.scale]
    case 'date':
      return [4, 0, 0]
    case 'time':
    case 'timestamp':
      return [type.kind === 'time' ? 5 : 6, Number(type.unit === 'NANOS'), Number(type.utc)]
    default:
      return [0, 0, 0]
  }
}

function store(view: DataView, at: Address, width: number, { kind }: ColumnType, value: Value): void {
  if (kind === 'float') view.setFloat64(at, value as number, true)
  else if (width === 1) view.setUint8(at, Number(value))
  else if (width === 2) view.setUint16(at, Number(value), true)
  else if (width === 4) view.setUint32(at, Number(value), true)
  else {
    view.setBigInt64(at, BigInt(value), true)
    if (width === 16) view.setBigInt64(at + 8, BigInt(value) >> 64n, true)
  }
}

/** A control character takes so many bytes in JSON. */
const MAX_ESCAPE_BYTES = 6

/** Makes the vectors of one split. */
export class VectorMaker {
  /** Vectors share a few buffers, since each costs much to allocate and to send. */
  readonly buffers: ArrayBuffer[] = []
  readonly #splitter: Splitter
  readonly #textBytes: number
  readonly #isJson: boolean
  readonly #mayBeSparse: boolean
  /** A value that does not fit lowers it, so that the last such to be met is the first in the text. */
  #limit: Cell
  #fault: unknown
  #usedBytes = 0

  constructor(splitter: Splitter, split: Split, textBytes: number, isJson: boolean, mayBeSparse: boolean) {
    this.#splitter = splitter
    this.#limit = split.cells
    this.#textBytes = textBytes
    this.#isJson = isJson
    this.#mayBeSparse = mayBeSparse
  }

  /** Throws for the first value that has not fitted its type. */
  check(wording: Wording, placeOf: (cell: Cell) => ErrorPlace): void {
    const fault = this.#fault
    if (!fault) return
    if (!(fault instanceof InvalidArgumentError)) throw fault
    const advice = `give another type with ${setting(wording, 'types')}, or make it null with ${setting(wording, 'nulls')}`
    throw new InvalidArgumentError(`${fault.reason}; ${advice}`, { ...placeOf(this.#limit), ...fault.place })
  }

  /** The vectors of the fields of a column of objects. */
  fields(plans: readonly ColumnPlan[], column: JsonColumn, length: number): Vector[] {
    const found = new Map(column.fields(this.#limit))
    return plans.map(plan => {
      const field = found.get(plan.name)
      return field ? this.#field(plan, field, length) : this.#mayBeSparse ? NO_ENTRIES : nullVector(length)
    })
  }

  leaf(plan: LeafPlan, first: Cell, length: number): Vector {
    if (first >= this.#limit) return nullVector(length)
    const { type } = plan.decision
    if (!isTextual(type)) return this.#values(plan, first, length)
    return type.kind === 'binary' ? this.#decoded(plan, first, length) : this.#texts(plan, first, length)
  }

  #field(plan: ColumnPlan, column: JsonColumn, length: number): Vector {
    const { kernels, scratch } = this.#splitter
    const count = kernels.inheritSlots(column.first, this.#limit)
    if (!this.#mayBeSparse || count * ROWS_PER_SPARSE_ENTRY > length) return this.#vector(plan, column, length)
    kernels.closeUpSlots(column.first, this.#limit, scratch[0].reserve(4 * count))
    const positions = this.#copyOut(Int32Array, scratch[0].address, count)
    return sparse(this.#vector(plan, column, count), positions)
  }

  #vector(plan: ColumnPlan, column: JsonColumn, length: number): Vector {
    const { first, element } = column
    if ('decision' in plan) return this.leaf(plan, first, length)
    const { kernels, scratch } = this.#splitter
    const validity = this.#zeros(0, bitmapBytes(length))
    kernels.markPresent(first, this.#limit, 'fields' in plan ? KIND.object : KIND.list, validity)
    const nulls = this.#nulls(validity, length)
    if ('fields' in plan) return { kind: 'struct', ...nulls, children: this.fields(plan.fields, column, length) }
    if (!element) return nullVector(length)
    const address = scratch[1].reserve(4 * (length + 1))
    const count = kernels.readOffsets(first, element.first, this.#limit, length, address)
    const offsets = this.#copyOut(Int32Array, address, length + 1)
    return { kind: 'list', ...nulls, offsets, children: [this.#vector(plan.element, element, count)] }
  }

  /** Bytes are fewer than their base64, so they take its place. */
  #decoded(plan: LeafPlan, first: Cell, length: number): Vector {
    for (let cell = first; cell < this.#limit; cell = this.#splitter.nextOf(cell)) this.#read(plan, cell, checkedBase64)
    const texts = this.#texts(plan, first, length)
    const { offsets, values } = texts
    for (let i = 0, start = 0; i < length; i++) {
      const bytes = fromBase64(UTF8.decode(values.subarray(start, offsets[i + 1])))
      start = offsets[i + 1]
      values.set(bytes, offsets[i])
      offsets[i + 1] = offsets[i] + bytes.length
    }
    return { ...texts, values: values.subarray(0, offsets[length]) }
  }

  #texts(plan: LeafPlan, first: Cell, length: number): BytesVector {
    const splitter = this.#splitter
    const { kernels, scratch } = splitter
    const isJsonType = plan.decision.type.kind === 'json'
    if (isJsonType && !this.#isJson) {
      const read = readerOf(plan.decision)
      for (let cell = first; cell < this.#limit; cell = splitter.nextOf(cell))
        splitter.rewrite(cell, this.#read(plan, cell, read) as string | null)
    }
    const validity = this.#zeros(0, bitmapBytes(length))
    const offsets = scratch[1].reserve(4 * (length + 1))
    const values = scratch[2].reserve(this.#textBytes * (this.#isJson ? MAX_ESCAPE_BYTES : 1))
    const spare = scratch[3].reserve(this.#isJson ? this.#textBytes : 0)
    const quotes = isJsonType && this.#isJson
    const size = kernels.readTexts(first, this.#limit, length, validity, offsets, values, spare, quotes)
    return {
      kind: 'bytes',
      ...this.#nulls(validity, length),
      offsets: this.#copyOut(Int32Array, offsets, length + 1),
      values: this.#copyOut(Uint8Array, values, size),
    }
  }

  #values(plan: LeafPlan, first: Cell, length: number): Vector {
    const splitter = this.#splitter
    const { decision } = plan
    const { type, decimalMark = '.', dateOrder } = decision
    const Type = arrayTypeOf(type)
    const stride = strideOf(type) as number
    const width = stride * Type.BYTES_PER_ELEMENT
    const validity = this.#zeros(0, bitmapBytes(length))
    const values = this.#zeros(1, width * length)
    const [code, a, b] = codeOf(decision)
    const mark = decimalMark.charCodeAt(0)
    const readUsual = (from: Cell): Cell =>
      splitter.kernels.readValues(from, this.#limit, validity, values, width, code, a, b, mark, dateOrder === 'mdy') >>>
      0

    let readers: readonly [text: ReadValue, literal: ReadValue] | undefined
    for (let cell = readUsual(first); cell < this.#limit; cell = readUsual(splitter.nextOf(cell))) {
      readers ??= [readerOf(decision), readerOf({ ...decision, decimalMark: '.' })]
      const value = this.#read(plan, cell, readers[Number(splitter.kindOf(cell) === KIND.number)])
      if (value === null) continue
      const slot = splitter.slotOf(cell)
      store(splitter.view, values + width * slot, width, type, value)
      splitter.bytes[validity + (slot >> 3)] |= 1 << (slot & 7)
    }
    return { kind: 'fixed', ...this.#nulls(validity, length), values: this.#copyOut(Type, values, stride * length) }
  }

  /** Null also for a value that does not fit, which is noted. */
  #read({ label, decision }: LeafPlan, cell: Cell, read: ReadValue): Value | null {
    const kind = this.#splitter.kindOf(cell)
    try {
      if (kind >= KIND.object) throw misfit(kind === KIND.list ? 'an array' : 'an object', decision.type)
      return read(this.#splitter.textOf(cell))
    } catch (error) {
      this.#fault = locate(error, { column: label })
      this.#limit = cell
      return null
    }
  }

  #zeros(region: number, bytes: number): Address {
    const address = this.#splitter.scratch[region].reserve(bytes)
    this.#splitter.bytes.fill(0, address, address + bytes)
    return address
  }

  #nulls(validity: Address, length: number): Nulls {
    const nullCount = length - this.#splitter.kernels.countBits(validity, length)
    return {
      length,
      nullCount,
      validity: nullCount > 0 ? this.#copyOut(Uint8Array, validity, bitmapBytes(length)) : undefined,
    }
  }

  #copyOut<T>(Type: ArrayType<T>, source: Address, length: number): T {
    const bytes = length * Type.BYTES_PER_ELEMENT
    let buffer = this.buffers.at(-1)
    if (!buffer || this.#usedBytes + bytes > buffer.byteLength) {
      buffer = new ArrayBuffer(Math.max(bytes, this.#textBytes >> 1))
      this.buffers.push(buffer)
      this.#usedBytes = 0
    }
    const start = this.#usedBytes
    this.#usedBytes += Math.ceil(bytes / 8) * 8
    new Uint8Array(buffer, start, bytes).set(this.#splitter.slice(source, bytes))
    return new Type(buffer, start, length)
  }
}
