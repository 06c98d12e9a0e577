// Counts the rows of a result a part at a time, so that any of those counted can be read without the ones before it.

import { onAbort } from '../../src/base/abort.js'
import { mapAhead } from '../../src/base/look-ahead.js'
import { countRows, sliceRows } from '../../src/base/row-ranges.js'
import { countAtOrBelow } from '../../src/base/search.js'
import { fieldOfType } from '../../src/compute/fields.js'
import { Executor } from '../../src/scan/execute/executor.js'
import { buildTask } from '../../src/scan/plan/build-task.js'
import { selectRowGroups } from '../../src/scan/plan/planner.js'
import type { RowGroupSelection } from '../../src/scan/plan/row-group.js'
import { rowsOf, type Steps } from '../../src/scan/query.js'
import { begin, countMatches, type Execution, type ScanDescription } from '../../src/scan/run.js'
import { Scan } from '../../src/scan/scan.js'
import { windowOf } from '../../src/scan/slices.js'
import type { ScanStats } from '../../src/scan/stats.js'
import { readingOf, type Table, type TextRequest, type TextRows } from '../../src/scan/table.js'
import type { Field } from '../../src/schema/field.js'
import { freshName } from '../../src/sql/names.js'
import { Batch, RowView } from '../../src/vector/batch.js'
import { type FixedVector, noNulls, type VectorBatch } from '../../src/vector/vector.js'

const TESTED_AT_ONCE = 4
const ALL = Number.POSITIVE_INFINITY

/** Gives some columns of the rows from `start` to `end`, and may give further rows after them. */
type Read = (start: number, end: number, columns: readonly number[], signal: AbortSignal) => AsyncIterable<Batch>

/** One way to find the rows of a result. */
interface Locator {
  /** Yields the number of rows found so far, after each part. */
  readonly counts: AsyncGenerator<number, void, void>
  readonly read: Read
}

interface Part<Place> {
  readonly place: Place
  /** Which of its rows are wanted. */
  readonly skip: number
  readonly take: number
}

/** The places of consecutive rows. */
class Parts<Place> {
  rowCount = 0
  readonly #places: Place[] = []
  readonly #starts: number[] = []

  add(place: Place, rows: number): void {
    if (rows === 0) return
    this.#places.push(place)
    this.#starts.push(this.rowCount)
    this.rowCount += rows
  }

