import { checkInteger, checkMethods, isObject } from '../base/arguments.js'
import { BufferPool } from '../base/buffer-pool.js'
import { byteStream } from '../base/byte-stream.js'
import { InvalidArgumentError } from '../base/errors.js'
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
import {
  type BatchOptions,
  checkAggregateOptions,
  checkBatchOptions,
  checkExplainOptions,
  checkPlanOptions,
  checkSampleOptions,
  checkScanOptions,
  type PlanOptions,
  positionsOf,
  type SampleOptions,
  type ScanOptions,
} from './options.js'
import { type OrderKey, orderKeyOf } from './order-keys.js'
import { resolvePushdown } from './pushdown.js'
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
import type { ScanDescription } from './run.js'
import { DEFAULT_BATCH_SIZE, executionOf, startAggregate, startBatches } from './start.js'
import type { ScanTask } from './stored/format.js'
import { derivedTable, type ListedFile, type Table, type TableInput } from './table.js'

/** A larger batch outlives two collections while its objects are made, and then only a full one frees it. */
const BATCH_SIZE_FOR_ROWS = 8192

/**
 * A description of what to read, which {@link Dataset.scan} starts. A scan is immutable: each step, such as `where` or
 * `select`, returns a new one. Nothing is read until you ask for a result, and each run starts afresh. Nothing needs
 * closing: a run lets go of what it holds when it ends, fails, is aborted or is left with `break`.
 *
 * If the rows have a type, the compiler checks literal paths in `select`, predicates, `orderBy`, aggregates and
 * `groupBy`. It wants names in their exact case, and the children of lists and maps as `element`, `key` and `value`.
 * The rest is checked when the scan runs: SQL text, expressions, literals, an aggregate's `where`, the options of
 * `explain`, and any path of type `string`. So may be some columns of a predicate that is built up in a variable.
 *
 * @typeParam Row - A row of the result.
 * @typeParam Whole - A row with every column that a later step can name.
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
      sample: 2,
      asSource: 1,
      batches: 1,
      lentBatches: 2,
      aggregate: 2,
      explain: 1,
      plan: 1,
    })
  }

  /** @internal */
  constructor({ table, options, steps }: ScanDescription) {
    this.#table = table
    this.#options = options
    this.#steps = steps
  }

  /** @internal */
  static of<Row, Whole = Row>(table: Table, options: ScanOptions): Scan<Row, Whole> {
    checkScanOptions('options', options)
    const { pushdown, batchSize = DEFAULT_BATCH_SIZE } = options
    const steps = { predicates: [], slices: [], pushdown: resolvePushdown(pushdown), batchSize }
    return new Scan({ table, options: { ...options }, steps })
  }

  /** The schema of the result, with only the selected columns. It throws if one of those is unknown. */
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

  /** @internal */
  get signal(): AbortSignal | undefined {
    return this.#options.signal
  }

  /** @internal */
  get description(): ScanDescription {
    return { table: this.#table, steps: this.#steps, options: this.#options }
  }

  /** @internal Makes a scan for code that must not import this class, as a page that only writes has no reader. */
  another(description: ScanDescription): Scan<unknown, unknown> {
    return new Scan(description)
  }

  /** @internal The files that a run would open. */
  async *files(): AsyncIterable<ListedFile> {
    const { input, text } = this.#table
    if (input) yield* new Scan({ ...input, options: this.#options }).files()
    else if (!text) yield* this.#table.list(await executionOf(this.description), false)
  }

  /**
   * Keeps these columns, in this order, in place of any that were selected before. Only their data is read.
   *
   * A path is dotted text, with `"quoted"` parts for awkward names, or an array of names. It prunes its column down to
   * one field: `driver.name`, `items.element.price` or `prices.value.amount`. A map always keeps its keys. The path that
   * a printed schema shows works too. A name matches exactly, or else without case if that is unambiguous. Selecting a
   * path of type `string` makes every key of the row's type optional.
   *
   * `` { name: expr`…` } `` computes a column, which has the type that `expr<T>` states, or else `unknown`. Later steps
   * can use its name. That name hides any stored column of the same name, so filter by the stored one first.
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

  /**
   * Keeps the rows for which a filter is true: SQL text, a predicate such as {@link gt}, or an {@link expr}. The filter
   * may name columns that are not selected. After several calls, a row must pass them all.
   */
  where<Filter extends Predicate | Expr | string>(
    filter: Filter & NoInfer<IfKnown<Whole, ColumnsOf<Filter>>>,
  ): Scan<Row, Whole> {
    this.#refuseAfterSlice('where')
    const { predicates, aliases } = this.#steps
    const term = typeof filter === 'string' ? parseFilter(filter, this.#table.limits) : (filter as Expr)?.term
    const predicate = term ? lower(term) : (filter as Predicate)
    return this.#with({ predicates: [...predicates, aliases?.inFilter(predicate) ?? predicate] })
  }

  /**
   * Sorts the rows by these keys, in place of any that were given before. A key is a column, an expression, or
   * {@link asc} or {@link desc} of one. Values order as they compare in filters, so a key cannot be nested or an
   * interval. Nulls come last, and rows that tie keep their order. A file that is written from the scan records the order.
   *
   * With a `limit` or a `tail`, only about twice those rows are held, and row groups that cannot beat them are skipped.
   * A float in descending order skips nothing unless the file counts its NaNs, which are the greatest. For up to 65,536
   * rows, at any `offset`, the other columns are read only for the rows that are returned.
   *
   * A full sort holds 128 MiB of rows, or a quarter of `limits.memoryBytes` if that is less. Node spills the rest to
   * `TMPDIR`, which takes about the plain size of the rows and their keys, or twice that past 10 GB. The file is unlinked
   * at once, and encrypted with a key that exists only in memory. A full disk is a {@link TargetError}. In a browser,
   * more than a quarter of `limits.memoryBytes` is a {@link LimitExceededError}.
   */
  orderBy<const Keys extends readonly (Path | Expr | OrderKey<Path>)[]>(
    ...keys: KnownOrder<Whole, Keys>
  ): Scan<Row, Whole> {
    this.#refuseAfterSlice('orderBy')
    if (keys.length === 0) throw new InvalidArgumentError('orderBy takes at least one key')
    const { aliases } = this.#steps
    const order = keys.map(orderKeyOf).map(key => ({ ...key, term: aliases?.resolve(key.term) ?? key.term }))
    return this.#with({ order })
  }

  /**
   * Keeps one of each set of equal rows, in no particular order. Later steps see only the selected columns, and
   * `orderBy` must come after it. With a limit and no order, it stops reading once it has enough rows.
   *
   * The columns may have any type. Null is one value, NaN is one, and so are `-0` and `0`. Maps are equal if they have
   * the same entries in the same order, and variants if they are encoded alike.
   */
  distinct(): Scan<Row, Row & MarkOf<Whole>> {
    this.#refuseAfterSlice('distinct')
    if (this.#steps.order) throw new InvalidArgumentError('distinct cannot follow orderBy: swap them')
    return this.asSource({ isDistinct: true })
  }

  /** @internal A scan that reads this one's result as its table, and so can take any step. */
  asSource(kept?: Pick<TableInput, 'isDistinct' | 'choice'>): Scan<Row, Row & MarkOf<Whole>> {
    const input = { table: this.#table, steps: this.#steps, ...kept }
    return Scan.of(
      derivedTable(input, () => this.output.fields),
      this.#options,
    )
  }

  /**
   * Gives the groups that {@link Scan.aggregate} would, but as a scan that you can filter, order, stream or write. Nothing
   * is read until that scan runs, and its steps see only the keys and the aggregates.
   *
   * In a written file or in Arrow, a count is an INT64, and a sum of decimals has 38 digits. A sum of integers is an
   * INT64 there too, and a larger one is an error: cast its argument to `DECIMAL(38, 0)`.
   */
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

  /**
   * Keeps, in each file, the row groups whose midpoint is at or after the byte `start` and before the byte `end`. Ranges
   * that adjoin therefore cover a file exactly once, which lets several processes share it.
   */
  byteRange(start: number, end: number): Scan<Row, Whole> {
    this.#refuseAfterSlice('byteRange')
    if (this.#table.input)
      throw new InvalidArgumentError('byteRange applies to files: put it before distinct, groups, take, sample or SQL')
    checkInteger('the start of a byte range', start, 0)
    if (end !== Number.POSITIVE_INFINITY) checkInteger('the end of the byte range', end, start)
    const before = this.#steps.byteRange ?? [start, end]
    return this.#with({ byteRange: [Math.max(start, before[0]), Math.min(end, before[1])] })
  }

  /**
   * Keeps the first `rows` rows. Like `offset` and `tail`, it applies after the filter and the order, so `where`,
   * `byteRange`, `orderBy`, `distinct`, `groups` and `aggregate` cannot follow it.
   */
  limit(rows: number): Scan<Row, Whole> {
    return this.#slice('limit', rows)
  }

  /** Leaves out the first `rows` rows. It must come before `limit`: the second page of 50 is `offset(50).limit(50)`. */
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

  /**
   * Keeps the rows at these positions of the scan's result, in the order given. The first row is at 0, and a position may
   * be repeated. Positions are numbers or bigints, in an array or a typed array. One past the last row rejects the run
   * with an {@link InvalidArgumentError}.
   *
   * Only the pages that hold the rows are decoded. After a filter, the filter's columns are read up to the last position,
   * and after `orderBy`, so are the keys. Any step can follow, and sees only the selected columns of the rows that were
   * taken. The scan cannot be planned as tasks.
   *
   * @example
   * ```ts
   * await trips.scan().take([40, 2]).toArray() // the 41st row, and then the third
   * ```
   */
  take(positions: ArrayLike<number | bigint>): Scan<Row, Row & MarkOf<Whole>> {
    return this.asSource({ choice: { positions: positionsOf(positions) } })
  }

  /**
   * Keeps a uniform random sample of this many rows, or all the rows if there are fewer. No row is chosen twice, and the
   * rows keep the scan's order, so a `limit` of a sample is no sample.
   *
   * The same seed gives the same sample of the same rows, however they are divided into files and row groups, and on any
   * number of threads. The rows are counted first, and then read as by {@link Scan.take}. A sample of `groups()` or
   * `distinct()` computes them twice.
   */
  sample(rows: number, options: SampleOptions = {}): Scan<Row, Row & MarkOf<Whole>> {
    checkSampleOptions('options', options)
    const { seed = Math.floor(Math.random() * 2 ** 32) } = options
    return this.asSource({ choice: { rows: checkInteger('the size of a sample', rows, 0), seed } })
  }

  /** Runs the scan, and gives its rows in batches of columns. This is the fastest way to read, since it makes no objects. */
  batches(options: BatchOptions = {}): AsyncIterableIterator<Batch<Row & MarkOf<Whole>>> {
    checkBatchOptions('options', options)
    const batches = options.reuse ? releasedInTurn(this.lentBatches()) : startBatches(this.description)
    return batches as AsyncIterableIterator<Batch<Row & MarkOf<Whole>>>
  }

  /** @internal For a consumer that calls `release` on each batch when it has done with it, which may be much later. */
  lentBatches(
    cancelled?: AbortSignal,
    batchSize: number = this.#steps.batchSize,
  ): AsyncGenerator<Batch<Row>, void, void> {
    return startBatches(this.#with({ batchSize }).description, cancelled, new BufferPool())
  }

  /** Runs the scan, and gives its rows one at a time as plain objects. `Readable.from` and `ReadableStream.from` take it as it is. */
  rows(): AsyncIterableIterator<Row> {
    return new RowIterator(this.#rowChunks())
  }

  /** Runs the scan, and gives all its rows as plain objects in one array. */
  async toArray(): Promise<Row[]> {
    const rows: Row[] = []
    for await (const chunk of this.#rowChunks()) for (const row of chunk) rows.push(row)
    return rows
  }

  /**
   * Gives the rows as a stream of UTF-8 with a line of JSON for each, to be the body of a response. The lines follow the
   * `values` option, and by default are those that `marquet cat` prints.
   *
   * The scan starts at the first read, and waits for a slow reader. Cancelling the stream, as a client that hangs up
   * does, ends the scan. Any error fails the stream, even that of an unknown column.
   */
  jsonLines(): ReadableStream<Uint8Array> {
    const batchesOf = (cancelled: AbortSignal): AsyncIterable<Batch<Row>> =>
      releasedInTurn(this.lentBatches(cancelled, this.#options.batchSize ?? BATCH_SIZE_FOR_ROWS))
    return byteStream(async function* (cancelled) {
      const { textOf } = await import('../text/lines.js')
      yield* textOf(batchesOf(cancelled), { start: '', between: '', after: '\n', end: '', empty: '' })
    })
  }

  /**
   * Computes aggregates over the rows that pass the filter, and gives one object with the same keys as `aggregates`.
   *
   * @example
   * ```ts
   * const { trips, fares } = await scan.aggregate({ trips: count(), fares: sum('fare_amount') })
   * ```
   */
  aggregate<const Aggregates extends Record<string, Aggregate>>(
    aggregates: Aggregates & NoInfer<KnownAggregates<Whole, Aggregates>>,
    options?: { readonly groupBy?: undefined },
  ): Promise<Figures<Whole, Aggregates>>
  /**
   * Computes aggregates for each group of rows, and gives an object for each group, in no particular order. `groupBy`
   * lists columns, or `` { name: expr`…` } ``, whose types have an order. NaN is one group, and so are `-0` and `0`.
   *
   * It gives at most 16,777,215 groups. In Node it also fails with a {@link LimitExceededError} before their objects
   * fill the JavaScript heap. {@link Scan.groups} streams them instead, and is bounded only by `limits.memoryBytes`.
   */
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
    return startAggregate(this.description, request)
  }

  /**
   * Tells what a run would read, and what each mechanism would skip. It reads metadata and dictionaries, but no data
   * page. To explain an aggregate, pass it as `{ aggregate, groupBy }`.
   */
  async explain(options: Partial<AggregateRequest> = {}): Promise<Explanation> {
    checkExplainOptions('options', options)
    const request = this.#requestOf(options)
    const { explainScan } = await import('./explain/explain.js')
    return explainScan(await executionOf(this.description, request), this.#steps, request)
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
   * - `take` and `sample`.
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
    const request = this.#requestOf(options)
    const { planScan } = await import('./stored/plan.js')
    yield* planScan(this.description, request, options.targetBytes)
  }

  #rowChunks(): AsyncGenerator<Row[], void, void> {
    const batches = this.lentBatches(undefined, this.#options.batchSize ?? BATCH_SIZE_FOR_ROWS)
    return rowChunks(releasedInTurn(batches), this.#options.signal)
  }

  #with<Next, NextWhole = Whole>(steps: Partial<Steps>): Scan<Next, NextWhole> {
    return new Scan({ ...this.description, steps: { ...this.#steps, ...steps } })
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
