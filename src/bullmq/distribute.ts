// The submitter's side.

import type { Queue } from 'bullmq'
import { aFunction, checkMethods, integerFrom, invalidArgument, optionsOf, refuseSurplus } from '../base/arguments.js'
import { UnsupportedError } from '../base/errors.js'
import type { Aggregate, AggregateRequest } from '../scan/aggregate/functions.js'
import { checkAggregateOptions, type PlanOptions } from '../scan/options.js'
import type { Computed, Figures, Group, KnownAggregates, KnownPaths } from '../scan/row-types.js'
import { Scan } from '../scan/scan.js'
import { givesPartials } from '../scan/stored/describe.js'
import type { PartialAggregate } from '../scan/stored/format.js'
import { readingOf } from '../scan/table.js'
import type { Path } from '../schema/path.js'
import { mergeAll, mergePartials } from '../tasks/merge-partials.js'
import { Batch, RowIterator, RowView, rowChunks } from '../vector/batch.js'
import type { MarkOf } from '../vector/value-types.js'
import { VERSION } from '../write/version.generated.js'
import { pack, type SentBatches, unpack, type Work } from './job.js'
import { type DistributeProgress, Submission } from './submission.js'

/** How a scan is spread over the workers. */
export interface DistributeOptions {
  /** Roughly how many stored bytes each task reads. The default is 128 MiB, or 8 MiB where the tasks send rows back. */
  readonly targetBytes?: number
  /**
   * The most tasks that have been submitted and whose results you have not yet taken. The default is 10,000, or 16
   * where the tasks send rows back.
   */
  readonly maxPending?: number
  /**
   * Called as each task is done, and once when all have been planned. The scan's own `onStats` and `onProgress` hear
   * nothing of what the workers read.
   */
  readonly onProgress?: (progress: DistributeProgress) => void
}

const checkOptions = optionsOf<DistributeOptions>({
  targetBytes: integerFrom(1),
  maxPending: integerFrom(1),
  onProgress: aFunction,
})

/** Tasks that return rows are kept small and few, since the rows wait in Redis and then in the submitter's memory. */
const FOR_ROWS = { targetBytes: 8 << 20, maxPending: 16 }
const FOR_SUMMARIES = { targetBytes: undefined, maxPending: 10_000 }

/**
 * A scan that runs on a queue's workers, as {@link distribute} gives it. Each call plans the scan afresh.
 *
 * A task that fails is tried three times, unless the queue's `defaultJobOptions` say otherwise, and then its error is
 * thrown here. A corrupt file, an incompatible schema, a bad argument or an exceeded limit fails at once. After a
 * failure, a `break` or an abort, the waiting jobs are removed, and the running ones go on to their end.
 *
 * A task's result may take up to 256 MiB. Rows and the results of `map` travel in V8's format, so use one major version
 * of Node throughout.
 */
export class DistributedScan<Row = Record<string, unknown>, out Whole = Row> {
  readonly #scan: Scan<Row, Whole>
  readonly #queue: Queue
  readonly #options: DistributeOptions

  static {
    checkMethods(DistributedScan, { aggregate: 2 })
  }

  /** @internal */
  constructor(scan: Scan<Row, Whole>, queue: Queue, options: DistributeOptions) {
    this.#scan = scan
    this.#queue = queue
    this.#options = { ...options }
  }