  *holding(start: number, end: number): Generator<Part<Place>, void, void> {
    for (let at = countAtOrBelow(this.#starts, start) - 1, row = start; row < end; at++) {
      const take = Math.min(end, this.#starts[at + 1] ?? this.rowCount) - row
      yield { place: this.#places[at], skip: row - this.#starts[at], take }
      row += take
    }
  }
}

const consecutive = (start: number, end: number): Float64Array => new Float64Array(end - start).map((_, i) => start + i)

/** Reads the rows at some positions of a scan's result. */
function taking(description: ScanDescription, positionsOf: (start: number, end: number) => ArrayLike<number>): Read {
  return (start, end, columns, signal) => {
    const scan = new Scan({ ...description, options: { signal } })
    const { fields } = scan.output
    return scan
      .take(positionsOf(start, end))
      .select(...columns.map(column => [fields[column].name]))
      .batches()
  }
}

/** The rows of Parquet files, in their own order. Only a row group that the filter has to test is decoded to count it. */
function inRowGroups(execution: Execution): Locator {
  const { query, table } = execution
  const window = windowOf(query.slices, ALL)
  const parts = new Parts<RowGroupSelection>()
  // One for all of them, which takes to workers once it has seen enough work.
  const executor = new Executor(undefined, execution.signal)

  async function count(selection: RowGroupSelection): Promise<[RowGroupSelection, number]> {
    const { filter, rows } = selection
    return [selection, filter.length === 0 ? countRows(rows) : await countMatches(executor, selection)]
  }

  async function* counts(): AsyncGenerator<number, void, void> {
    // Under a slice, deleted rows are gaps in a selection's `rows`, and never a bitmap beside them.
    const selections = selectRowGroups({ ...execution, query: { ...query, slices: [{ kind: 'offset', rows: 0 }] } })
    for await (const counted of mapAhead(selections, ({ filter }) => (filter.length > 0 ? TESTED_AT_ONCE : 1), count)) {
      parts.add(...counted)
      const { start, end } = windowOf(query.slices, parts.rowCount)
      yield end - start
      if (parts.rowCount >= window.end) return
    }
  }

  const read: Read = async function* (start, end, columns, signal) {
    const fields = columns.map(column => query.columns[column])
    const projection = { ...rowsOf([]), outputs: columns.map(column => query.outputs[column]) }
    const view = new RowView(fields, await readingOf(table, fields))
    for (const { place, skip, take } of parts.holding(window.start + start, window.start + end)) {
      const selection =
        place.filter.length === 0 ? { ...place, rows: sliceRows(place.rows, skip, take) } : { ...place, skip }
      const [task, access] = await buildTask(selection, projection, take)
      // It is no lookup, for which bytes would be traded for requests.
      const work = [
        { ...task, requestsLeft: undefined },
        { ...access, signal },
      ] as const
      const origin = { file: place.group.file.parquet.name, rowGroup: place.group.index }
      for await (const [result] of new Executor(undefined, signal).run([work]))
        if (result.length > 0) yield new Batch(view, result, origin)
    }
  }
  return { counts: counts(), read }
}

/** The table with one more column, which has each row's position. That can be read only of one range of rows. */
function numbered(table: Table, text: TextRows, name: string): Table {
  async function* read(request: TextRequest): AsyncGenerator<VectorBatch, void, void> {
    const at = request.fields.findIndex(field => field.name === name)
    let [start] = request.rows
    for await (const { length, vectors } of text.read({ ...request, fields: request.fields.toSpliced(at, 1) })) {
      const values = consecutive(start, start + length)
      yield { length, vectors: vectors.toSpliced(at, 0, { kind: 'fixed', ...noNulls(length), values }) }
      start += length
    }
  }
  return {
    ...table,
    fields: [...table.fields, fieldOfType(name, { kind: 'float', bits: 64 })],
    text: { ...text, read },
  }
}

/** The rows of text or of a held result. A filter and an order run once, and only the positions that they give are kept. */
function atPositions(description: ScanDescription, text: TextRows): Locator {
  const { table, steps, options } = description
  const isPlaced = steps.predicates.length === 0 && !steps.order
  const parts = new Parts<Float64Array>()

  async function* counts(): AsyncGenerator<number, void, void> {
    const { start, end } = windowOf(steps.slices, text.rowCount)
    if (isPlaced) return yield end - start
    const name = freshName('#', new Map(table.fields.map(field => [field.name, 0])))
    const only: Steps = { ...steps, columns: [[name]], aliases: undefined }
    const positions = new Scan({ table: numbered(table, text, name), steps: only, options })
    for await (const { length, contents } of positions.batches()) {
      parts.add((contents.vectors[0] as FixedVector).values as Float64Array, length)
      yield parts.rowCount
    }
  }

  const positionsOf = (start: number, end: number): number[] =>
    [...parts.holding(start, end)].flatMap(({ place, skip, take }) => [...place.subarray(skip, skip + take)])
  const whole = { ...description, steps: { ...steps, predicates: [], order: undefined, slices: [] } }
  return { counts: counts(), read: isPlaced ? taking(description, consecutive) : taking(whole, positionsOf) }
}

export class RowIndex {
  /** Those counted so far. */
  rowCount = 0
  isComplete = false
  readonly #execution: Execution
  readonly #locator: Locator

  private constructor(description: ScanDescription, execution: Execution) {
    const { table, query, keeper, signal } = execution
    this.#execution = execution
    if (table.text) {
      // A sort has read all that it will before its first row, so there is nothing to gain by pausing its count.
      const options = {
        signal,
        onProgress: query.order ? undefined : (stats: ScanStats) => Object.assign(keeper.stats, stats),
      }
      this.#locator = atPositions({ ...description, options }, table.text)
    } else {
      const unsorted = inRowGroups(execution)
      this.#locator = query.order ? { ...unsorted, read: taking(description, consecutive) } : unsorted
    }
    // A count that has been paused holds on to what it reads with.
    onAbort(signal, () => void this.#locator.counts.return().catch(() => undefined))
  }

  /** The scan reads files, text or a held result. It ends with its signal. */
  static async of({ description }: Scan): Promise<RowIndex> {
    return new RowIndex(description, await begin(description))
  }

  get fields(): readonly Field[] {
    return this.#execution.query.columns
  }

  get isSorted(): boolean {
    return this.#execution.query.order !== undefined
  }

  get bytesRead(): number {
    return this.#execution.keeper.stats.bytesRead
  }

  /** Counts one more part. */
  async advance(): Promise<void> {
    const next = await this.#locator.counts.next()
    if (next.done) this.isComplete = true
    else this.rowCount = next.value
  }

  /** For each column, its values in the rows from `start` to `end`. */
  async read(start: number, end: number, columns: readonly number[], signal: AbortSignal): Promise<unknown[][]> {
    const values = columns.map((): unknown[] => [])
    for await (const batch of this.#locator.read(start, end, columns, signal)) {
      for (const [i, column] of batch.columns.entries())
        values[i] = values[i].concat(column.toArray().slice(0, end - start - values[i].length))
    }
    return values
  }
}
