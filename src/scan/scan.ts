import {
  aBoolean,
  aFunction,
  anAbortSignal,
  checkInteger,
  checkMethods,
  integerFrom,
  invalidArgument,
  isObject,
  type OptionCheck,
  optionsOf,
} from '../base/arguments.js'
import { BufferPool } from '../base/buffer-pool.js'
import { byteStream } from '../base/byte-stream.js'
import { InvalidArgumentError } from '../base/errors.js'
import { once } from '../base/lazy.js'
import type { Expr } from '../compute/expr.js'
import { lower } from '../expr/lower.js'
import { parseFilter } from '../expr/parse.js'
import type { ColumnsOf, Predicate } from '../expr/predicate.js'
import type { FileSchema } from '../schema/file-schema.js'
import { checkPath, type Path } from '../schema/path.js'
import type { Batch } from '../vector/batch.js'
import { RowIterator, releasedInTurn, rowChunks } from '../vector/batch.js'
import type { MarkOf } from '../vector/value-types.js'
import type { Aggregate, AggregateRequest } from './aggregate/functions.js'
import type { AggregateResult } from './aggregate/result.js'
import type { Explanation } from './explain/explanation.js'
import { type OrderKey, orderKeyOf } from './order-keys.js'
import { checkPushdown, type PushdownOptions, resolvePushdown } from './pushdown.js'
import { type Selected, type Slice, type Steps, selectedBy } from './query.js'
import type {
  Computed,
  Figures,
  Group,
  GroupRow,
  IfKnown,
  KnownAggregates,
  KnownOrder,
  KnownPaths,
  Projected,
  WithAliases,
} from './row-types.js'
import type { Execution, ScanDescription } from './run.js'
import { type ScanStats, StatsKeeper } from './stats.js'
import type { ScanTask } from './stored/format.js'
import { derivedTable, type ListedFile, type Table } from './table.js'

/** How a scan runs. None of these changes its rows. */
export interface ScanOptions {
  /** The most threads to decode on, the calling one included: by default, one for each core, up to 8. A small scan uses no other. */
  readonly threads?: number
  /** The most rows in a batch. Batches of wide or filtered rows, and the last of a row group, have fewer. */
  readonly batchSize?: number
  /** `false` takes no shortcut, and an object switches off some: for files whose writer you distrust. */
  readonly pushdown?: boolean | PushdownOptions
  /** Stops decoding as well as I/O. The run rejects with the signal's reason. */
  readonly signal?: AbortSignal
  /** Called with the figures so far after each batch of rows, whether or not any passed the filter. */
  readonly onProgress?: (stats: ScanStats) => void
  /** Called once as each run ends, however it ends. */
  readonly onStats?: (stats: ScanStats) => void
}

/** How batches are handed over. */
export interface BatchOptions {
  /** Lets a batch's memory be used again once the next is asked for, which is faster. To keep rows, copy them with `slice`. */
  readonly reuse?: boolean
}

/** How a scan is divided into tasks. */
export interface PlanOptions {
  /**
   * Roughly how many stored bytes each task reads. The default is 128 MiB. A task never splits a row group, and never
   * reads more than one file.
   */
  readonly targetBytes?: number
}

export const SCAN_CHECKS: Record<keyof ScanOptions, OptionCheck> = {
  threads: integerFrom(1),
  batchSize: integerFrom(1),
  pushdown: checkPushdown,
  signal: anAbortSignal,
  onProgress: aFunction,
  onStats: aFunction,
}
const checkScanOptions = optionsOf<ScanOptions>(SCAN_CHECKS)

const checkBatchOptions = optionsOf<BatchOptions>({ reuse: aBoolean })

const aListOfColumns: OptionCheck = (name, value) => {
  if (!Array.isArray(value)) throw invalidArgument(name, 'an array of columns', value)
}
export const checkAggregateOptions = optionsOf<{ groupBy: unknown }>({ groupBy: aListOfColumns })
const REQUEST_CHECKS = { aggregate: () => {}, groupBy: aListOfColumns }
const checkExplainOptions = optionsOf<AggregateRequest>(REQUEST_CHECKS)
const checkPlanOptions = optionsOf<AggregateRequest & PlanOptions>({ ...REQUEST_CHECKS, targetBytes: integerFrom(1) })

/** Loaded on first use, so that a look at a schema or a footer starts sooner. */
const loadEngine = once(() => import('./run.js'))

