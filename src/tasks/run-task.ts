import { checkMethods, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError, MarquetError, messageOf } from '../base/errors.js'
import type { Predicate } from '../expr/predicate.js'
import type { PartialRequest } from '../scan/aggregate/functions.js'
import { Scan, type ScanOptions } from '../scan/scan.js'
import type { PartialAggregate, ScanTask, StoredPartial, StoredTask } from '../scan/stored/format.js'
import { fromJsonSafe } from '../scan/stored/format.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { Batch } from '../vector/batch.js'
import { checkAccess, type TaskAccess } from './access.js'
import { checkTask } from './check.js'
import { requestOf } from './merge-partials.js'
import { tableOf } from './task-table.js'

const NO_ACCESS: TaskAccess = {}

function predicatesOf({ where = [] }: StoredTask): Predicate[] {
  try {
    return where.map(fromJsonSafe) as Predicate[]
  } catch (cause) {
    if (cause instanceof MarquetError) throw cause
    throw new InvalidArgumentError(`task.where holds a damaged literal: ${messageOf(cause)}`, { cause })
  }
}

function scanOf(task: StoredTask, access: TaskAccess, options: ScanOptions): Scan {
  const { select, offset, limit } = task
  const { pushdown = task.options.pushdown, batchSize = task.options.batchSize } = options ?? {}
  let scan = Scan.of<Record<string, unknown>>(tableOf(task, access), options && { ...options, pushdown, batchSize })
  if (select) scan = scan.select(...select)
  for (const predicate of predicatesOf(task)) scan = scan.where(predicate)
  if (offset !== undefined) scan = scan.offset(offset)
  return limit === undefined ? scan : scan.limit(limit)
}

/** One task, ready to run on this machine. Each call is a fresh run, and nothing has to be closed. */
export class TaskRun<Row = Record<string, unknown>, Result = unknown> {
  readonly #task: StoredTask
  readonly #scan: Scan<Row>

  static {
    checkMethods(TaskRun)
  }

  /** @internal */
  constructor(task: StoredTask, access: TaskAccess, options: ScanOptions) {
    this.#task = task
    this.#scan = scanOf(task, access, options) as Scan<Row>
  }

  /** Whether it gives a `partial()`, rather than rows. */
  get isAggregate(): boolean {
    return this.#task.aggregate !== undefined
  }

  /** The schema of the rows. */
  get schema(): FileSchema {
    return this.#rowScan().schema
  }

  /** The rows in file order, column by column. */
  batches(): AsyncIterableIterator<Batch<Row>> {
    return this.#rowScan().batches()
  }

  /** The rows in file order, as plain objects. */
  rows(): AsyncIterableIterator<Row> {
    return this.#rowScan().rows()
  }

  /** All the rows. */
  async toArray(): Promise<Row[]> {
    return this.#rowScan().toArray()
  }

  /** What the task contributes to its aggregate, for `mergePartials`. */
  async partial(): Promise<PartialAggregate<Result>> {
    const { version, id, schema, aggregate, answered, follows, isLast, options } = this.#task
    if (!aggregate) throw new InvalidArgumentError(`task ${id} gives rows: it was planned without an aggregate`)
    const request: PartialRequest = { ...requestOf(aggregate), isPartial: true }
    const groups = answered ?? (await (await this.#scan.aggregated(request)).toStored())
    const { values } = options
    const partial: StoredPartial = {
      version,
      id,
      schema,
      aggregate,
      ...(values && { values }),
      ...(follows && { follows }),
      ...(isLast && { isLast }),
      groups,
    }
    return partial as PartialAggregate<Result>
  }

  #rowScan(): Scan<Row> {
    if (!this.isAggregate) return this.#scan
    throw new InvalidArgumentError(`task ${this.#task.id} is part of an aggregate: it gives a partial(), and no rows`)
  }
}

/**
 * Takes a task from `scan.plan()`, on any machine. It only reads, so a task can be run twice. A run fails with a
 * `SourceError` if the file has changed since the task was planned.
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
