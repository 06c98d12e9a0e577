// Numbers the groups that rows fall in, in the order in which they come.

import type { Value } from '../../expr/expression.js'
import { KeySpace, type Keys } from '../../expr/key-space.js'
import { KEY_TYPES, type KeyKind, type KeyVector, keyKindOf } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import { strideOf } from '../../vector/layout.js'
import { positionsIn } from '../../vector/take.js'
import {
  type BytesVector,
  bitmapBytes,
  type DictionaryVector,
  type FixedVector,
  halvesOf,
  type Nulls,
  noNulls,
  type Vector,
} from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Workspace } from '../../wasm/workspace.js'
import { Interner } from './interner.js'
import { type AggregateWorkspace, type GroupRange, type Groups, ONE_GROUP, States } from './kernels.js'

/** An array by code that is larger than this misses the cache as often as the hash table does. */
const MOST_CODE_BITS = 21
/** Clearing this many of its entries takes less time than hashing one row. */
const CODES_PER_ROW = 8
/** Text of up to this many distinct values is handed on as a dictionary, if the groups repeat them. */
const MOST_DICTIONARY_ENTRIES = 65_536

/** The bits that the numbers below `limit` need. */
const bitsBelow = (limit: number): number => 32 - Math.clz32(limit - 1)

export function nullsWhereZero(numbers: Int32Array | Float64Array): Nulls {
  const { length } = numbers
  if (numbers.indexOf(0) < 0) return noNulls(length)
  const validity = new Uint8Array(bitmapBytes(length))
  let nullCount = 0
  for (let i = 0; i < length; i++) {
    if (numbers[i] === 0) nullCount++
    else validity[i >> 3] |= 1 << (i & 7)
  }
  return { length, nullCount, validity }
}

/** Keeps the latest dictionary in a workspace, since many batches share one. */
export class DictionaryKeys {
  readonly #space: KeySpace
  #dictionary: BytesVector | undefined
  #keys: Keys | undefined

  constructor(workspace: Workspace) {
    this.#space = new KeySpace(workspace)
  }

  holds(dictionary: BytesVector): boolean {
    return dictionary === this.#dictionary
  }

  of(dictionary: BytesVector): Keys {
    if (!this.holds(dictionary)) this.#keys = this.#space.keys(dictionary, KEY_TYPES.bytes)
    this.#dictionary = dictionary
    return this.#keys as Keys
  }
}

/** What the steps of one grouper share. */
interface Context {
  readonly workspace: AggregateWorkspace
  readonly space: KeySpace
  readonly codes: Region
  readonly scratch: readonly Region[]
  /** Codes of up to this many bits repay their array, over the rows so far. */
  codeBits: number
}

/** Gives ids to rows: by their codes where those are small, so that each distinct one is hashed once. */
abstract class Ids {
  readonly interner: Interner
  protected readonly context: Context
  readonly #ids: Region
  /** The id of each code, or 0. */
  readonly #known: States

  constructor(context: Context, kind: KeyKind) {
    this.context = context
    this.interner = new Interner(context.workspace, kind)
    this.#ids = context.workspace.region()
    this.#known = new States(context.workspace, 4)
  }