const loadStages = once(() => import('./stages/run.js'))

const DEFAULT_BATCH_SIZE = 65_536
/** A larger batch outlives two collections while its objects are made, and then only a full one frees it. */
const BATCH_SIZE_FOR_ROWS = 8192

/**
 * A description of what to read. It is immutable: each step returns a new scan, and each run starts afresh.
 * `Row` is what it gives, and `Whole` a row with every column.
 */
export class Scan<Row = Record<string, unknown>, out Whole = Row> {
  readonly #table: Table
  readonly #options: ScanOptions
  readonly #steps: Steps

  static {
    checkMethods(Scan, {
      select: Number.POSITIVE_INFINITY,
      orderBy: Number.POSITIVE_INFINITY,
      groups: 2,
      batches: 1,
      lentBatches: 2,
      aggregate: 2,
      explain: 1,
      plan: 1,
    })
  }

  private constructor(table: Table, options: ScanOptions, steps: Steps) {
    this.#table = table
    this.#options = options
    this.#steps = steps
  }

  /** @internal */
  static of<Row, Whole = Row>(table: Table, options: ScanOptions): Scan<Row, Whole> {
    checkScanOptions('options', options)
    const { pushdown, batchSize = DEFAULT_BATCH_SIZE } = options
    return new Scan(
      table,
      { ...options },
      { predicates: [], slices: [], pushdown: resolvePushdown(pushdown), batchSize },
    )
  }

  /** The pruned schema of the rows. Throws if a selected column is unknown. */
  get schema(): FileSchema {
    return this.#table.schemaOf(this.output.fields)
  }

