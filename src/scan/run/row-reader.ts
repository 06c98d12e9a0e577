// Late materialisation: each condition of the filter decodes its own columns, for the rows that the conditions before
// it passed, and the other columns are decoded last, for the rows that are left.

import { CorruptFileError, SchemaIncompatibleError } from '../../base/errors.js'
import type { DecodeContext } from '../../decode/context.js'
import type { Decoding } from '../../decode/page-supply.js'
import { type RowSelection, selectedCount } from '../../decode/selection.js'
import type { Tally } from '../../decode/tally.js'
import {
  type ColumnRef,
  type Condition,
  columnsTestedBy,
  type Exclusion,
  residual,
  type Test,
  testsIn,
} from '../../expr/filter.js'
import type { KeyTable } from '../../expr/key-table.js'
import type { Matcher } from '../../expr/matcher.js'
import { fieldAt } from '../../schema/lookup.js'
import { columnsOf, type StoredField } from '../../schema/stored-field.js'
import { assemble, descend } from '../../vector/assemble.js'
import { movedOut } from '../../vector/resident.js'
import { narrowPositions, positionsIn } from '../../vector/take.js'
import { nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import type { Task } from '../task.js'
import { type Lane, StoredLane } from './lane.js'

interface Stage {
  readonly condition: Condition | Exclusion
  readonly lanes: readonly Lane[]
  readonly cost: number
  tested: number
  dropped: number
}

/** The work that a stage spends on each row that it drops. One that has not run is taken to drop half. */
const priceOf = ({ cost, tested, dropped }: Stage): number => (cost * (tested + 2)) / (dropped + 1)

/** Not a closure: each new generator function gets a hidden class, which keeps all that it refers to from dying young. */
function* load(lanes: readonly Lane[], start: number, selection: RowSelection): Decoding<void> {
  for (const lane of lanes) lane.prepare(start + (selection.rows?.[0] ?? 0))
  for (const lane of lanes) yield* lane.load(start, selection)
}

/** A lane's dictionary is that of its first leaf. */
function holdsEveryValue({ field, chunks }: StoredLane, { names }: ColumnRef): boolean {
  const fields = [field as StoredField]
  return Boolean(chunks[0].probesDictionary) && fieldAt(fields, names)?.column?.index === columnsOf(fields)[0].index
}

export class RowReader {
  /** Those that the filter names must be here before any `read`. */
  readonly keyTables = new Map<number, KeyTable>()
  /** How many rows the last `read` spanned. */
  spanAtHand = 0
  readonly #task: Task
  readonly #context: DecodeContext
  readonly #lanes: readonly Lane[]
  /** Present if the task has a filter. */
  readonly #matcher: Matcher | undefined
  readonly #lanesByName = new Map<string, Lane[]>()
  readonly #outputLanes: readonly Lane[]
  #stages: Stage[] = []
  #toSkip: number
  #toTake: number

  constructor(task: Task, lanes: readonly Lane[], matcher: Matcher | undefined, context: DecodeContext) {
    this.#context = context
    this.#task = task
    this.#lanes = lanes
    this.#matcher = matcher
    for (const lane of lanes) this.#lanesByName.set(lane.field.name, [...this.#named(lane.field.name), lane])
    this.#outputLanes = task.output.flatMap(({ name }) => this.#named(name))
    this.#toSkip = task.skip ?? 0
    this.#toTake = task.take ?? Number.POSITIVE_INFINITY
  }

  /** Whether the task has all the rows that it was to take. */
  get isFull(): boolean {
    return this.#toTake === 0
  }

  /** Must come before any `read`. Tests the dictionaries that hold every value, and is false if no row can pass. */
  *open(): Decoding<boolean> {
    const failed = new Set<Test>()
    const probes = testsIn(this.#task.filter).flatMap(test => {
      const lane = this.#laneOf(test.column)
      return test.test !== 'null' && lane instanceof StoredLane && holdsEveryValue(lane, test.column)
        ? { test, lane }
        : []
    })
    for (const { lane } of probes) lane.prepare(0)
    let { filter } = this.#task
    for (const { test, lane } of probes) {
      if (!(yield* this.#mayPass(test, lane))) failed.add(test)
      const left = residual(filter, test => (failed.has(test) ? 'none' : 'some'))
      if (!left) return false
      filter = left
    }
    this.#stages = filter.map(({ condition }) => {
      const lanes = [...new Set(columnsTestedBy(condition).flatMap(column => this.#laneOf(column) ?? []))]
      return { condition, lanes, cost: lanes.reduce((sum, lane) => sum + lane.cost, 1), tested: 0, dropped: 0 }
    })
    return true
  }

  /** The rows that pass, among those selected from `start` on. */
  *read(start: number, selection: RowSelection): Decoding<VectorBatch> {
    const { span } = selection
    const narrow = (kept: Int32Array): void => {
      selection = { span, rows: narrowPositions(selection.rows, kept) }
      for (const lane of this.#lanes) lane.narrow(kept)
    }

    this.spanAtHand = span
    this.#context.batchBytes = 0
    for (const lane of this.#lanes) lane.clear()
    if (!this.#task.lateMaterialization) yield* load(this.#lanes, start, selection)
    for (const stage of this.#stages.sort((a, b) => priceOf(a) - priceOf(b))) {
      const count = selectedCount(selection)
      yield* load(stage.lanes, start, selection)
      const kept = this.#select(stage.condition, count)
      stage.tested += count
      stage.dropped += count - (kept?.length ?? count)
      if (kept?.length === 0) return { length: 0, vectors: [] }
      if (kept) narrow(kept)
    }

    const passed = selectedCount(selection)
    const skipped = Math.min(this.#toSkip, passed)
    const length = Math.min(this.#toTake, passed - skipped)
    this.#toSkip -= skipped
    this.#toTake -= length
    if (length === 0) return { length, vectors: [] }
    if (length < passed) narrow(positionsIn(skipped, skipped + length))

    yield* load(this.#outputLanes, start, selection)
    const partsOf = (name: string): ReturnType<Lane['part']>[] => this.#named(name).map(lane => lane.part())
    const { output, filter, aggregation } = this.#task
    const vectors = output.map(field => assemble(field, partsOf(field.name), length))
    return { length, vectors: filter.length > 0 && !aggregation ? vectors.map(movedOut) : vectors }
  }

  tallyOf(name: string): Tally | undefined {
    return this.#named(name)[0]?.tally()
  }

  #select(condition: Condition | Exclusion, count: number): Int32Array | undefined {
    const vectorOf = (column: ColumnRef): Vector => this.#vectorOf(column, count)
    if (condition.test !== 'notDeleted') return this.#matcher?.select(condition, vectorOf, count)
    const table = this.keyTables.get(condition.keyTable) as KeyTable
    return table.survivors(condition.columns.map(vectorOf), count, condition.rank)
  }

  #named(name: string): readonly Lane[] {
    return this.#lanesByName.get(name) ?? []
  }

  /** Undefined for a column that the file lacks. */
  #laneOf({ names }: ColumnRef): Lane | undefined {
    return this.#named(names[0]).find(lane => fieldAt([lane.field], names))
  }

  #vectorOf(column: ColumnRef, length: number): Vector {
    const lane = this.#laneOf(column)
    return lane ? descend(lane.part(), column.names.slice(1)) : nullVector(length)
  }

  *#mayPass(test: Test, lane: StoredLane): Decoding<boolean> {
    try {
      const entries = yield* lane.readDictionary()
      return (
        !entries || (entries.length > 0 && this.#matcher?.select(test, () => entries, entries.length)?.length !== 0)
      )
    } catch (error) {
      // An entry that no row uses may be unfit. If the damage matters, reading the rows will meet it again.
      if (error instanceof CorruptFileError || error instanceof SchemaIncompatibleError) return true
      throw error
    }
  }
}
