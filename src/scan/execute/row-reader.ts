// Reads a task's rows a batch at a time, with late materialisation: each condition of the filter decodes its own columns,
// for the rows that the conditions before it passed, and the outputs' columns are decoded last, for the rows that are left.

import { CorruptFileError, SchemaIncompatibleError } from '../../base/errors.js'
import { once } from '../../base/lazy.js'
import type { RowRanges } from '../../base/row-ranges.js'
import type { DecodeContext } from '../../decode/context.js'
import type { DictionaryCounts } from '../../decode/dictionary-counts.js'
import { type Decoding, type RowSelection, selectedCount } from '../../decode/page-supply.js'
import type { Evaluator } from '../../expr/evaluator.js'
import {
  type ColumnRef,
  type Conjunct,
  columnsReadBy,
  type Expression,
  isCondition,
  residual,
  type Test,
  testsIn,
} from '../../expr/expression.js'
import type { KeyTable } from '../../expr/key-table.js'
import { fieldAt } from '../../schema/lookup.js'
import { columnsOf, type StoredField } from '../../schema/stored-field.js'
import { assemble, descend, partsAt } from '../../vector/assemble.js'
import { Selection } from '../../vector/selection.js'
import { positionsIn } from '../../vector/take.js'
import { nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import type { Workspace } from '../../wasm/workspace.js'
import { evaluatorFor } from '../computing.js'
import { type Access, batchRowsOf, type LiveRows, meanRowBytes, type Task } from '../task.js'
import { type ColumnSource, GeneratedSource, readerOptionsOf, StoredSource, TaskInput } from './task-input.js'

/** A task that stops after a few matches tests at least this many rows at first, and twice as many each time after. */
const FIRST_SPAN = 1024
const NO_ROWS: VectorBatch = { length: 0, vectors: [] }

const loadKeyTable = once(() => import('../../expr/key-table.js'))

/** Runs of rows that are closer than this, as deletes leave them, are read together. */
const MAX_GAP = 2048
/** So are runs this short, as `take` leaves them, since a batch for each would cost more than its rows. */
const SHORT_RUN = 16

/** Walks ranges of rows a batch at a time. */
class RangeCursor {
  readonly #ranges: RowRanges
  readonly #live: LiveRows | undefined
  #run = 0
  /** The next row that is wanted, if there is one. */
  start: number | undefined

  /** A task that has `live` has a single range. */
  constructor({ rows, live }: Task) {
    this.#ranges = rows
    this.#live = live
    this.start = rows[0]
  }

  /** The wanted rows among at most `most` from `start` on, which moves past them. It lists them in `rows`, unless all are. */
  take(most: number, rows: Selection): RowSelection {
    const ranges = this.#ranges
    const start = this.start as number
    const limit = start + most
    const first = this.#run
    let last = first
    const isShort = (run: number): boolean => ranges[run + 1] - ranges[run] <= SHORT_RUN
    while (
      ranges[last + 2] < limit &&
      (ranges[last + 2] - ranges[last + 1] <= MAX_GAP || (isShort(last) && isShort(last + 2)))
    )
      last += 2
    const end = Math.min(ranges[last + 1], limit)
    this.#run = end < ranges[last + 1] ? last : last + 2
    this.start = end < ranges[last + 1] ? end : ranges[last + 2]
    if (this.#live) return { span: end - start, rows: rows.setBitsFrom(this.#live.bitmap, start, end - start) }
    if (last === first) return { span: end - start }

    const positions = rows.reset(end - start)
    let count = 0
    for (let run = first; run <= last; run += 2) {
      const to = Math.min(ranges[run + 1], end) - start
      for (let row = Math.max(ranges[run] - start, 0); row < to; row++) positions[count++] = row
    }
    rows.length = count
    return { span: end - start, rows }
  }
}

interface Stage {
  condition: Conjunct['condition']
  readonly sources: readonly ColumnSource[]
  readonly cost: number
  tested: number
  dropped: number
}

/**
 * The work that a stage spends on each row that it drops. One that has not run is taken to drop half. Calls can fail, so
 * they come last and in their order, and never see a row that is deleted or that the conditions before them guard against.
 */
const priceOf = ({ condition, cost, tested, dropped }: Stage): number =>
  condition.op === 'call' ? Number.MAX_VALUE : (cost * (tested + 2)) / (dropped + 1)

/** Not a closure: each new generator function gets a hidden class, which keeps all that it refers to from dying young. */
function* load(sources: Iterable<ColumnSource>, start: number, selection: RowSelection): Decoding<void> {
  for (const source of sources) source.prepare(start + (selection.rows?.positions[0] ?? 0))
  for (const source of sources) yield* source.load(start, selection)
}

/** A source's dictionary is that of its first leaf. */
function holdsEveryValue({ field, chunks }: StoredSource, { names }: ColumnRef): boolean {
  const fields = [field as StoredField]
  return Boolean(chunks[0].probesDictionary) && fieldAt(fields, names)?.column?.index === columnsOf(fields)[0].index
}

export class RowReader {
  /** How many rows the last batch was chosen from. */
  span = 0
  readonly #task: Task
  readonly #input: TaskInput
  readonly #context: DecodeContext
  readonly #evaluator: Evaluator
  readonly #sources: readonly ColumnSource[]
  readonly #sourcesByName = new Map<string, ColumnSource[]>()
  readonly #outputSources: ReadonlySet<ColumnSource>
  readonly #keyTables = new Map<number, KeyTable>()
  readonly #cursor: RangeCursor
  /** The rows of the batch at hand, and those among them that something other than the evaluator keeps. */
  readonly #rows: Selection
  readonly #kept: Selection
  readonly #meanRowBytes: number
  readonly #stages: Stage[] = []
  #toSkip: number
  #toTake: number
  #rowBytes = 0
  #mostSpan: number

  private constructor(
    task: Task,
    input: TaskInput,
    context: DecodeContext,
    evaluator: Evaluator,
    takesCounts: boolean,
  ) {
    this.#task = task
    this.#input = input
    this.#context = context
    this.#evaluator = evaluator
    const options = readerOptionsOf(task, takesCounts)
    this.#sources = [
      ...task.reads.map((field, i) => new StoredSource(field, task, context, input, options[i])),
      ...task.generated.map(column => new GeneratedSource(column)),
    ]
    for (const source of this.#sources) {
      const { name } = source.field
      if (!this.#sourcesByName.get(name)?.push(source)) this.#sourcesByName.set(name, [source])
    }
    this.#outputSources = new Set(this.#sourcesOf(task.outputs))
    this.#cursor = new RangeCursor(task)
    this.#rows = new Selection(context.workspace)
    this.#kept = new Selection(context.workspace)
    this.#meanRowBytes = meanRowBytes(task)
    this.#toSkip = task.skip ?? 0
    this.#toTake = task.take ?? Number.POSITIVE_INFINITY
    this.#mostSpan = Math.max(FIRST_SPAN, this.#toSkip + this.#toTake)
  }

  /**
   * Undefined if the task's dictionaries show that no row can pass. It decodes no data page. With `takesCounts`, values
   * from a small dictionary may be given as nulls, and by `dictionaryCounts` at the end.
   */
  static async open(
    task: Task,
    access: Access,
    workspace: Workspace,
    takesCounts = false,
  ): Promise<RowReader | undefined> {
    const input = new TaskInput(task, access)
    const evaluator = await evaluatorFor(task, workspace, task.reads)
    const reader = new RowReader(task, input, await input.contextIn(workspace), evaluator, takesCounts)
    return (await input.drive(reader.#planStages())) ? reader : undefined
  }

  /** Must come before `next`. */
  async loadKeyTables({ keyTable }: Access): Promise<void> {
    for (const { condition } of this.#task.filter) {
      if (condition.op !== 'notDeleted' || !keyTable) continue
      const [{ openKeyTable }, bytes] = await Promise.all([loadKeyTable(), keyTable(condition.keyTable)])
      this.#keyTables.set(condition.keyTable, openKeyTable(bytes))
    }
  }

  /** The outputs of the next rows that pass, which may be none. Undefined at the end. */
  async next(): Promise<VectorBatch | undefined> {
    const { start } = this.#cursor
    if (start === undefined || this.#toTake === 0) return undefined
    const fitting = batchRowsOf(Math.max(this.#meanRowBytes, this.#rowBytes), this.#task.batchSize)
    const selection = this.#cursor.take(Math.min(this.#mostSpan, fitting), this.#rows)
    this.#mostSpan *= 2
    this.span = selection.span
    if (selection.rows?.length === 0) return NO_ROWS
    this.#context.batchBytes = 0
    const batch = await this.#input.drive(this.#read(start, selection))
    this.#rowBytes = this.#context.batchBytes / selection.span
    return batch
  }

  /** After the last batch, the values of a column that were given as nulls. */
  dictionaryCounts({ names }: ColumnRef): DictionaryCounts | undefined {
    return this.#named(names[0])[0]?.dictionaryCounts()
  }

  /** Tests the dictionaries that hold every value, and makes a stage of each condition that is left. False if no row can pass. */
  *#planStages(): Decoding<boolean> {
    const failed = new Set<Test>()
    const probes: { test: Test; source: StoredSource }[] = []
    for (const test of testsIn(this.#task.filter)) {
      const source = this.#sourceOf(test.column)
      if (test.op !== 'null' && source instanceof StoredSource && holdsEveryValue(source, test.column))
        probes.push({ test, source })
    }
    for (const { source } of probes) source.prepare(0)
    let { filter } = this.#task
    for (const { test, source } of probes) {
      if (!(yield* this.#mayPass(test, source))) failed.add(test)
      const left = residual(filter, test => (failed.has(test) ? 'none' : 'some'))
      if (!left) return false
      filter = left
    }
    for (const { condition } of filter) this.#addStage(condition)
    return true
  }

  /** Conditions on the same columns share a stage, since testing a row again costs less than leaving it out. */
  #addStage(condition: Conjunct['condition']): void {
    const sources = this.#sourcesOf([condition])
    const twin = this.#stages.find(
      stage => stage.sources.length === sources.length && stage.sources.every(source => sources.includes(source)),
    )
    if (twin && isCondition(twin.condition) && isCondition(condition)) {
      const { operands } = twin.condition.op === 'and' ? twin.condition : { operands: [twin.condition] }
      twin.condition = { op: 'and', operands: [...operands, condition] }
    } else {
      const cost = sources.reduce((sum, { cost }) => sum + cost, 1)
      this.#stages.push({ condition, sources, cost, tested: 0, dropped: 0 })
    }
  }

  *#mayPass(test: Test, source: StoredSource): Decoding<boolean> {
    try {
      const entries = yield* source.readDictionary()
      return (
        !entries || (entries.length > 0 && this.#evaluator.select(test, () => entries, entries.length)?.length !== 0)
      )
    } catch (error) {
      // An entry that no row uses may be unfit. If the damage matters, reading the rows will meet it again.
      if (error instanceof CorruptFileError || error instanceof SchemaIncompatibleError) return true
      throw error
    }
  }

  *#read(start: number, selection: RowSelection): Decoding<VectorBatch> {
    const { span } = selection
    const stages = this.#stages.sort((a, b) => priceOf(a) - priceOf(b))
    /** Only the columns that the stages from `next` on or the outputs need are narrowed. */
    const narrow = (kept: Selection, next: number): void => {
      selection = { span, rows: this.#rows.setNarrowed(selection.rows, kept) }
      const isNeeded = (source: ColumnSource): boolean =>
        this.#outputSources.has(source) || stages.some(({ sources }, i) => i >= next && sources.includes(source))
      for (const source of this.#sources) if (source.isLoaded && isNeeded(source)) source.narrow(kept)
    }

    for (const source of this.#sources) source.clear()
    if (!this.#task.lateMaterialization) yield* load(this.#sources, start, selection)
    for (const [i, stage] of stages.entries()) {
      const count = selectedCount(selection)
      yield* load(stage.sources, start, selection)
      const kept = this.#select(stage.condition, count)
      stage.tested += count
      stage.dropped += count - (kept?.length ?? count)
      if (kept?.length === 0) return NO_ROWS
      if (kept) narrow(kept, i + 1)
    }

    const passed = selectedCount(selection)
    const skipped = Math.min(this.#toSkip, passed)
    const length = Math.min(this.#toTake, passed - skipped)
    this.#toSkip -= skipped
    this.#toTake -= length
    if (length === 0) return NO_ROWS
    if (length < passed) narrow(this.#kept.setPositions(positionsIn(skipped, skipped + length)), stages.length)

    yield* load(this.#outputSources, start, selection)
    const vectorOf = (column: ColumnRef): Vector => this.#vectorOf(column, length)
    return { length, vectors: this.#evaluator.evaluate(this.#task.outputs, vectorOf, length) }
  }

  #select(condition: Conjunct['condition'], count: number): Selection | undefined {
    const vectorOf = (column: ColumnRef): Vector => this.#vectorOf(column, count)
    if (condition.op !== 'notDeleted') return this.#evaluator.select(condition, vectorOf, count)
    const table = this.#keyTables.get(condition.keyTable) as KeyTable
    const vectors = condition.columns.map(vectorOf)
    this.#kept.length = table.listSurvivors(vectors, condition.rank, this.#kept.reset(count))
    return this.#kept.length < count ? this.#kept : undefined
  }

  #named(name: string): readonly ColumnSource[] {
    return this.#sourcesByName.get(name) ?? []
  }

  /** Undefined for a column that the file lacks. */
  #sourceOf({ names }: ColumnRef): ColumnSource | undefined {
    return this.#named(names[0]).find(source => fieldAt([source.field], names))
  }

  #sourcesOf(expressions: readonly Expression[]): ColumnSource[] {
    const sources = new Set<ColumnSource>()
    for (const expression of expressions) {
      for (const column of columnsReadBy(expression)) {
        const own = column.children ? this.#named(column.names[0]) : [this.#sourceOf(column)]
        for (const source of own) if (source) sources.add(source)
      }
    }
    return [...sources]
  }

  #vectorOf(column: ColumnRef, length: number): Vector {
    const { names, type, children } = column
    if (children) {
      const parts = this.#named(names[0]).map(source => source.part())
      return assemble({ type, children }, partsAt(parts, names.slice(1)), length)
    }
    const source = this.#sourceOf(column)
    return source ? descend(source.part(), names.slice(1)) : nullVector(length)
  }
}