  /** @internal */
  get output(): Selected & { table: Table } {
    return { table: this.#table, ...selectedBy(this.#table, this.#steps) }
  }

  /** @internal Settles once `schema` and `output` are sure to be those of a run. */
  async ready(): Promise<void> {
    await this.#table.ready?.()
  }

  /** @internal The scan whose result this one reads, unless it reads files. */
  get input(): Scan | undefined {
    const { input } = this.#table
    return input && new Scan(input.table, this.#options, input.steps)
  }

  /** @internal At least these columns of at least the same rows, in any order, for a writer that must see them first. It reports nothing. */
  preview(paths: readonly Path[], cancelled?: AbortSignal): AsyncIterable<Batch<unknown>> {
    const { threads, signal } = this.#options
    const { aliases, columns, order, slices } = this.#steps
    // Groups come in another order on each run, so a slice of them cannot be had twice.
    const kept = this.#table.input ? [] : slices
    const steps = { ...this.#steps, columns: aliases ? columns : paths, slices: kept, order: kept[0] && order }
    return new Scan(this.#table, { threads, signal }, steps).#batches(DEFAULT_BATCH_SIZE, cancelled)
  }

  /** @internal */
  get signal(): AbortSignal | undefined {
    return this.#options.signal
  }

  /** @internal */
  get description(): ScanDescription {
    return { table: this.#table, steps: this.#steps, options: this.#options }
  }

  /** @internal The same steps. Options that are not given stay as they are. */
  withOptions(given: ScanOptions): Scan<Row, Whole> {
    const options = {
      ...this.#options,
      ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
    }
    const { pushdown, batchSize } = Scan.of(this.#table, options).#steps
    return new Scan(this.#table, options, { ...this.#steps, pushdown, batchSize })
  }

  /** @internal The files that a run would open. */
  async *files(): AsyncIterable<ListedFile> {
    if (!this.#table.text) yield* this.input?.files() ?? this.#table.list(await this.#begin(), false)
  }

  /**
   * Keeps these columns, in this order, in place of any chosen before. A path prunes its column down to a field, and
   * `{ name: expr`…` }` computes a column, which is what later steps mean by that name.
   */
  select<const Columns extends readonly (Path | Computed)[]>(
    ...columns: KnownPaths<Whole, Columns, 'all'>
  ): Scan<Projected<Whole, Columns[number]>, WithAliases<Whole, Columns[number]>> {
    if (columns.length === 0) throw new InvalidArgumentError('select takes at least one column')
    // An expression brings the code that binds it, so that `schema` need not wait, nor other scans download that.
    const named = (columns as readonly unknown[]).find(isObject) ?? {}
    const first = ([named, ...Object.values(named)] as Partial<Expr>[]).find(value => value?.aliasesIn)
    const aliases = this.#steps.aliases ?? first?.aliasesIn?.(this.#table)
    if (!aliases && columns.some(isObject))
      throw new InvalidArgumentError('a computed column is written as { name: expr`…` }')
    return this.#with(aliases?.select(columns) ?? { columns: columns.map(checkPath) })
  }

  /** Keeps the rows for which a predicate, an expression or SQL text is true. It may name columns that are not selected. */
  where<Filter extends Predicate | Expr | string>(
    filter: Filter & NoInfer<IfKnown<Whole, ColumnsOf<Filter>>>,
  ): Scan<Row, Whole> {
    this.#refuseAfterSlice('where')
    const { predicates, aliases } = this.#steps
    const term = typeof filter === 'string' ? parseFilter(filter, this.#table.limits) : (filter as Expr)?.term
    const predicate = term ? lower(term) : (filter as Predicate)
    return this.#with({ predicates: [...predicates, aliases?.inFilter(predicate) ?? predicate] })
  }

  /** Orders the rows by these keys, in place of any given before. Ties keep their order. */
  orderBy<const Keys extends readonly (Path | Expr | OrderKey<Path>)[]>(
    ...keys: KnownOrder<Whole, Keys>
  ): Scan<Row, Whole> {
    this.#refuseAfterSlice('orderBy')
    if (keys.length === 0) throw new InvalidArgumentError('orderBy takes at least one key')
    const { aliases } = this.#steps
    const order = keys.map(orderKeyOf).map(key => ({ ...key, term: aliases?.resolve(key.term) ?? key.term }))
    return this.#with({ order })
  }

  /** Keeps one of each set of equal rows, in no particular order. Later steps see only the selected columns. */
  distinct(): Scan<Row, Row & MarkOf<Whole>> {
    this.#refuseAfterSlice('distinct')
    if (this.#steps.order) throw new InvalidArgumentError('distinct cannot follow orderBy: swap them')
    return this.asSource(true)
  }

  /** @internal A scan that reads this one's result as its table, and so can take any step. */
  asSource(isDistinct?: true): Scan<Row, Row & MarkOf<Whole>> {
    const input = { table: this.#table, steps: this.#steps, isDistinct }
    return Scan.of(
      derivedTable(input, () => this.output.fields),
      this.#options,
    )
  }

  /** The groups that `aggregate` would give, as a scan: to filter, order, stream or write. Nothing is read until that runs. */
  async groups<
    const Aggregates extends Record<string, Aggregate>,
    const Columns extends readonly (Path | Computed)[] = [],
  >(
    aggregate: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>,
    options: { readonly groupBy?: KnownPaths<Whole, Columns, 'structs'> } = {},
  ): Promise<Scan<GroupRow<Whole, Columns, Aggregates>, GroupRow<Whole, Columns, Aggregates> & MarkOf<Whole>>> {
    checkAggregateOptions('options', options)
    this.#refuseAfterSlice('groups')
    const { groupsTable } = await import('./stages/groups.js')
    return Scan.of(await groupsTable(this.description, { aggregate, groupBy: options.groupBy }), this.#options)
  }

  /** Keeps, in each file, the row groups whose midpoint is at or after `start` and before `end`. */
  byteRange(start: number, end: number): Scan<Row, Whole> {
    this.#refuseAfterSlice('byteRange')
    if (this.#table.input)
      throw new InvalidArgumentError('byteRange applies to files: put it before distinct, groups or SQL')
    checkInteger('the start of a byte range', start, 0)
    if (end !== Number.POSITIVE_INFINITY) checkInteger('the end of the byte range', end, start)
    const before = this.#steps.byteRange ?? [start, end]
    return this.#with({ byteRange: [Math.max(start, before[0]), Math.min(end, before[1])] })
  }

  /** Keeps the first `rows` rows. */
  limit(rows: number): Scan<Row, Whole> {
    return this.#slice('limit', rows)
  }

  /** Leaves out the first `rows` rows. It comes before `limit`. */
  offset(rows: number): Scan<Row, Whole> {
    // In SQL this order gives a later page. Here it would cut from the limited rows.
    if (this.#steps.slices.some(({ kind }) => kind === 'limit'))
      throw new InvalidArgumentError('offset cannot follow limit: swap them')
    return this.#slice('offset', rows)
  }

  /** Keeps the last `rows` rows, in their order. */
  tail(rows: number): Scan<Row, Whole> {
    return this.#slice('tail', rows)
  }

  /** The rows in file order, column by column. */
  batches(options: BatchOptions = {}): AsyncIterableIterator<Batch<Row & MarkOf<Whole>>> {
    checkBatchOptions('options', options)
    const batches = options.reuse ? releasedInTurn(this.lentBatches()) : this.#batches(this.#steps.batchSize)
    return batches as AsyncIterableIterator<Batch<Row & MarkOf<Whole>>>
  }

  /** @internal For a consumer that calls `release` on each batch when it has done with it, which may be much later. */
  lentBatches(
    cancelled?: AbortSignal,
    batchSize: number = this.#steps.batchSize,
  ): AsyncGenerator<Batch<Row>, void, void> {
    return this.#batches(batchSize, cancelled, new BufferPool())
  }

  /** The rows in file order, as plain objects. */
  rows(): AsyncIterableIterator<Row> {
    return new RowIterator(this.#rowChunks())
  }

  /** Runs the scan, and holds all its rows in memory. */
  async toArray(): Promise<Row[]> {
    const rows: Row[] = []
    for await (const chunk of this.#rowChunks()) for (const row of chunk) rows.push(row)
    return rows
  }

  /** The rows as UTF-8, a line of JSON each, for the body of a response. Cancelling the stream ends the scan. */
  jsonLines(): ReadableStream<Uint8Array> {
    const batchesOf = (cancelled: AbortSignal): AsyncIterable<Batch<Row>> =>
      releasedInTurn(this.lentBatches(cancelled, this.#options.batchSize ?? BATCH_SIZE_FOR_ROWS))
    return byteStream(async function* (cancelled) {
      const { textOf } = await import('../text/lines.js')
      yield* textOf(batchesOf(cancelled), { start: '', between: '', after: '\n', end: '', empty: '' })
    })
  }

  /** @internal A run that starts when the stream is first read, and is aborted when that is cancelled. */
  encoded(
    encode: (batches: AsyncIterable<Batch<Row>>, cancelled: AbortSignal) => AsyncGenerator<Uint8Array, void, void>,
  ): ReadableStream<Uint8Array> {
    return byteStream(cancelled => encode(this.#batches(this.#steps.batchSize, cancelled), cancelled))
  }

  /** Computes figures over the rows that pass the filter. */
  aggregate<const Aggregates extends Record<string, Aggregate>>(
    aggregates: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>,
    options?: { readonly groupBy?: undefined },
  ): Promise<Figures<Whole, Aggregates>>
  /** Computes figures for each group of rows. The groups come in no particular order. */
  aggregate<const Aggregates extends Record<string, Aggregate>, const Columns extends readonly (Path | Computed)[]>(
    aggregates: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>,
    options: { readonly groupBy: KnownPaths<Whole, Columns, 'structs'> },
  ): Promise<Group<Whole, Columns, Aggregates>[]>
  async aggregate(
    aggregate: Record<string, Aggregate>,
    options: Pick<AggregateRequest, 'groupBy'> = {},
  ): Promise<unknown> {
    checkAggregateOptions('options', options)
    const rows = await (await this.aggregated({ aggregate, groupBy: options.groupBy })).toArray()
    return options.groupBy ? rows : rows[0]
  }

  /** @internal */
  async aggregated(request: AggregateRequest): Promise<AggregateResult> {
    this.#refuseAfterSlice('aggregate')
    const keeper = new StatsKeeper(this.#options.onProgress)
    try {
      return await (await loadEngine()).aggregateOf(await this.#begin(request, keeper))
    } finally {
      this.#options.onStats?.({ ...keeper.stats })
    }
  }

  /** What a run would read, and what each mechanism would skip. It reads metadata and dictionaries, but no data page. */
  async explain(options: Partial<AggregateRequest> = {}): Promise<Explanation> {
    checkExplainOptions('options', options)
    const request = this.#requestOf(options)
    const { explainScan } = await import('./explain/explain.js')
    return explainScan(await this.#begin(request), this.#steps, request)
  }

  /**
   * Divides the scan into tasks, which are plain JSON that `runTask` runs on any machine. The tasks' rows, in the order
   * of the plan, are the scan's rows. The tasks of a top-N, of `distinct()` and of `groups()` give partials instead,
   * which `mergePartials` merges into the rows.
   *
   * Planning reads manifests and footers, and prunes by partitions and statistics. Indexes, Bloom filters, dictionaries
   * and delete files are left to the workers. For a `limit`, `offset` or `tail` after a filter, the planner also reads
   * the filter's columns, to count the rows that pass. Tasks come as soon as they are known, so a plan that throws has
   * given only some of them.
   *
   * These cannot be planned:
   *
   * - Bytes, a `Blob` or a `ByteSource`, which no other process could find.
   * - An `orderBy` without a `limit` or `tail`, unless it follows `groups()` or `distinct()`.
   * - An `OFFSET` without a `LIMIT`, in a query over the rows of a sliced or computed scan.
   */
  plan(
    options?: PlanOptions & { readonly aggregate?: undefined; readonly groupBy?: undefined },
  ): AsyncIterableIterator<ScanTask<Row & MarkOf<Whole>, Row[]>>
  /**
   * Divides an aggregate into tasks, of which there is always at least one. `mergePartials` merges their partials into
   * what `aggregate()` would have given.
   *
   * A partial of `countDistinct` holds each distinct value, and one of `median` holds every value, so both grow with
   * the data.
   */
  plan<const Aggregates extends Record<string, Aggregate>>(
    options: PlanOptions & {
      readonly aggregate: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>
      readonly groupBy?: undefined
    },
  ): AsyncIterableIterator<ScanTask<never, Figures<Whole, Aggregates>>>
  /** Divides a grouped aggregate into tasks. `mergePartials` merges their partials into one row for each group. */
  plan<const Aggregates extends Record<string, Aggregate>, const Columns extends readonly (Path | Computed)[]>(
    options: PlanOptions & {
      readonly aggregate?: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>
      readonly groupBy: KnownPaths<Whole, Columns, 'structs'>
    },
  ): AsyncIterableIterator<ScanTask<never, Group<Whole, Columns, Aggregates>[]>>
  async *plan(options: PlanOptions & Partial<AggregateRequest> = {}): AsyncIterableIterator<ScanTask<unknown>> {
    checkPlanOptions('options', options)
    const keeper = new StatsKeeper(this.#options.onProgress)
    try {
      const request = this.#requestOf(options)
      const execution = await this.#begin(request, keeper)
      const { planStoredTasks } = await import('./stored/plan.js')
      yield* planStoredTasks(execution, { ...this.description, request, targetBytes: options.targetBytes })
    } finally {
      this.#options.onStats?.({ ...keeper.stats })
    }
  }

  async *#batches(
    batchSize: number,
    cancelled?: AbortSignal,
    buffers?: BufferPool,
  ): AsyncGenerator<Batch<Row>, void, void> {
    const keeper = new StatsKeeper(this.#options.onProgress)
    try {
      const { batchesOf } = await loadEngine()
      const execution = await this.#with({ batchSize }).#begin(undefined, keeper)
      yield* await batchesOf<Row>(execution.run ? execution : { ...execution, buffers }, cancelled)
    } finally {
      this.#options.onStats?.({ ...keeper.stats })
    }
  }

  #rowChunks(): AsyncGenerator<Row[], void, void> {
    const batches = this.lentBatches(undefined, this.#options.batchSize ?? BATCH_SIZE_FOR_ROWS)
    return rowChunks(releasedInTurn(batches), this.#options.signal)
  }

  async #begin(request?: AggregateRequest, keeper?: StatsKeeper): Promise<Execution> {
    const execution = await (await loadEngine()).begin(this.description, request, keeper)
    return execution.query.order || this.#table.input || this.#table.text
      ? { ...execution, run: (await loadStages()).runStages }
      : execution
  }

  #with<Next, NextWhole = Whole>(steps: Partial<Steps>): Scan<Next, NextWhole> {
    return new Scan(this.#table, this.#options, { ...this.#steps, ...steps })
  }

  #slice(kind: Slice['kind'], rows: number): Scan<Row, Whole> {
    return this.#with({ slices: [...this.#steps.slices, { kind, rows: checkInteger(`the ${kind}`, rows, 0) }] })
  }

  #requestOf({ aggregate, groupBy }: Partial<AggregateRequest>): AggregateRequest | undefined {
    if (!aggregate && !groupBy) return undefined
    this.#refuseAfterSlice('aggregate')
    return { aggregate: aggregate ?? {}, groupBy }
  }

  #refuseAfterSlice(step: string): void {
    const [first] = this.#steps.slices
    if (first) throw new InvalidArgumentError(`${step} cannot follow ${first.kind}, which applies to the filtered rows`)
  }
}
