// A lane gives one of a task's reads or generated columns for the stretch of rows at hand, and only if asked.

import { countRows } from '../../base/row-ranges.js'
import type { DecodeContext } from '../../decode/context.js'
import { type FieldReader, type ReaderOptions, readerFor } from '../../decode/field-reader.js'
import type { Decoding } from '../../decode/page-supply.js'
import type { RowSelection } from '../../decode/selection.js'
import type { Tally } from '../../decode/tally.js'
import { columnsIn } from '../../expr/filter.js'
import type { Field } from '../../schema/field.js'
import { fieldAt } from '../../schema/lookup.js'
import type { StoredField } from '../../schema/stored-field.js'
import type { Part } from '../../vector/assemble.js'
import { narrowPositions, take } from '../../vector/take.js'
import type { Vector } from '../../vector/vector.js'
import { MAX_WEIGHT } from '../aggregate/partial.js'
import type { Task, TaskChunk } from '../task.js'
import type { PageFeeder } from './page-feeder.js'
import type { TaskInput } from './task-input.js'

export abstract class Lane {
  readonly field: Field
  /** An estimate of the work that a row takes. */
  readonly cost: number = 0
  #vector: Vector | undefined
  /** The entries of the vector that are still wanted. They are picked out only if the vector is used again. */
  #kept: Int32Array | undefined

  constructor(field: Field) {
    this.field = field
  }

  protected abstract produce(start: number, selection: RowSelection): Decoding<Vector> | Vector

  /** Begins to fetch what it takes to load from `row` on. */
  prepare(_row: number): void {}

  /** After the last row, any values that were counted instead of given. */
  tally(): Tally | undefined {
    return undefined
  }

  *load(start: number, selection: RowSelection): Decoding<void> {
    if (this.#vector) return
    const produced = this.produce(start, selection)
    this.#vector = 'kind' in produced ? produced : yield* produced
  }

  narrow(kept: Int32Array): void {
    if (this.#vector) this.#kept = narrowPositions(this.#kept, kept)
  }

  /** What was loaded, for the rows that are left. */
  part(): Part {
    if (this.#kept) this.#vector = take(this.#vector as Vector, this.#kept)
    this.#kept = undefined
    return { field: this.field, vector: this.#vector as Vector }
  }

  clear(): void {
    this.#vector = undefined
    this.#kept = undefined
  }
}

/** An entry takes about as long to weigh as this many rows take to add. */
const ROWS_PER_TALLIED_ENTRY = 128

function readerOptions(field: StoredField, task: Task): ReaderOptions {
  const { aggregation, filter } = task
  const isTested = columnsIn(filter).some(({ names }) => fieldAt([field], names))
  // Each value that is decoded must count, and none may be needed in its row.
  const isOnlyMeasured =
    aggregation?.groupBy.length === 0 && !isTested && (filter.length === 0 || task.lateMaterialization)
  return {
    isResident: isTested || aggregation !== undefined,
    mostTallied: isOnlyMeasured && task.rowCount <= MAX_WEIGHT ? countRows(task.rows) / ROWS_PER_TALLIED_ENTRY : 0,
  }
}

export class StoredLane extends Lane {
  override readonly cost: number
  readonly chunks: TaskChunk[] = []
  readonly #reader: FieldReader
  readonly #rowCount: number
  #unstarted: PageFeeder[] = []
  #nextRow = 0

  constructor(field: StoredField, task: Task, context: DecodeContext, input: TaskInput) {
    super(field)
    this.#reader = readerFor(
      field,
      context,
      column => {
        const chunk = task.chunks[column.index]
        const feeder = input.feederFor(column)
        this.chunks.push(chunk)
        this.#unstarted.push(feeder)
        return feeder
      },
      readerOptions(field, task),
    ) as FieldReader
    this.#rowCount = task.rowCount
    this.cost = this.chunks.reduce((sum, chunk) => sum + chunk.decodedBytes, 0) / task.rowCount
  }

  override prepare(row: number): void {
    for (const feeder of this.#unstarted) feeder.start(row)
    this.#unstarted = []
  }

  readDictionary(): Decoding<Vector | undefined> {
    return this.#reader.readDictionary()
  }

  override tally(): Tally | undefined {
    return this.#reader.tally?.()
  }

  protected *produce(start: number, selection: RowSelection): Decoding<Vector> {
    this.#reader.skip(start - this.#nextRow)
    this.#nextRow = start + selection.span
    const vector = yield* this.#reader.read(selection)
    if (this.#nextRow === this.#rowCount) yield* this.#reader.checkEnd()
    return vector
  }
}
