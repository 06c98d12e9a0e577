// Numbers the groups that rows fall in.

import { bytesOf } from '../../base/bytes.js'
import type { Value } from '../../expr/expression.js'
import type { KeySpace, Keys } from '../../expr/key-space.js'
import { KEY_TYPES, type KeyKind, type KeyVector, keyKindOf } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import { take } from '../../vector/take.js'
import {
  type BytesVector,
  bitmapBytes,
  checkVectorBytes,
  type FixedVector,
  halvesOf,
  isValid,
  type Vector,
} from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Workspace } from '../../wasm/workspace.js'
import type { Groups } from './accumulators.js'

/** Gives each distinct key an id, from 1 up. Null has the id 0. */
class Interner {
  count = 0
  readonly #workspace: Workspace
  readonly #kind: KeyKind
  readonly #slots: Region
  readonly #known: Region
  /** Of byte keys. Word keys need none. */
  readonly #offsets: Region
  #slotCount = 0

  constructor(workspace: Workspace, kind: KeyKind) {
    this.#workspace = workspace
    this.#kind = kind
    this.#slots = workspace.region()
    this.#known = workspace.region()
    this.#offsets = workspace.region()
    this.#offsets.loadArray(Int32Array.of(0))
  }

  intern({ address, offsets, count, byteLength }: Keys, validity: Address, ids: Region): Address {
    const knownBytes = this.#offsetOf(this.count)
    this.#known.reserve(checkVectorBytes(knownBytes + byteLength), knownBytes)
    if (offsets) this.#offsets.reserve(4 * (this.count + count + 1), 4 * (this.count + 1))
    if (2 * (this.count + count) > this.#slotCount) this.#rebuild(2 * (this.count + count), ids)
    return this.#add(address, offsets, validity, count, ids)
  }

  /** The keys by their ids, copied out, with null first. */
  keys(): KeyVector {
    const workspace = this.#workspace
    const length = this.count + 1
    const validity = new Uint8Array(bitmapBytes(length)).fill(0xff)
    validity[0] = 0xfe
    const nulls = { length, nullCount: 1, validity }
    const known = workspace.slice(this.#known.address, this.#offsetOf(this.count))
    if (this.#kind === 'word') {
      const values = new BigInt64Array(length)
      bytesOf(values).set(known, 8)
      return { kind: 'fixed', ...nulls, values }
    }
    const offsets = new Int32Array(length + 1)
    offsets.set(new Int32Array(workspace.bytes.buffer, this.#offsets.address, length), 1)
    return { kind: 'bytes', ...nulls, offsets, values: known.slice() }
  }

  #offsetOf(position: number): number {
    if (this.#kind === 'word') return 8 * position
    return this.#workspace.view.getInt32(this.#offsets.address + 4 * position, true)
  }

  #rebuild(leastSlots: number, scratch: Region): void {
    this.#slotCount = 2 ** Math.ceil(Math.log2(leastSlots))
    const slots = this.#slots.reserve(4 * this.#slotCount)
    this.#workspace.bytes.fill(0, slots, slots + 4 * this.#slotCount)
    const { count } = this
    this.count = 0
    this.#add(this.#known.address, this.#kind === 'word' ? 0 : this.#offsets.address, 0, count, scratch)
  }

  #add(keys: Address, offsets: Address, validity: Address, count: number, ids: Region): Address {
    const bits = 31 - Math.clz32(this.#slotCount)
    const table = [this.#slots.address, bits, this.#known.address, this.#offsets.address] as const
    this.count = this.#workspace.kernels.internKeys(
      keys,
      offsets,
      validity,
      count,
      ...table,
      this.count,
      ids.reserve(4 * count),
    )
    return ids.address
  }
}

/** Gives an id to each value of one column. */
class ColumnIds {
  readonly #space: KeySpace
  readonly #type: DataType
  readonly #kind: KeyKind
  readonly #interner: Interner
  readonly #ids: Region
  readonly #entryIds: Region
  #dictionary: BytesVector | undefined

  constructor(space: KeySpace, type: DataType) {
    this.#space = space
    this.#type = type
    this.#kind = keyKindOf(type) as KeyKind
    this.#interner = new Interner(space.workspace, this.#kind)
    this.#ids = space.workspace.region()
    this.#entryIds = space.workspace.region()
  }

  get count(): number {
    return this.#interner.count
  }

  /** With `areKeys`, the vector holds keys, as `keys` gives them, in place of values. */
  idsOf(vector: Vector, areKeys: boolean): Address {
    if (areKeys) return this.#intern(vector as KeyVector, this.#ids, KEY_TYPES[this.#kind])
    const { workspace } = this.#space
    const { length } = vector
    const idsView = (): Int32Array => {
      const ids = this.#ids.reserve(4 * length)
      return new Int32Array(workspace.bytes.buffer, ids, length)
    }
    if (vector.kind === 'constant' || vector.nullCount === length) {
      const first = vector.kind === 'constant' && vector.value && this.#intern(vector.value, this.#ids)
      const id = first ? workspace.view.getInt32(first, true) : 0
      return idsView().fill(id).byteOffset
    }
    if (vector.kind !== 'dictionary') return this.#intern(vector as FixedVector | BytesVector, this.#ids)

    if (vector.dictionary !== this.#dictionary) this.#intern(vector.dictionary, this.#entryIds)
    this.#dictionary = vector.dictionary
    const indices = this.#space.indices(vector)
    const ids = idsView()
    workspace.kernels.gather(this.#entryIds.address, 4, indices, ids.byteOffset, length)
    if (vector.validity) for (let i = 0; i < length; i++) if (!isValid(vector.validity, i)) ids[i] = 0
    return ids.byteOffset
  }

  /** The keys that have these ids. */
  keys(ids: Int32Array): KeyVector {
    return take(this.#interner.keys(), ids) as KeyVector
  }

  #intern(vector: FixedVector | BytesVector, ids: Region, type: DataType = this.#type): Address {
    return this.#interner.intern(this.#space.keys(vector, type), this.#space.validity(vector), ids)
  }
}

/** A group's number is the id of its first column's value, paired in turn with that of each other column. */
export class Grouper {
  readonly #space: KeySpace
  readonly #columns: readonly ColumnIds[]
  readonly #pairs: readonly Interner[]
  readonly #paired: Region
  readonly #groups: Region

  constructor(space: KeySpace, columns: readonly Value[]) {
    this.#space = space
    this.#columns = columns.map(({ type }) => new ColumnIds(space, type))
    this.#pairs = columns.slice(1).map(() => new Interner(space.workspace, 'word'))
    this.#paired = space.workspace.region()
    this.#groups = space.workspace.region()
  }

  /** Group numbers are below this. Some of them may have no rows. */
  get limit(): number {
    return 1 + ((this.#pairs.at(-1) ?? this.#columns[0])?.count ?? 0)
  }

  /** With `areKeys`, the vectors hold keys, as `keysOf` gives them, in place of values. */
  groupsOf(vectors: readonly Vector[], count: number, areKeys: boolean): Groups {
    let groups = this.#columns[0]?.idsOf(vectors[0], areKeys) ?? 0
    for (const [i, pairs] of this.#pairs.entries()) {
      const address = this.#paired.reserve(8 * count)
      this.#space.workspace.kernels.pairIds(groups, this.#columns[i + 1].idsOf(vectors[i + 1], areKeys), address, count)
      const keys = { count, address, byteLength: 8 * count, offsets: 0 }
      groups = pairs.intern(keys, 0, this.#groups)
    }
    return { address: groups, limit: this.limit }
  }

  /** For each column, the keys of the groups. */
  keysOf(groups: Int32Array): KeyVector[] {
    const keys: KeyVector[] = []
    for (let i = this.#columns.length - 1; i > 0; i--) {
      const pairs = halvesOf(this.#pairs[i - 1].keys().values)
      keys[i] = this.#columns[i].keys(groups.map(group => pairs[2 * group + 1]))
      groups = groups.map(group => pairs[2 * group])
    }
    if (this.#columns.length > 0) keys[0] = this.#columns[0].keys(groups)
    return keys
  }
}
