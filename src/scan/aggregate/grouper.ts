// Numbers the groups that rows fall in, in the order in which they come.

import { KeySpace, type Keys } from '../../expr/key-space.js'
import { KEY_TYPES, type KeyKind, type KeyVector, keyKindOf } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import { strideOf } from '../../vector/layout.js'
import {
  type BytesVector,
  bitmapBytes,
  type DictionaryVector,
  type FixedVector,
  halvesOf,
  type Nulls,
  noNulls,
  type Vector,
  type VectorBatch,
} from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Workspace } from '../../wasm/workspace.js'
import { Interner } from './interner.js'
import { type AggregateWorkspace, type Groups, ONE_GROUP, States } from './kernels.js'

/** An array by code that is larger than this misses the cache as often as the hash table does. */
const MOST_CODE_BITS = 21
/** Clearing this many of its entries takes less time than hashing one row. */
const CODES_PER_ROW = 8
/** Pairs of dictionary indices change their meaning with each chunk, so they serve as codes only if they are this few. */
const MOST_RAW_PAIR_BITS = 10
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

  of(dictionary: BytesVector): Keys {
    if (dictionary !== this.#dictionary) this.#keys = this.#space.keys(dictionary, KEY_TYPES.bytes)
    this.#dictionary = dictionary
    return this.#keys as Keys
  }
}

/** What the steps of one grouper share. */
interface Context {
  readonly workspace: AggregateWorkspace
  readonly scratch: readonly Region[]
  /** Codes of up to this many bits repay their array, over the rows so far. */
  codeBits: number
}

/** A small number for each row, which stands for its key. Ids are such codes too. */
interface Codes extends Groups {
  /** The same for as long as each code stands for the same key. */
  readonly meaning: unknown
}

/** One batch's keys in some columns. */
interface KeyedRows {
  /** Those that are at hand: the values or their dictionary indices, or else the ids. */
  readonly codes: Codes
  ids(): Codes
}

const withIds = (ids: Codes): KeyedRows => ({ codes: ids, ids: () => ids })

/** Gives ids to rows: by their codes where those are small, so that each distinct one is hashed once. */
abstract class Ids {
  readonly interner: Interner
  protected readonly context: Context
  protected readonly codes: Region
  readonly #ids: Region
  /** The id of each code, or 0. */
  readonly #known: States
  #meaning: readonly unknown[] = []

  constructor(context: Context, kind: KeyKind, lag?: number) {
    this.context = context
    this.interner = new Interner(context.workspace, kind, lag)
    this.codes = context.workspace.region()
    this.#ids = context.workspace.region()
    this.#known = new States(context.workspace, 4)
  }

