// Turns vectors into records and back. A record is a row in one piece, with a key whose bytes are in the order of the rows, so
// sorting, spilling and merging know nothing of types. `kernels/order` has the layout.

import { KeySpace, type Keys } from '../../expr/key-space.js'
import { KEY_TYPES, type Key, keyKindOf, keyOfBytes } from '../../expr/keys.js'
import { type DataType, type Field, vectorChildren } from '../../schema/field.js'
import { arrayTypeOf, strideOf } from '../../vector/layout.js'
import { flatten, positionsIn, take } from '../../vector/take.js'
import type { BytesVector, FixedVector, ListVector, Nulls, StructVector, Vector } from '../../vector/vector.js'
import { bitmapBytes, isValid, noNulls, nullVector, type VectorBatch } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { OrderWorkspace } from './kernels.js'

export type Shape = Pick<Field, 'type'> & Partial<Pick<Field, 'children'>>

export interface KeyShape {
  readonly type: DataType
  readonly descending: boolean
  readonly nullsFirst: boolean
}

/** Whole records, end to end. */
export interface Block {
  readonly address: Address
  readonly bytes: number
}

const HEADER_BYTES = 8
const WORD_KEY_BYTES = 9
/** A key's first byte, unless it is null. */
const VALUE = 1

/** The entries of a vector, and where to find the row of each. */
interface Entries {
  readonly count: number
  readonly owners: Address
}

/** Writes what has been measured, at each row's cursor. */
type Put = (cursors: Address) => void

/** A vector that is in the workspace, and whose bytes have been added to its rows' sizes. */
interface Measured {
  readonly bytes: number
  readonly put: Put
}

function together(parts: readonly Measured[]): Measured {
  return {
    bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0),
    put(cursors) {
      for (const { put } of parts) put(cursors)
    },
  }
}

/** Brings one column's leaf vectors into the workspace, and each dictionary only once. */
class Loader extends KeySpace {
  #last: { readonly dictionary: BytesVector; readonly keys: Keys } | undefined

