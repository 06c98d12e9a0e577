// Evaluates calls a vector at a time. Results lie in the workspace, in memory that is used again as soon as it is free.

import { InvalidArgumentError } from '../base/errors.js'
import { constantVector } from '../expr/constants.js'
import { Evaluator, type KeyMatcher, type VectorOf } from '../expr/evaluator.js'
import type { Call, Condition, Test, Value } from '../expr/expression.js'
import { KeySpace } from '../expr/key-space.js'
import type { StoredField } from '../schema/stored-field.js'
import { movedOut, Resident, ResidentBytes, ResidentIndices } from '../vector/resident.js'
import { flatten } from '../vector/take.js'
import {
  type BytesVector,
  bitmapBytes,
  type ConstantVector,
  type DictionaryVector,
  type FixedVector,
  type Nulls,
  noNulls,
  nullVector,
  type Vector,
} from '../vector/vector.js'
import type { Region } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import { instantiate } from '../wasm/module.js'
import type { Workspace } from '../wasm/workspace.js'
import { nullsOfAny } from './bitmaps.js'
import { Frame, type Machine, widthOf } from './frame.js'
import { functionOf } from './functions.js'
import { type ComputeWorkspace, hasKernels, importsFor, loadKernels } from './kernels.js'

/** Loads what the functions in some values need, and checks what only that can check. */
export async function prepare(values: readonly Value[]): Promise<void> {
  const all = [...values]
  for (const value of all) {
    if (value.op !== 'call') continue
    for (const arg of value.args) all.push(arg)
    const loading = functionOf(value).load?.(value)
    if (loading) await loading
  }
}

/** What a call has made of the dictionary that it last met. */
interface OnDictionary {
  readonly dictionary: BytesVector
  rows: number
  /** Null if an entry failed, which no row need use. */
  results?: FixedVector | BytesVector | null
}

export class Computer extends Evaluator implements Machine {
  readonly workspace: ComputeWorkspace
  readonly keySpaces: Machine['keySpaces']
  readonly #taken: Region[] = []
  readonly #free: Region[] = []
  readonly #onDictionary = new Map<Call, OnDictionary>()

  constructor(workspace: ComputeWorkspace, fields?: readonly StoredField[], matchers?: Map<Test, KeyMatcher>) {
    super(new KeySpace(workspace), fields, matchers)
    this.workspace = workspace
    this.keySpaces = [new KeySpace(workspace), new KeySpace(workspace)]
  }

  static async open(
    calls: readonly Call[],
    workspace: Workspace,
    fields: readonly StoredField[],
    matchers: Map<Test, KeyMatcher>,
  ): Promise<Computer> {
    if (!hasKernels(workspace))
      Object.assign(workspace.kernels, await instantiate(await loadKernels(), 'an expression', importsFor(workspace)))
    await prepare(calls)
    return new Computer(workspace as ComputeWorkspace, fields, matchers)
  }

  override evaluate(values: readonly Value[], columns: VectorOf, length: number): Vector[] {
    this.#release(0)
    return values.map(value => this.vectorOf(value, columns, noNulls(length)))
  }

  override test(condition: Condition | Call, columns: VectorOf, length: number): Address {
    if (condition.op !== 'call') return super.test(condition, columns, length)
    const [vector] = this.evaluate([condition], columns, length)
    const frame = new Frame(this, columns, noNulls(length))
    const bits = this.take(bitmapBytes(length))
    frame.kernels.packFlags(vector.nullCount === length ? frame.zeros(1) : frame.values(vector), bits, length)
    return bits
  }

  testValues(condition: Condition, vector: Vector): Address {
    return super.test(condition, () => vector, vector.length)
  }

  take(bytes: number): Address {
    const region = this.#free.pop() ?? this.workspace.region()
    this.#taken.push(region)
    return region.reserve(bytes)
  }

  briefly<Result>(work: () => Result): Result {
    const mark = this.#taken.length
    const result = work()
    this.#release(mark)
    return result
  }

  vectorOf(value: Value, columns: VectorOf, wanted: Nulls): Vector {
    if (value.op === 'column') return columns(value)
    if (value.op === 'constant') return constantVector(value.key, value, noNulls(wanted.length))
    if (wanted.nullCount === wanted.length) return nullVector(wanted.length)
    const mark = this.#taken.length
    const result = functionOf(value).takesNulls
      ? this.#run(value, new Frame(this, columns, wanted), [])
      : this.#onValues(value, columns, wanted)
    this.#release(mark, result)
    return result
  }

  #run(call: Call, frame: Frame, vectors: readonly Vector[]): Vector {
    return functionOf(call).evaluate?.(frame, call, vectors) as Vector
  }

  /** For a function that is null wherever an argument is. It runs once for each distinct row that it can tell of. */
  #onValues(call: Call, columns: VectorOf, wanted: Nulls): Vector {
    const { length } = wanted
    const vectors = call.args.map(arg => this.vectorOf(arg, columns, wanted))
    const frame = new Frame(this, columns, nullsOfAny([wanted, ...vectors]))
    if (frame.nulls.nullCount === length) return nullVector(length)
    const [varying, another] = vectors.filter(({ kind }) => kind !== 'constant')
    if (!varying) {
      const value = this.#onEntries(call, frame, vectors, 1)
      return value.nullCount > 0 ? nullVector(length) : { kind: 'constant', ...noNulls(length), value }
    }
    const isIndexed = varying.kind === 'dictionary' && !another
    return (isIndexed && this.#byDictionary(call, frame, vectors, varying)) || this.#run(call, frame, vectors)
  }

  /** The arguments are constants, and at most one dictionary of `length` entries. */
  #onEntries(call: Call, frame: Frame, vectors: readonly Vector[], length: number): FixedVector | BytesVector {
    const entries = vectors.map(vector =>
      vector.kind === 'dictionary' ? vector.dictionary : { ...(vector as ConstantVector), ...noNulls(length) },
    )
    return flatten(movedOut(this.#run(call, frame.withNulls(noNulls(length)), entries)), call) as
      | FixedVector
      | BytesVector
  }

  /** Undefined until there have been about as many rows as the dictionary has entries. */
  #byDictionary(call: Call, frame: Frame, vectors: readonly Vector[], vector: DictionaryVector): Vector | undefined {
    const { dictionary } = vector
    let known = this.#onDictionary.get(call)
    if (known?.dictionary !== dictionary) known = { dictionary, rows: 0 }
    this.#onDictionary.set(call, known)
    known.rows += frame.length
    if (known.results === undefined && known.rows >= dictionary.length) {
      try {
        known.results = this.#onEntries(call, frame, vectors, dictionary.length)
      } catch (error) {
        if (!(error instanceof InvalidArgumentError)) throw error
        known.results = null
      }
    }
    const { results } = known
    if (!results) return undefined
    const indices = frame.indices(vector)
    if (results.kind === 'bytes') return new ResidentIndices(frame.nulls, this.workspace, indices, results)
    const target = frame.room(widthOf(call.type))
    frame.kernels.gather(frame.load(results.values), widthOf(call.type), indices, target, frame.length)
    return frame.fixed(target, call.type)
  }

  /** Frees what has been taken since a mark, but for where a result lies. */
  #release(mark: number, result?: Vector): void {
    const kept = [
      result instanceof Resident && result.address,
      result instanceof ResidentBytes && result.offsetsAddress,
    ]
    for (const region of this.#taken.splice(mark))
      (kept.includes(region.address) ? this.#taken : this.#free).push(region)
  }
}
