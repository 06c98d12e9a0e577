// Compares the entries of two vectors by what they mean. The order is that of the engine's sort, and extends it to nested values.

import { Buffer } from 'node:buffer'
import { bytesOf } from '../../base/bytes.js'
import { packByteKeys } from '../../expr/keys.js'
import { isSameType } from '../../schema/field.js'
import { Zone } from '../../time/zone.js'
import { FieldView } from '../../vector/column.js'
import { flatten, positionsIn } from '../../vector/take.js'
import {
  type Converter,
  entriesOf,
  type FixedVector,
  isValid,
  nullVector,
  type StructVector,
  type Vector,
} from '../../vector/vector.js'
import { comparableNumbers } from './numbers.js'
import type { Match, Side } from './schemas.js'
import { variantSpeller } from './variants.js'

const NO_OFFSETS = new Int32Array(0)
const NO_BYTES = new Uint8Array(0)

const spellers = new WeakMap<FieldView, Converter>()

/** One side's vector of a match. Any two of one match can be compared, whichever sides they are from. */
export class Values {
  readonly match: Match
  readonly side: Side
  readonly view: FieldView
  readonly vector: Vector
  readonly form: Match['form']
  /** The fields of a null struct are null too. */
  readonly validity: Uint8Array | undefined
  /** As in `entriesOf` for bytes. For a list or a map, `offsets` divide its children. */
  readonly offsets: Int32Array = NO_OFFSETS
  readonly indices: Int32Array | undefined = undefined
  readonly bytes: Uint8Array = NO_BYTES
  readonly children: readonly Values[]
  /** How many of `numbers` an entry takes, once those have been made. */
  width = 0
  #numbers: Float64Array | undefined

  constructor(match: Match, side: Side, view: FieldView, given: Vector, parentValidity?: Uint8Array) {
    const [field, other] = [match.fields[side], match.fields[1 - side]]
    const isAlwaysNull = view.field.type.kind === 'null'
    const source = isAlwaysNull ? nullVector(given.length) : given
    const vector = source.kind === 'constant' ? flatten(source, field) : source
    const { validity, length } = vector
    this.match = match
    this.side = side
    this.view = isAlwaysNull ? new FieldView(field, view.options) : view
    this.vector = vector
    this.form = match.form
    this.validity =
      validity && parentValidity ? validity.map((bits, i) => bits & parentValidity[i]) : (validity ?? parentValidity)
    this.children = match.children.map(child => {
      const position = child.positions[side]
      const inherited = vector.kind === 'struct' ? this.validity : undefined
      return new Values(
        child,
        side,
        this.view.children[position],
        (vector as StructVector).children[position],
        inherited,
      )
    })
    if (vector.kind === 'list') this.offsets = vector.offsets
    if (match.form !== 'bytes') return
    // Beside text, a UUID is the text that it is printed as.
    const isPrinted = field.type.kind === 'uuid' && other.type.kind === 'string'
    const texts = isPrinted ? packByteKeys(this.view.convert(vector, 0, length) as (string | null)[]) : vector
    const { offsets, indices, values } = entriesOf(texts)
    this.offsets = texts.kind === 'fixed' ? positionsIn(0, length + 1).map(i => i * (values.length / length)) : offsets
    this.indices = indices
    this.bytes = values
  }