  load(given: Vector, type: DataType): Keys & { readonly indices: Address; readonly validity: Address } {
    const validity = this.validity(given)
    if (given.kind !== 'dictionary') {
      this.#last = undefined
      return { ...this.keys(flatten(given, { type }) as FixedVector | BytesVector, type), indices: 0, validity }
    }
    const { dictionary } = given
    if (this.#last?.dictionary !== dictionary) this.#last = { dictionary, keys: this.keys(dictionary, type) }
    return { ...this.#last.keys, indices: this.indices(given), validity }
  }
}

/** Where vectors are decoded, one at a time. */
interface Scratch {
  readonly values: Region
  readonly offsets: Region
  readonly validity: Region
}

/** The records that are being decoded. */
interface Source {
  readonly cursors: Address
  /** No vector of theirs takes more. */
  readonly bytes: number
  readonly scratch: Scratch
}

/** One vector of the payload, at any depth. A struct is written as values of no width, and a list as its lengths. */
class PayloadColumn {
  readonly #workspace: OrderWorkspace
  readonly #shape: Shape
  readonly #loader: Loader
  readonly #children: readonly PayloadColumn[]
  readonly #elementOwners: Region
  /** A type does not say whether binary values have one length, but their vectors do. It is 0 if they have not. */
  #binaryWidth: number | undefined

  constructor(workspace: OrderWorkspace, shape: Shape) {
    this.#workspace = workspace
    this.#shape = shape
    this.#loader = new Loader(workspace)
    this.#children = vectorChildren(shape).map(child => new PayloadColumn(workspace, child))
    this.#elementOwners = workspace.region()
  }

  measure(given: Vector, entries: Entries, sizes: Address): Measured {
    const { type } = this.#shape
    if (strideOf(type) === undefined) return this.#measureByteArrays(given, entries, sizes)
    const vector = flatten(given, this.#shape) as FixedVector | ListVector | StructVector
    if (vector.kind === 'fixed') return this.#measureFixed(vector, widthOf(type), entries, sizes)
    const ofChildren = (inner: Entries): Measured[] =>
      this.#children.map((child, i) => child.measure(vector.children[i], inner, sizes))
    const standIn = (values: Int32Array): FixedVector => ({ ...vector, kind: 'fixed', values })
    if (vector.kind === 'struct')
      return together([this.#measureFixed(standIn(new Int32Array(0)), 0, entries, sizes), ...ofChildren(entries)])

    const { offsets, length } = vector
    if (offsets[0] > 0) return this.measure(take(vector, positionsIn(0, length)), entries, sizes)
    const lengths = new Int32Array(length).map((_, i) => offsets[i + 1] - offsets[i])
    const elements = this.#elementsOf(offsets, entries)
    return together([this.#measureFixed(standIn(lengths), 4, entries, sizes), ...ofChildren(elements)])
  }

  decode(entries: Entries, source: Source): Vector {
    const { type } = this.#shape
    const workspace = this.#workspace
    const { count } = entries
    const stride = strideOf(type)
    if (stride === undefined) return this.#decodeByteArrays(entries, source)
    const childrenOf = (inner: Entries): Vector[] => this.#children.map(child => child.decode(inner, source))
    if (type.kind === 'struct' || type.kind === 'variant')
      return { kind: 'struct', ...this.#decodeFixed(0, entries, source), children: childrenOf(entries) }

    const isList = type.kind === 'list' || type.kind === 'map'
    const nulls = this.#decodeFixed(isList ? 4 : widthOf(type), entries, source)
    const { address } = source.scratch.values
    if (type.kind === 'null') return nullVector(count)
    if (!isList)
      return { kind: 'fixed', ...nulls, values: workspace.copyOut(arrayTypeOf(type), address, count * stride) }
    const lengths = new Int32Array(workspace.bytes.buffer, address, count)
    const offsets = new Int32Array(count + 1)
    for (let i = 0; i < count; i++) offsets[i + 1] = offsets[i] + lengths[i]
    return { kind: 'list', ...nulls, offsets, children: childrenOf(this.#elementsOf(offsets, entries)) }
  }

  #elementsOf(offsets: Int32Array, { count, owners }: Entries): Entries {
    const target = this.#elementOwners.reserve(4 * offsets[count])
    const loaded = this.#loader.values({ kind: 'fixed', ...noNulls(count + 1), values: offsets })
    this.#workspace.order.repeatOwners(loaded, owners, target, count)
    return { count: offsets[count], owners: target }
  }

  #measureFixed(vector: FixedVector, width: number, { count, owners }: Entries, sizes: Address): Measured {
    const { order } = this.#workspace
    const [values, validity] = [this.#loader.values(vector), this.#loader.validity(vector)]
    order.addWidth(1 + width, owners, sizes, count)
    return {
      bytes: count * (1 + width),
      put: cursors => order.putFixed(values, width, validity, owners, cursors, count),
    }
  }

  #measureByteArrays(vector: Vector, { count, owners }: Entries, sizes: Address): Measured {
    const { order } = this.#workspace
    if (vector.length > 0 && (vector.kind === 'fixed' || vector.nullCount < vector.length)) {
      const width = vector.kind === 'fixed' ? vector.values.length / vector.length : 0
      this.#binaryWidth = (this.#binaryWidth ?? width) === width ? width : 0
    }
    const { address, offsets, indices, validity } = this.#loader.load(vector, KEY_TYPES.bytes)
    return {
      bytes: order.measureByteArrays(offsets, indices, validity, owners, sizes, count),
      put: cursors => order.putByteArrays(address, offsets, indices, validity, owners, cursors, count),
    }
  }

  /** `get` clears the bits of the nulls, and counts them. */
  #withNulls(length: number, { scratch }: Source, get: (validity: Address) => number): Nulls {
    const workspace = this.#workspace
    const bitmap = scratch.validity.reserve(bitmapBytes(length))
    workspace.slice(bitmap, bitmapBytes(length)).fill(0xff)[length >> 3] = (1 << (length & 7)) - 1
    const nullCount = get(bitmap)
    if (nullCount === 0) return noNulls(length)
    return { length, nullCount, validity: workspace.copyOut(Uint8Array, bitmap, bitmapBytes(length)) }
  }

  /** Leaves the values in the scratch. */
  #decodeFixed(width: number, { count, owners }: Entries, source: Source): Nulls {
    const values = source.scratch.values.reserve(width * count)
    return this.#withNulls(count, source, validity =>
      this.#workspace.order.getFixed(owners, source.cursors, values, width, validity, count),
    )
  }

  #decodeByteArrays({ count, owners }: Entries, source: Source): Vector {
    const workspace = this.#workspace
    const bytes = source.scratch.values.reserve(source.bytes)
    const ends = source.scratch.offsets.reserve(4 * count + 4)
    const nulls = this.#withNulls(count, source, validity =>
      workspace.order.getByteArrays(owners, source.cursors, bytes, ends, validity, count),
    )
    const offsets = workspace.copyOut(Int32Array, ends, count + 1)
    const values = workspace.copyOut(Uint8Array, bytes, offsets[count])
    const width = this.#binaryWidth
    if (!width) return { kind: 'bytes', ...nulls, offsets, values }
    if (nulls.nullCount === 0) return { kind: 'fixed', ...nulls, values }
    const spread = new Uint8Array(count * width)
    for (let i = 0; i < count; i++)
      if (isValid(nulls.validity, i))
        for (let at = 0; at < width; at++) spread[i * width + at] = values[offsets[i] + at]
    return { kind: 'fixed', ...nulls, values: spread }
  }
}

const widthOf = (type: DataType): number => (strideOf(type) as number) * arrayTypeOf(type).BYTES_PER_ELEMENT

/** The records of a batch, before they are written. */
export interface PendingRecords {
  readonly count: number
  readonly bytes: number
  writeTo(target: Address): void
}

export class RecordCodec {
  readonly #workspace: OrderWorkspace
  readonly #keys: readonly (KeyShape & { readonly loader: Loader })[]
  readonly #payload: readonly PayloadColumn[]
  readonly #keySizes: Region
  readonly #cursors: Region
  readonly #scratch: Scratch
  /** Each row is its own owner. */
  readonly #rows: Region
  #mostRows = 0

  constructor(workspace: OrderWorkspace, keys: readonly KeyShape[], payload: readonly Shape[]) {
    this.#workspace = workspace
    this.#keys = keys.map(key => ({ ...key, loader: new Loader(workspace) }))
    this.#payload = payload.map(shape => new PayloadColumn(workspace, shape))
    this.#keySizes = workspace.region()
    this.#cursors = workspace.region()
    this.#rows = workspace.region()
    this.#scratch = { values: workspace.region(), offsets: workspace.region(), validity: workspace.region() }
  }

  /** Takes the payload's vectors, and then the keys'. What it gives lasts until the next call. */
  measure({ length: count, vectors }: VectorBatch): PendingRecords {
    const workspace = this.#workspace
    const rows = this.#entriesOf(count)
    const [keySizes, sizes] = [this.#keySizes, this.#cursors].map(region => region.reserve(4 * count))
    for (const address of [keySizes, sizes]) workspace.slice(address, 4 * count).fill(0)
    const { bytes, put } = together([
      ...this.#keys.map((_, i) => this.#measureKey(i, vectors[this.#payload.length + i], rows, keySizes)),
      ...this.#payload.map((column, i) => column.measure(vectors[i], rows, sizes)),
    ])
    return {
      count,
      bytes: bytes + HEADER_BYTES * count,
      writeTo(target) {
        workspace.order.placeRecords(keySizes, sizes, target, count)
        put(sizes)
      },
    }
  }

  /** How many records a block has, and a way to get the payloads of some. Each can be had once, until the next call. */
  open({ address, bytes }: Block): { count: number; decode(start: number, end: number): VectorBatch } {
    const cursors = this.#cursors.reserve((4 * bytes) / HEADER_BYTES)
    return {
      count: this.#workspace.order.listPayloads(address, bytes, cursors),
      decode: (start, end) => {
        const rows = this.#entriesOf(end - start)
        const source = { cursors: cursors + 4 * start, bytes, scratch: this.#scratch }
        return { length: rows.count, vectors: this.#payload.map(column => column.decode(rows, source)) }
      },
    }
  }

  /** The keys that a record was made from. */
  keysOf(record: Address): (Key | null)[] {
    const { bytes, view } = this.#workspace
    let at = record + HEADER_BYTES
    return this.#keys.map(({ type, descending }) => {
      const isNull = bytes[at++] !== VALUE
      if (keyKindOf(type) === 'word') {
        const word = view.getBigUint64(at) - (1n << 63n)
        at += WORD_KEY_BYTES - 1
        return isNull ? null : descending ? ~word : word
      }
      if (isNull) return null
      const flip = descending ? 0xff : 0
      const key = new Uint8Array(bytes.indexOf(flip, at) - at)
      let length = 0
      for (let byte = bytes[at++] ^ flip; byte !== 0; byte = bytes[at++] ^ flip)
        key[length++] = byte === 1 ? (bytes[at++] ^ flip) - 1 : byte
      return keyOfBytes(key.subarray(0, length))
    })
  }

  #entriesOf(count: number): Entries {
    if (count > this.#mostRows) {
      this.#rows.loadArray(positionsIn(0, count))
      this.#mostRows = count
    }
    return { count, owners: this.#rows.address }
  }

  #measureKey(position: number, vector: Vector, { count, owners }: Entries, sizes: Address): Measured {
    const { order } = this.#workspace
    const { type, descending, nullsFirst, loader } = this.#keys[position]
    const { address, offsets, indices, validity } = loader.load(vector, type)
    const nullByte = nullsFirst ? VALUE - 1 : VALUE + 1
    if (offsets) {
      return {
        bytes: order.measureByteKeys(address, offsets, indices, validity, sizes, count),
        put: cursors => order.putByteKeys(address, offsets, indices, validity, descending, nullByte, cursors, count),
      }
    }
    order.addWidth(WORD_KEY_BYTES, owners, sizes, count)
    return {
      bytes: WORD_KEY_BYTES * count,
      put: cursors => order.putWordKeys(address, validity, descending, nullByte, cursors, count),
    }
  }
}