  /** Computes aggregates on the workers and merges them. The result is that of the scan's own `aggregate`. */
  aggregate<const Aggregates extends Record<string, Aggregate>>(
    aggregates: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>,
    options?: { readonly groupBy?: undefined },
  ): Promise<Figures<Whole, Aggregates>>
  /** Computes aggregates for each group of rows on the workers, and merges them. */
  aggregate<const Aggregates extends Record<string, Aggregate>, const Columns extends readonly (Path | Computed)[]>(
    aggregates: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>,
    options: { readonly groupBy: KnownPaths<Whole, Columns, 'structs'> },
  ): Promise<Group<Whole, Columns, Aggregates>[]>
  async aggregate(
    aggregate: Record<string, Aggregate>,
    options: Pick<AggregateRequest, 'groupBy'> = {},
  ): Promise<unknown> {
    checkAggregateOptions('options', options)
    if (!aggregate) throw invalidArgument('the aggregates', 'an object such as { n: count() }', aggregate)
    return mergePartials(this.#partials({ aggregate, groupBy: options.groupBy }))
  }

  /**
   * Has the workers call their function of this name on each task's batches, and gives its results in the order of the
   * tasks. It cannot follow `orderBy`, `distinct` or `groups`.
   *
   * `input` and the results are copied as by `structuredClone`, except that a `Timestamp` keeps its class. Of a
   * `Buffer` or a typed array, only its own bytes are sent. A `Batch` or a `Column` is an `InvalidArgumentError`, so
   * return its values instead.
   */
  async map<Result = unknown>(name: string, input?: unknown): Promise<Result[]> {
    if (typeof name !== 'string')
      throw invalidArgument('the function', "the name of one of the workers' functions", name)
    if (givesPartials(this.#scan.description))
      throw new UnsupportedError(
        'map cannot follow orderBy, distinct or groups, whose rows are known only once all tasks are merged',
      )
    const results: Result[] = []
    for await (const [position, result] of this.#results({ kind: 'function', name, input: pack('the input', input) }))
      results[position] = unpack(result as string) as Result
    return results
  }

  /**
   * Gives the scan's rows in order, column by column. They all pass through Redis, so this suits a filter that keeps
   * few.
   *
   * The workers must have the submitter's release of Marquet, except for a top-N, distinct rows and groups, which are
   * merged from partials.
   */
  async *batches(): AsyncIterableIterator<Batch<Row & MarkOf<Whole>>> {
    if (givesPartials(this.#scan.description))
      return yield* (await mergeAll(this.#partials())).result.batches() as AsyncIterable<Batch<Row & MarkOf<Whole>>>
    await this.#scan.ready()
    const { table, fields } = this.#scan.output
    const view = new RowView(fields, await readingOf(table, fields))
    for await (const [, result] of this.#results({ kind: 'batches' })) {
      const { release, batches } = unpack(result as string) as SentBatches
      if (release !== VERSION)
        throw new UnsupportedError(`a worker has Marquet ${release}, and can send rows only to that, not to ${VERSION}`)
      for (const { origin, ...batch } of batches) yield new Batch(view, batch, origin)
    }
  }

  /** Gives the rows of {@link batches} as plain objects. */
  rows(): AsyncIterableIterator<Row> {
    return new RowIterator(rowChunks(this.batches(), this.#scan.signal))
  }

  /** Collects all the rows in an array. */
  async toArray(): Promise<Row[]> {
    const rows: Row[] = []
    for await (const row of this.rows()) rows.push(row)
    return rows
  }

  async *#partials(request?: AggregateRequest): AsyncGenerator<PartialAggregate, void, void> {
    for await (const [, partial] of this.#results({ kind: 'partial' }, request)) yield partial as PartialAggregate
  }

  #results(work: Work, request?: AggregateRequest): ReturnType<typeof Submission.run> {
    const isOrdered = work.kind === 'batches'
    const defaults = isOrdered ? FOR_ROWS : FOR_SUMMARIES
    const { targetBytes = defaults.targetBytes, maxPending = defaults.maxPending, onProgress } = this.#options
    const tasks = this.#scan.plan({ ...request, targetBytes } as PlanOptions)
    return Submission.run(this.#queue, tasks, { work, isOrdered, maxPending, onProgress, signal: this.#scan.signal })
  }
}

/**
 * Runs a scan as the jobs of a BullMQ queue, whose workers use {@link createProcessor}. The queue must carry no other
 * jobs, and is yours to close.
 *
 * While no worker runs or Redis is down, the submitter waits, so give the scan a `signal` with a timeout. If Redis is
 * down, the scan rejects up to 5 s after the signal, and you should call `queue.disconnect()`, since `queue.close()`
 * would wait.
 *
 * If the submitter dies, its jobs are still run. BullMQ removes them when another job ends a day or more later.
 */
export function distribute<Row, Whole>(
  scan: Scan<Row, Whole>,
  queue: Queue,
  options: DistributeOptions = {},
): DistributedScan<Row, Whole> {
  refuseSurplus('distribute', arguments, 3)
  if (!(scan instanceof Scan)) throw invalidArgument('the scan', 'what scan() gives', scan)
  if (typeof queue?.addBulk !== 'function') throw invalidArgument('the queue', "BullMQ's Queue", queue)
  checkOptions('options', options)
  return new DistributedScan(scan, queue, options)
}