  protected byKeys(keys: Keys, validity: Address, count: number): Codes {
    this.interner.intern(keys, validity, 0, count, this.#ids.reserve(4 * count))
    return this.#result
  }

  /** `keysOf` gives the keys of the rows, or with `isByCode` those of the codes. It is called only if a code is new. */
  protected byCodes(
    codes: Groups,
    meaning: readonly unknown[],
    validity: Address,
    count: number,
    keysOf: () => Keys,
    isByCode = false,
  ): Codes {
    const { workspace, scratch } = this.context
    const { kernels } = workspace
    if (meaning.some((part, i) => part !== this.#meaning[i])) this.#known.clear()
    this.#meaning = meaning
    const known = this.#known.reserve(codes.limit)
    const ids = this.#ids.reserve(4 * count)
    if (kernels.recallIds(known, codes.address, validity, count, ids)) return this.#result

    const keys = keysOf()
    const rows = scratch[0].reserve(4 * count)
    const newCount = kernels.listNewCodes(known, codes.address, validity, count, ids, rows)
    const newCodes = scratch[1].reserve(4 * newCount)
    kernels.gather(codes.address, 4, rows, newCodes, newCount)
    this.interner.intern(keys, 0, isByCode ? newCodes : rows, newCount, ids)
    kernels.rememberIds(known, newCodes, ids, newCount)
    kernels.recallIds(known, codes.address, validity, count, ids)
    return this.#result
  }

  protected repeat(id: number, count: number): Codes {
    const ids = this.#ids.reserve(4 * count)
    new Int32Array(this.context.workspace.bytes.buffer, ids, count).fill(id)
    return this.#result
  }

  get #result(): Codes {
    return { address: this.#ids.address, limit: this.interner.limit, meaning: this }
  }
}

/** Gives an id to each value of one column. */
class ColumnIds extends Ids {
  readonly #type: DataType
  readonly #kind: KeyKind
  readonly #space: KeySpace
  readonly #dictionaryKeys: DictionaryKeys
  #mayBeSmall: boolean
  #dictionary: BytesVector | undefined

  constructor(context: Context, type: DataType) {
    const kind = keyKindOf(type) as KeyKind
    super(context, kind)
    this.#type = type
    this.#kind = kind
    this.#space = new KeySpace(context.workspace)
    this.#dictionaryKeys = new DictionaryKeys(context.workspace)
    this.#mayBeSmall = kind === 'word'
  }

  /** With `areKeys`, the vector holds keys, as `keysOf` gives them, in place of values. */
  rowsOf(vector: Vector, count: number, areKeys: boolean): KeyedRows {
    if (vector.nullCount === vector.length) return withIds(this.repeat(0, count))
    if (vector.kind === 'constant') {
      const { address } = this.rowsOf(vector.value as Vector, 1, areKeys).ids()
      return withIds(this.repeat(this.context.workspace.view.getInt32(address, true), count))
    }
    const validity = this.#space.validity(vector)
    const isIndexed = vector.kind === 'dictionary'
    const keysOf = (): Keys =>
      isIndexed
        ? this.#dictionaryKeys.of(vector.dictionary)
        : this.#space.keys(vector as FixedVector | BytesVector, areKeys ? KEY_TYPES[this.#kind] : this.#type)
    const codes = isIndexed || !areKeys ? this.#codesOf(vector, count) : undefined
    if (!codes) return withIds(this.byKeys(keysOf(), validity, count))
    const ids = (): Codes => this.byCodes(codes, [codes.meaning], validity, count, keysOf, isIndexed)
    return validity === 0 ? { codes, ids } : withIds(ids())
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

  #codesOf(vector: Vector, count: number): Codes | undefined {
    if (vector.kind === 'dictionary')
      return { address: this.#space.indices(vector), limit: vector.dictionary.length, meaning: vector.dictionary }
    if (vector.kind !== 'fixed' || !this.#mayBeSmall) return undefined
    const { workspace, codeBits } = this.context
    const width = vector.values.BYTES_PER_ELEMENT
    const bits = workspace.kernels.integerCodes(this.#space.values(vector), width, count, this.codes.reserve(4 * count))
    this.#mayBeSmall = bits <= MOST_CODE_BITS
    return bits <= codeBits ? { address: this.codes.address, limit: 2 ** bits, meaning: this.#type } : undefined
  }
}

/** Gives an id to each pair of ids. */
class PairIds extends Ids {
  constructor(context: Context, lag: number) {
    super(context, 'word', lag)
  }

  rowsOf(first: KeyedRows, second: KeyedRows, count: number): KeyedRows {
    const { workspace, codeBits, scratch } = this.context
    const bitsOfPair = (): number => bitsBelow(first.codes.limit) + bitsBelow(second.codes.limit)
    if (bitsOfPair() > MOST_RAW_PAIR_BITS) [first, second] = [withIds(first.ids()), withIds(second.ids())]
    function keysOf(): Keys {
      const [left, right, address] = [first.ids(), second.ids(), scratch[2].reserve(8 * count)]
      workspace.kernels.pairKeys(left.address, right.address, count, address)
      return { count, address, byteLength: 8 * count, offsets: 0 }
    }
    if (bitsOfPair() > codeBits) return withIds(this.byKeys(keysOf(), 0, count))
    const [left, right] = [first.codes, second.codes]
    const shift = bitsBelow(right.limit)
    const codes = { address: this.codes.reserve(4 * count), limit: left.limit << shift }
    workspace.kernels.pairCodes(left.address, right.address, shift, count, codes.address)
    return withIds(this.byCodes(codes, [left.meaning, right.meaning, shift], 0, count, keysOf))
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

  constructor(workspace: AggregateWorkspace, columns: readonly { readonly type: DataType }[]) {
    const scratch = [workspace.region(), workspace.region(), workspace.region()]
    this.#context = { workspace, scratch, codeBits: 0 }
    this.#columns = columns.map(({ type }) => new ColumnIds(this.#context, type))
    this.#pairs = columns.slice(1).map((_, i, { length }) => new PairIds(this.#context, (length - 1 - i) / length))
  }

  /** Group numbers are below this. Group 0 may have no rows. */
  get limit(): number {
    return (this.#pairs.at(-1) ?? this.#columns[0])?.interner.limit ?? 1
  }

  /** About what a group's keys take. */
  get meanKeyBytes(): number {
    return this.#columns.reduce((sum, { interner }) => sum + interner.byteLength / interner.limit, 0)
  }

  /** Of the first `count` rows. With `areKeys`, the vectors hold keys, as `keysOf` gives them, in place of values. */
  groupsOf(vectors: readonly Vector[], count: number, areKeys: boolean): Groups {
    this.#rowCount += count
    this.#context.codeBits = Math.min(Math.log2(CODES_PER_ROW * this.#rowCount), MOST_CODE_BITS)
    let rows: KeyedRows | undefined
    for (const [i, column] of this.#columns.entries()) {
      const own = column.rowsOf(vectors[i], count, areKeys)
      rows = rows ? this.#pairs[i - 1].rowsOf(rows, own, count) : own
    }
    return rows?.ids() ?? ONE_GROUP
  }

  /**
   * How many groups `rowCount` rows will have, if new ones go on becoming rarer as they do from the first half of the
   * sample to the second. The grouper must be empty, and can afterwards be used only if it gets the sample's rows.
   */
  estimate({ length, vectors }: VectorBatch, rowCount: number): number {
    const half = Math.ceil(length / 2)
    const early = Math.max(this.groupsOf(vectors, half, false).limit - 1, 1)
    const { limit } = this.groupsOf(vectors, length, false)
    const ratio = Math.max(limit - 1 - early, 0) / early
    return early * (ratio < 1 ? (1 - ratio ** (rowCount / half)) / (1 - ratio) : rowCount / half)
  }

  /** For each column, the keys of some groups. No rows may come afterwards. */
  keysOf(groups: Int32Array): Vector[] {
    const keys: Vector[] = []
    let ids = groups
    for (let i = this.#columns.length - 1; i >= 0; i--) {
      const [before, own] = i === 0 ? [ids, ids] : this.#pairs[i - 1].pairsOf(ids)
      keys[i] = this.#columns[i].keysOf(own, this.limit)
      ids = before
    }
    return keys
  }
}
