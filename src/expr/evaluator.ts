// Evaluates expressions a vector at a time: the values of an output, or which rows pass a condition.

import { geometries } from '../on-demand.js'
import { fieldAt } from '../schema/lookup.js'
import type { StoredField } from '../schema/stored-field.js'
import { movedOut } from '../vector/resident.js'
import { Selection } from '../vector/selection.js'
import { type BytesVector, bitmapBytes, type FixedVector, noNulls, type Vector } from '../vector/vector.js'
import type { Region } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'
import { constantVector } from './constants.js'
import {
  type BoxTest,
  type Call,
  type ColumnRef,
  type Condition,
  type Filter,
  type Test,
  testsIn,
  type Value,
} from './expression.js'
import { type KeySet, longLists, sortedBounds, type Verdict } from './key-set.js'
import type { KeySpace, Keys } from './key-space.js'
import { bytesOfKey } from './keys.js'

type ValueTest = Exclude<Test, { op: 'null' | 'box' }>

/** Writes a bit for each key. */
export type KeyMatcher = (keys: Keys, target: Address) => void

export type VectorOf = (column: ColumnRef) => Vector

/** An index of bounds has this many cells for each, while that keeps it in the cache. */
const CELLS_PER_BOUND = 64
const CACHED_CELLS = 1 << 15
const INDEX_HEADER_BYTES = 20

function indexOf(workspace: Workspace, words: Address, count: number): Address {
  const cells = Math.max(Math.min(CELLS_PER_BOUND * count, CACHED_CELLS), count)
  const index = workspace.region().reserve(INDEX_HEADER_BYTES + 4 * cells)
  workspace.kernels.indexWords(words, count, cells, index)
  return index
}

function setMatcher(workspace: Workspace, set: KeySet): KeyMatcher {
  const { isList = false } = set
  const bounds = sortedBounds(set)
  const { kernels } = workspace
  const values = workspace.region().loadArray(bounds.values)
  if (bounds.kind === 'fixed') {
    const index = indexOf(workspace, values, bounds.length)
    return ({ address, count }, target) => kernels.matchWords(address, count, index, isList, target)
  }
  const ends = workspace.region().loadArray(bounds.offsets)
  const words = workspace.region().reserve(8 * bounds.length)
  const shared = kernels.abbreviateBounds(values, ends, bounds.length, words)
  const index = indexOf(workspace, words, bounds.length)
  return ({ address, offsets, count }, target) =>
    kernels.matchBytes(address, offsets, count, values, ends, shared, index, isList, target)
}

/** Loads what it takes to test any of the filter's conditions. */
export async function matchersFor(filter: Filter, workspace: Workspace): Promise<Map<Test, KeyMatcher>> {
  const matchers = new Map<Test, KeyMatcher>()
  for (const test of testsIn(filter)) {
    if (test.op === 'box') await geometries.load()
    if (test.op !== 'keys' || !longLists.has(test.keys.bounds)) continue
    const match = await (await import('./long-list.js')).listMatcher(test.keys.bounds)
    matchers.set(test, (keys, target) => workspace.bytes.set(match(keys, workspace), target))
  }
  return matchers
}

/** It knows no function. `Computer` adds those. */
export class Evaluator {
  readonly #space: KeySpace
  /** As the file that is being read stores them. */
  readonly #fields: readonly StoredField[]
  /** A bitmap for each level of a condition that is being tested. Bits past the last entry mean nothing. */
  readonly #bitmaps: Region[] = []
  readonly #passed: Selection
  readonly #keyMatchers: Map<Test, KeyMatcher>
  readonly #boxMatchers = new Map<BoxTest, (vector: Vector) => Uint8Array>()
  /** Each test's result on the dictionary that it last met, as a byte for each entry. */
  readonly #onDictionary = new Map<Test, { dictionary: BytesVector; flags: Address }>()

  constructor(space: KeySpace, fields: readonly StoredField[] = [], keyMatchers: Map<Test, KeyMatcher> = new Map()) {
    this.#keyMatchers = keyMatchers
    this.#fields = fields
    this.#space = space
    this.#passed = new Selection(space.workspace)
  }

  /** The vectors last until the next call. */
  evaluate(values: readonly Value[], vectorOf: VectorOf, length: number): Vector[] {
    return values.map(value =>
      value.op === 'constant' ? constantVector(value.key, value, noNulls(length)) : vectorOf(value as ColumnRef),
    )
  }