  protected byKeys(keys: Keys, validity: Address, count: number): Address {
    this.interner.intern(keys, validity, 0, count, this.#ids.reserve(4 * count))
    return this.#ids.address
  }

  /** `keysOf` gives the keys of the rows, or with `isByCode` those of the codes. It is called only if a code is new. */
  protected byCodes(
    codes: Address,
    codeLimit: number,
    validity: Address,
    count: number,
    keysOf: () => Keys,
    isByCode = false,
  ): Address {
    const { workspace, scratch } = this.context
    const { kernels } = workspace
    const known = this.#known.reserve(codeLimit)
    const [ids, rows] = [this.#ids.reserve(4 * count), scratch[0].reserve(4 * count)]
    const newCount = kernels.recallIds(known, codes, validity, count, ids, rows)
    if (newCount === 0) return ids
    const newCodes = scratch[1].reserve(4 * newCount)
    kernels.gather(codes, 4, rows, newCodes, newCount)
    this.interner.intern(keysOf(), 0, isByCode ? newCodes : rows, newCount, ids)
    kernels.rememberIds(known, newCodes, ids, newCount)
    kernels.recallIds(known, codes, validity, count, ids, rows)
    return ids
  }

  /** For when the codes come to stand for other keys. */
  protected forgetCodes(): void {
    this.#known.clear()
  }

  protected repeat(id: number, count: number): Address {
    const ids = this.#ids.reserve(4 * count)
    new Int32Array(this.context.workspace.bytes.buffer, ids, count).fill(id)
    return ids
  }
}

/** Gives an id to each value of one column. */
class ColumnIds extends Ids {
  readonly #type: DataType
  readonly #kind: KeyKind
  readonly #dictionaryKeys: DictionaryKeys
  #mayBeSmall: boolean
  #dictionary: BytesVector | undefined

  constructor(context: Context, type: DataType) {
    const kind = keyKindOf(type) as KeyKind
    super(context, kind)
    this.#type = type
    this.#kind = kind
    this.#dictionaryKeys = new DictionaryKeys(context.workspace)
    this.#mayBeSmall = kind === 'word'
  }

  /** With `areKeys`, the vector holds keys, as `keysOf` gives them, in place of values. */
  idsOf(vector: Vector, count: number, areKeys: boolean): Address {
    const { workspace, space, codes, codeBits } = this.context
    if (vector.nullCount === vector.length) return this.repeat(0, count)
    if (vector.kind === 'constant') {
      const first = this.idsOf(vector.value as Vector, 1, areKeys)
      return this.repeat(workspace.view.getInt32(first, true), count)
    }
    const validity = space.validity(vector)
    if (vector.kind === 'dictionary') {
      const { dictionary } = vector
      if (!this.#dictionaryKeys.holds(dictionary)) this.forgetCodes()
      const entries = this.#dictionaryKeys.of(dictionary)
      return this.byCodes(space.indices(vector), dictionary.length, validity, count, () => entries, true)
    }

    const flat = vector as FixedVector | BytesVector
    const keysOf = (): Keys => space.keys(flat, areKeys ? KEY_TYPES[this.#kind] : this.#type)
    if (this.#mayBeSmall && !areKeys) {
      const width = flat.values.BYTES_PER_ELEMENT
      const bits = workspace.kernels.integerCodes(space.values(flat), width, count, codes.reserve(4 * count))
      if (bits <= codeBits) return this.byCodes(codes.address, 2 ** bits, validity, count, keysOf)
      this.#mayBeSmall = bits <= MOST_CODE_BITS
    }
    return this.byKeys(keysOf(), validity, count)
  }

  /** The keys that have these ids, among `groupCount` groups in all. */
  keysOf(ids: Int32Array, groupCount: number): KeyVector | DictionaryVector {
    const { interner } = this
    const nulls = nullsWhereZero(ids)
    if (strideOf(this.#type) !== undefined || interner.limit > Math.min(MOST_DICTIONARY_ENTRIES, groupCount / 2))
      return { ...interner.keysOf(ids, this.context.scratch), ...nulls }
    this.#dictionary ??= interner.keysIn({ start: 0, end: interner.limit }) as BytesVector
    return { kind: 'dictionary', ...nulls, indices: ids, dictionary: this.#dictionary }
  }
}

/** Gives an id to each pair of ids. */
class PairIds extends Ids {
  #shift = 0

  constructor(context: Context) {
    super(context, 'word')
  }

  idsOf(first: Groups, second: Groups, count: number): Address {
    const { workspace, codes, codeBits, scratch } = this.context
    function keysOf(): Keys {
      const address = scratch[2].reserve(8 * count)
      workspace.kernels.pairKeys(first.address, second.address, count, address)
      return { count, address, byteLength: 8 * count, offsets: 0 }
    }
    const shift = bitsBelow(second.limit)
    if (bitsBelow(first.limit) + shift > codeBits) return this.byKeys(keysOf(), 0, count)
    if (shift !== this.#shift) this.forgetCodes()
    this.#shift = shift
    workspace.kernels.pairCodes(first.address, second.address, shift, count, codes.reserve(4 * count))
    return this.byCodes(codes.address, first.limit << shift, 0, count, keysOf)
  }

  /** The pairs that have these ids, as two lists. */
  pairsOf(ids: Int32Array): [Int32Array, Int32Array] {
    const halves = halvesOf(this.interner.keysOf(ids, this.context.scratch).values)
    const [first, second] = [new Int32Array(ids.length), new Int32Array(ids.length)]
    for (let i = 0; i < ids.length; i++) {
      first[i] = halves[2 * i]
      second[i] = halves[2 * i + 1]
    }
    return [first, second]
  }
}

/** A group's number is the id of its first column's value, paired in turn with that of each other column. */
export class Grouper {
  readonly #context: Context
  readonly #columns: readonly ColumnIds[]
  readonly #pairs: readonly PairIds[]
  #rowCount = 0

  constructor(workspace: AggregateWorkspace, space: KeySpace, columns: readonly Value[]) {
    const scratch = [workspace.region(), workspace.region(), workspace.region()]
    this.#context = { workspace, space, codes: workspace.region(), scratch, codeBits: 0 }
    this.#columns = columns.map(({ type }) => new ColumnIds(this.#context, type))
    this.#pairs = columns.slice(1).map(() => new PairIds(this.#context))
  }

  /** Group numbers are below this. Group 0 may have no rows. */
  get limit(): number {
    return (this.#pairs.at(-1) ?? this.#columns[0])?.interner.limit ?? 1
  }

  /** About what a group's keys take. */
  get meanKeyBytes(): number {
    return this.#columns.reduce((sum, { interner }) => sum + interner.byteLength / interner.limit, 0)
  }

  /** Of the first `count` rows. With `areKeys`, the vectors hold keys, as `keysIn` gives them, in place of values. */
  groupsOf(vectors: readonly Vector[], count: number, areKeys: boolean): Groups {
    this.#rowCount += count
    this.#context.codeBits = Math.min(Math.log2(CODES_PER_ROW * this.#rowCount), MOST_CODE_BITS)
    let groups = ONE_GROUP
    for (const [i, column] of this.#columns.entries()) {
      const own = { address: column.idsOf(vectors[i], count, areKeys), limit: column.interner.limit }
      const pairs = this.#pairs[i - 1]
      groups = i === 0 ? own : { address: pairs.idsOf(groups, own, count), limit: pairs.interner.limit }
    }
    return groups
  }

  /** For each column, the keys of some groups. No rows may come afterwards. */
  keysIn({ start, end }: GroupRange): Vector[] {
    const keys: Vector[] = []
    let ids = positionsIn(start, end)
    for (let i = this.#columns.length - 1; i >= 0; i--) {
      const [before, own] = i === 0 ? [ids, ids] : this.#pairs[i - 1].pairsOf(ids)
      keys[i] = this.#columns[i].keysOf(own, this.limit)
      ids = before
    }
    return keys
  }
}