  /** They are made on first use, since columns that are stored alike seldom need them. */
  get numbers(): Float64Array {
    if (this.#numbers) return this.#numbers
    const [type, other] = [this.side, 1 - this.side].map(side => this.match.fields[side].type)
    const stored = this.vector as FixedVector
    // Two sides in one zone compare as they are stored.
    const { int96Zone } = this.view.options
    const zone = type.kind === 'int96' && other.kind !== 'int96' && int96Zone !== undefined && Zone.named(int96Zone)
    const vector = zone ? { ...stored, values: zone.int96Instants(stored.values as BigInt64Array) } : stored
    this.#numbers = comparableNumbers(vector, type, other)
    this.width = this.#numbers.length / this.vector.length
    return this.#numbers
  }

  /** As a scan would give it. */
  valueAt(index: number): unknown {
    return isValid(this.validity, index) ? this.view.convert(this.vector, index, index + 1)[0] : null
  }

  bytesAt(index: number): Uint8Array {
    const entry = this.indices ? this.indices[index] : index
    return this.bytes.subarray(this.offsets[entry], this.offsets[entry + 1])
  }

  /** Of a variant. */
  spellingAt(index: number): string {
    const spell = spellers.get(this.view) ?? variantSpeller(this.view.options)
    spellers.set(this.view, spell)
    return spell(this.vector, index, index + 1)[0] as string
  }

  /** The positions among its children of a list's elements, or of a map's entries in the order of their keys. */
  membersAt(index: number): Int32Array {
    const { children, offsets } = this
    const members = positionsIn(offsets[index], offsets[index + 1])
    return this.form === 'map' ? members.sort((i, j) => compareAll(children, i, children, j)) : members
  }
}

function compareNumbers(a: Values, i: number, b: Values, j: number): number {
  const left = a.numbers
  const right = b.numbers
  const { width } = a
  for (let k = 0; k < width; k++) {
    const x = left[i * width + k]
    const y = right[j * width + k]
    if (x === y) continue
    if (x < y) return -1
    // NaN is above every number, and equals itself.
    const order = x > y ? 1 : Number(Number.isNaN(x)) - Number(Number.isNaN(y))
    if (order !== 0) return order
  }
  return 0
}

/** Above this, making views to compare costs less than a loop. */
const SHORT_BYTES = 64

function compareBytes(a: Values, i: number, b: Values, j: number): number {
  const x = a.indices ? a.indices[i] : i
  const y = b.indices ? b.indices[j] : j
  const from = a.offsets[x]
  const to = b.offsets[y]
  const surplus = a.offsets[x + 1] - from - (b.offsets[y + 1] - to)
  const shared = a.offsets[x + 1] - from - Math.max(surplus, 0)
  if (shared > SHORT_BYTES) return Buffer.compare(a.bytesAt(i), b.bytesAt(j))
  for (let k = 0; k < shared; k++) if (a.bytes[from + k] !== b.bytes[to + k]) return a.bytes[from + k] - b.bytes[to + k]
  return surplus
}

function compareMembers(a: Values, i: number, b: Values, j: number): number {
  const from = a.offsets[i]
  const to = b.offsets[j]
  const count = a.offsets[i + 1] - from
  let order = count - (b.offsets[j + 1] - to)
  if (order !== 0) return order
  for (let k = 0; order === 0 && k < count; k++) order = compareAll(a.children, from + k, b.children, to + k)
  if (order === 0 || a.form === 'list') return order
  const [left, right] = [a.membersAt(i), b.membersAt(j)]
  order = 0
  for (let k = 0; order === 0 && k < count; k++) order = compareAll(a.children, left[k], b.children, right[k])
  return order
}

/** Negative, zero or positive. Nulls are equal, and come last. */
export function compare(a: Values, i: number, b: Values, j: number): number {
  const hasLeft = isValid(a.validity, i)
  const hasRight = isValid(b.validity, j)
  if (!hasLeft || !hasRight) return Number(hasRight) - Number(hasLeft)
  switch (a.form) {
    case 'numbers':
      return compareNumbers(a, i, b, j)
    case 'bytes':
      return compareBytes(a, i, b, j)
    case 'struct':
      return compareAll(a.children, i, b.children, j)
    case 'variant': {
      if (compareAll(a.children, i, b.children, j) === 0) return 0
      const [left, right] = [a.spellingAt(i), b.spellingAt(j)]
      return Number(left > right) - Number(left < right)
    }
    default:
      return compareMembers(a, i, b, j)
  }
}

/** By the first column in which they differ. */
export function compareAll(a: readonly Values[], i: number, b: readonly Values[], j: number): number {
  let order = 0
  for (let k = 0; order === 0 && k < a.length; k++) order = compare(a[k], i, b[k], j)
  return order
}

const haveSameBytes = (a: Uint8Array, from: number, b: Uint8Array, to: number, length: number): boolean =>
  Buffer.compare(a.subarray(from, from + length), b.subarray(to, to + length)) === 0

function haveSameLengths(a: Int32Array, i: number, b: Int32Array, j: number, count: number): boolean {
  const shift = b[j] - a[i]
  for (let k = 1; k <= count; k++) if (b[j + k] - a[i + k] !== shift) return false
  return true
}

/** Pairs of dictionary entries that were found equal, by the low bits of the first. */
const knownEqual = new Int32Array(2 * 512)

function haveSameEntries(a: Values, i: number, b: Values, j: number, count: number): boolean {
  knownEqual.fill(-1)
  for (let k = 0; k < count; k++) {
    if (!isValid(a.validity, i + k)) continue
    const x = a.indices ? a.indices[i + k] : i + k
    const y = b.indices ? b.indices[j + k] : j + k
    const slot = (2 * x) & (knownEqual.length - 1)
    if (knownEqual[slot] === x && knownEqual[slot + 1] === y) continue
    if (compareBytes(a, i + k, b, j + k) !== 0) return false
    knownEqual[slot] = x
    knownEqual[slot + 1] = y
  }
  return true
}

/** Whether two runs of entries are alike in memory. Those are equal. Others may be too, as `-0` and `0` are. */
function areIdentical(a: Values, i: number, b: Values, j: number, count: number): boolean {
  if (a.validity || b.validity)
    for (let k = 0; k < count; k++) if (isValid(a.validity, i + k) !== isValid(b.validity, j + k)) return false
  if (a.form === 'numbers') {
    const isStoredAlike = isSameType(a.match.fields[0].type, a.match.fields[1].type)
    const [left, right] = [a, b].map(side =>
      bytesOf(isStoredAlike ? (side.vector as FixedVector).values : side.numbers),
    )
    const size = left.length / a.vector.length
    return haveSameBytes(left, i * size, right, j * size, count * size)
  }
  if (a.offsets === NO_OFFSETS) return a.children.every((child, k) => areIdentical(child, i, b.children[k], j, count))
  if (a.indices || b.indices) return haveSameEntries(a, i, b, j, count)
  if (!haveSameLengths(a.offsets, i, b.offsets, j, count)) return false
  const [from, to, length] = [a.offsets[i], b.offsets[j], a.offsets[i + count] - a.offsets[i]]
  if (a.form === 'bytes') return haveSameBytes(a.bytes, from, b.bytes, to, length)
  return length === 0 || a.children.every((child, k) => areIdentical(child, from, b.children[k], to, length))
}

/** Fewer rows are compared one by one. */
const SHORT_RUN = 64

/** How many of `most` rows of some columns are equal before the first that is not. */
export function equalRows(a: readonly Values[], i: number, b: readonly Values[], j: number, most: number): number {
  let count = most
  for (let column = 0; column < a.length; column++) {
    if (count >= SHORT_RUN && areIdentical(a[column], i, b[column], j, count)) continue
    for (let k = 0; k < count; k++) if (compare(a[column], i + k, b[column], j + k) !== 0) count = k
  }
  return count
}