  /** A bit for each entry, set where it passes, until the next call. */
  test(condition: Condition | Call, vectorOf: VectorOf, length: number): Address {
    return this.#test(condition as Condition, vectorOf, length, 0)
  }

  /** Those of `length` entries that pass, until the next call. Undefined if all do. */
  select(condition: Condition | Call, vectorOf: VectorOf, length: number): Selection | undefined {
    const passed = this.#passed.setBits(this.test(condition, vectorOf, length), length)
    return passed.length === length ? undefined : passed
  }

  /** Unlike statistics, this settles any test. */
  judgeConstant(test: Test, key: string | null): Verdict {
    return this.select(test, column => constantVector(key, column, noNulls(1)), 1) ? 'none' : 'all'
  }

  #bitmapAt(depth: number, length: number): Address {
    this.#bitmaps[depth] ??= this.#space.workspace.region()
    return this.#bitmaps[depth].reserve(bitmapBytes(length))
  }

  #test(condition: Condition, vectorOf: VectorOf, length: number, depth: number): Address {
    const { kernels } = this.#space.workspace
    if ('operands' in condition) {
      const [first, ...rest] = condition.operands
      const bits = this.#test(first, vectorOf, length, depth)
      for (const operand of rest)
        kernels.combineBits(bits, this.#test(operand, vectorOf, length, depth + 1), length, condition.op === 'or')
      return bits
    }
    const vector = vectorOf(condition.column)
    const bits = this.#bitmapAt(depth, length)
    if (condition.op === 'null' || vector.nullCount === length) this.#fill(bits, length, true)
    else {
      if (condition.op === 'box') this.#testGeometries(condition, vector, bits)
      else this.#testValues(condition, vector, bits, depth)
      if (condition.op === 'keys' ? condition.keys.startsInside : condition.negated) kernels.invertBits(bits, length)
    }
    if (vector.validity) kernels.combineBits(bits, this.#space.validity(vector), length, false)
    if (condition.op === 'null' && !condition.negated) kernels.invertBits(bits, length)
    return bits
  }

  #fill(bits: Address, length: number, isSet: boolean): void {
    this.#space.workspace.slice(bits, bitmapBytes(length)).fill(isSet ? 0xff : 0)
  }

  #testGeometries(test: BoxTest, vector: Vector, target: Address): void {
    const isOriented = fieldAt(this.#fields, test.column.names)?.isOriented ?? false
    const match = this.#boxMatchers.get(test) ?? geometries.loaded.boxMatcher(test, isOriented)
    this.#boxMatchers.set(test, match)
    this.#space.workspace.bytes.set(match(movedOut(vector)), target)
  }

  #testValues(test: ValueTest, vector: Vector, target: Address, depth: number): void {
    const { workspace } = this.#space
    if (vector.kind === 'dictionary') {
      const flags = this.#testDictionary(test, vector.dictionary, depth + 1)
      workspace.kernels.gatherFlags(flags, this.#space.indices(vector), target, vector.length)
    } else if (vector.kind === 'constant') {
      this.#match(test, vector.value as FixedVector | BytesVector, target)
      this.#fill(target, vector.length, (workspace.bytes[target] & 1) === 1)
    } else this.#match(test, vector as FixedVector | BytesVector, target)
  }

  #testDictionary(test: ValueTest, dictionary: BytesVector, depth: number): Address {
    const known = this.#onDictionary.get(test)
    if (known?.dictionary === dictionary) return known.flags
    const { workspace } = this.#space
    const flags = workspace.region().reserve(dictionary.length)
    const bits = this.#bitmapAt(depth, dictionary.length)
    this.#match(test, dictionary, bits)
    workspace.kernels.unpackBooleans(bits, 0, flags, dictionary.length)
    this.#onDictionary.set(test, { dictionary, flags })
    return flags
  }

  #match(test: ValueTest, vector: FixedVector | BytesVector, target: Address): void {
    const matcher = this.#keyMatchers.get(test) ?? this.#compile(test)
    this.#keyMatchers.set(test, matcher)
    matcher(this.#space.keys(vector, test.column.type), target)
  }

  #compile(test: ValueTest): KeyMatcher {
    const { workspace } = this.#space
    const { kernels } = workspace
    if (test.op === 'like') {
      const pattern = workspace.region().loadArray(bytesOfKey(test.pattern))
      return ({ address, offsets, count }, target) =>
        kernels.matchLike(address, offsets, count, pattern, test.pattern.length, target)
    }
    return setMatcher(workspace, test.keys)
  }
}
