import { checkMethods, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { PartialRequest } from '../scan/aggregate/functions.js'
import type { ScanOptions } from '../scan/options.js'
import { Scan } from '../scan/scan.js'
import {
  isBlocking,
  type PartialAggregate,
  parseStages,
  type ScanTask,
  type Stage,
  type StoredPartial,
  type StoredTask,
  selectsComputed,
} from '../scan/stored/format.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { Batch } from '../vector/batch.js'
import { checkAccess, type TaskAccess } from './access.js'
import { checkTask } from './check.js'
import { candidatesOf, loadExpr, requestOf, scanOfStages } from './stages.js'
import { storeRows } from './stored-rows.js'
import { schemaOf, tableOf } from './task-table.js'

const NO_ACCESS: TaskAccess = {}

/** The rows of the task's file that pass its filter, and are in its part of the slices. */
function sourceOf(task: StoredTask, { where = [] }: Stage, access: TaskAccess, options: ScanOptions): Scan {
  const { offset, limit } = task
  const { pushdown = task.options.pushdown, batchSize = task.options.batchSize } = options ?? {}
  let scan = Scan.of<Record<string, unknown>>(tableOf(task, access), options && { ...options, pushdown, batchSize })
  for (const predicate of where) scan = scan.where(predicate)
  if (offset !== undefined) scan = scan.offset(offset)
  return limit === undefined ? scan : scan.limit(limit)
}

/**
 * A task that is ready to run on this machine, as {@link runTask} gives it. It gives either rows or a partial, as
 * {@link isAggregate} tells. Each call runs it afresh, and nothing has to be closed.
 *
 * A run that gives rows is also a source for `write` and for a table's `writeFiles`.
 */
export class TaskRun<Row = Record<string, unknown>, Result = unknown> {
  readonly #task: StoredTask
  readonly #source: Scan
  /** Those that it runs: up to the first that needs the rows of all tasks. */
  readonly #stages: readonly Stage[]

  static {
    checkMethods(TaskRun)
  }

  /** @internal */
  constructor(task: StoredTask, access: TaskAccess, options: ScanOptions) {
    const [first, ...later] = parseStages('task', task)
    const stages = [{ ...first, where: undefined }, ...later]
    this.#task = task
    this.#source = sourceOf(task, first, access, options)
    this.#stages = stages.slice(0, stages.findIndex(isBlocking) + 1 || undefined)
  }

  /**
   * Whether the task gives a {@link partial} rather than rows. That is so for an aggregate, `groups()`, a top-N and
   * `distinct()`.
   */
  get isAggregate(): boolean {
    return this.#stages.some(isBlocking)
  }

  /** The schema of the task's rows. */
  get schema(): FileSchema {
    return this.#plainScan()?.schema ?? schemaOf(this.#task.rowSchema ?? [])
  }

  /** Gives the task's rows in file order, column by column. */
  batches(): AsyncIterableIterator<Batch<Row>> {
    return this.#plainScan()?.batches() ?? this.#onceLoaded(scan => scan.batches())
  }

  /** Gives the task's rows in file order, as plain objects. */
  rows(): AsyncIterableIterator<Row> {
    return this.#plainScan()?.rows() ?? this.#onceLoaded(scan => scan.rows())
  }

  /** Collects all the task's rows in an array. */
  async toArray(): Promise<Row[]> {
    return (this.#plainScan() ?? (await this.#loadedScan())).toArray()
  }

  /** Computes the task's share of its plan's result, for {@link mergePartials}. */
  async partial(): Promise<PartialAggregate<Result>> {
    const { version, id, schema, partitionKeys, follows, isLast, options } = this.#task
    if (!this.isAggregate) throw new InvalidArgumentError(`task ${id} gives rows: it was planned without an aggregate`)
    const { select, orderBy, slices, distinct, aggregate, stages } = this.#task
    const query = { schema, partitionKeys, select, orderBy, slices, distinct, aggregate, stages }
    const partial: StoredPartial = {
      version,
      id,
      ...query,
      values: options.values,
      limits: version > 1 ? options.limits : undefined,
      follows,
      isLast,
      ...(await this.#contribution()),
    }
    return Object.fromEntries(Object.entries(partial).filter(([, member]) => member)) as unknown as StoredPartial &
      PartialAggregate<Result>
  }

  async #contribution(): Promise<Pick<StoredPartial, 'groups' | 'rows'>> {
    const { answered } = this.#task
    const { aggregate } = this.#stages[this.#stages.length - 1]
    if (answered) return { groups: answered }
    if (!aggregate) return { rows: await storeRows(await candidatesOf(this.#source, this.#stages)) }
    const request: PartialRequest = { ...requestOf(aggregate), isPartial: true }
    return { groups: await (await (await this.#loadedScan()).aggregated(request)).toStored() }
  }

  /** Undefined if it computes columns, whose code has to be loaded first. */
  #plainScan(): Scan<Row> | undefined {
    if (this.isAggregate) {
      const whole = this.#stages.some(({ aggregate }) => aggregate) ? 'an aggregate' : 'a top-N or of distinct rows'
      throw new InvalidArgumentError(`task ${this.#task.id} is part of ${whole}: it gives a partial(), and no rows`)
    }
    return this.#stages.some(selectsComputed) ? undefined : (scanOfStages(this.#source, this.#stages) as Scan<Row>)
  }

  async #loadedScan(): Promise<Scan<Row>> {
    await loadExpr(this.#stages)
    return scanOfStages(this.#source, this.#stages) as Scan<Row>
  }

  async *#onceLoaded<Item>(read: (scan: Scan<Row>) => AsyncIterable<Item>): AsyncGenerator<Item, void, void> {
    yield* read(await this.#loadedScan())
  }
}

/**
 * Prepares a task from `scan.plan()` to run on this machine. A task only reads, so it is safe to run it twice.
 * `options` are those of `scan`, and the task brings the `values`, `limits`, `verifyChecksums`, `pushdown` and
 * `batchSize` with which it was planned.
 *
 * A run fails with a `SourceError` if the file's size, footer, ETag or modification time has changed since then. A task
 * may name any path or URL and set its own limits, so take tasks only from a planner that you trust.
 */
export function runTask<Row = Record<string, unknown>, Result = unknown>(
  task: ScanTask<Row, Result>,
  access: TaskAccess = NO_ACCESS,
  options: ScanOptions = {},
): TaskRun<Row, Result> {
  refuseSurplus('runTask', arguments, 3)
  checkAccess('access', access)
  return new TaskRun(checkTask(task), access, options)
}
