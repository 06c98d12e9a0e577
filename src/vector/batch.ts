import { checkMethods, invalidArgument, showArgument } from '../base/arguments.js'
import { type ErrorPlace, InvalidArgumentError, locate } from '../base/errors.js'
import type { Field } from '../schema/field.js'
import { BatchMemory, type BatchSupply, Column, type ColumnOf, FieldView } from './column.js'
import { structConverter } from './convert.js'
import { checkRowFootprint, sliceOf } from './footprint.js'
import type { Reading } from './value-options.js'
import { type Converter, noNulls, type VectorBatch } from './vector.js'

/** What the batches of one run share. */
export class RowView {
  readonly columns: readonly FieldView[]
  readonly positions: ReadonlyMap<string, number>
  readonly fields: readonly Field[]
  readonly options: Reading
  #converter: Converter | undefined

  constructor(fields: readonly Field[], options: Reading, columns?: readonly FieldView[]) {
    this.columns = columns ?? fields.map(field => new FieldView(field, options))
    this.fields = fields
    this.options = options
    this.positions = new Map(fields.map((field, position) => [field.name, position]))
  }

  get convert(): Converter {
    this.#converter ??= structConverter(
      this.fields,
      this.columns.map(view => view.convert),
      this.options,
    )
    return this.#converter
  }
}

/**
 * Some consecutive rows, column by column, in Arrow's layout. A batch is yours to keep after the next one arrives.
 *
 * The exception is a batch from `batches({ reuse: true })`. Its arrays may be shorter than their `buffer`, and they change or
 * empty once you ask for the next batch. The old batch and its columns then throw {@link InvalidArgumentError}. What `slice`,
 * `toRows`, `toArray` and `dictionary` gave you is still yours.
 */
export class Batch<out Row = Record<string, unknown>> {
  /** The number of rows. */
  readonly length: number
  readonly #view: RowView
  readonly #data: VectorBatch
  readonly #memory: BatchMemory
  readonly #columns: Column[] = []

  static {
    checkMethods(Batch, { slice: 2 })
  }

  /** @internal */
  constructor(view: RowView, data: VectorBatch, origin: ErrorPlace, supply?: BatchSupply) {
    this.length = data.length
    this.#view = view
    this.#data = data
    this.#memory = new BatchMemory(origin, data.vectors, supply)
  }

  /** Every column, in order. */
  get columns(): Column[] {
    return this.#view.columns.map((_, position) => this.#columnAt(position))
  }

  /** The top-level column of exactly this name. Throws if there is none. */
  column<Name extends keyof Row & string>(name: Name): ColumnOf<Row[Name], Row> {
    const position = this.#view.positions.get(name)
    if (position !== undefined) return this.#columnAt(position) as ColumnOf<Row[Name], Row>
    const names = [...this.#view.positions.keys()]
    const listed = names.slice(0, 20).join(', ') + (names.length > 20 ? ', …' : '')
    throw new InvalidArgumentError(`the batch has no column ${showArgument(name)}; it has ${listed}`)
  }

  /** Makes a plain object of each row. */
  toRows(): Row[] {
    return this.rowsIn(0, this.length)
  }

  /** Copies the rows from `start` up to `end` into a batch that is yours to keep. As for an array, a negative index counts from the end. */
  slice(start = 0, end: number = this.length): Batch<Row> {
    this.#memory.check()
    const [from, to] = [start, end].map((index, i) => {
      if (!Number.isInteger(index)) throw invalidArgument(i === 0 ? 'the start' : 'the end', 'a whole number', index)
      return index < 0 ? Math.max(index + this.length, 0) : Math.min(index, this.length)
    })
    return new Batch(this.#view, sliceOf(this.#data, from, Math.max(from, to)), this.#memory.origin)
  }

  /** @internal Gives the memory of a lent batch back to its scan. Any other stays as it is. */
  release(): void {
    this.#memory.release()
  }

  /** @internal */
  get contents(): { views: readonly FieldView[]; vectors: VectorBatch['vectors']; origin: ErrorPlace } {
    this.#memory.check()
    return { views: this.#view.columns, vectors: this.#data.vectors, origin: this.#memory.origin }
  }

  /** @internal */
  rowsIn(start: number, end: number): Row[] {
    this.#memory.check()
    try {
      // Batches of several rows have been cut to fit.
      if (this.length === 1) checkRowFootprint(this.#view.fields, this.#data.vectors, this.#view.options)
      return this.#view.convert(
        { kind: 'struct', ...noNulls(this.length), children: this.#data.vectors },
        start,
        end,
      ) as Row[]
    } catch (error) {
      throw locate(error, this.#memory.origin)
    }
  }

  #columnAt(position: number): Column {
    this.#memory.check()
    this.#columns[position] ??= new Column(this.#view.columns[position], this.#data.vectors[position], this.#memory)
    return this.#columns[position]
  }
}

/** Releases each batch when the next is asked for. */
export async function* releasedInTurn<Row>(batches: AsyncIterable<Batch<Row>>): AsyncGenerator<Batch<Row>, void, void> {
  for await (const batch of batches) {
    yield batch
    batch.release()
  }
}

/** Few enough rows at a time that they die young, and so cost the garbage collector nothing. */
const ROWS_AT_A_TIME = 1024

export async function* rowChunks<Row>(
  batches: AsyncIterable<Batch<Row>>,
  signal?: AbortSignal,
): AsyncGenerator<Row[], void, void> {
  for await (const batch of batches) {
    for (let start = 0; start < batch.length; start += ROWS_AT_A_TIME) {
      signal?.throwIfAborted()
      yield batch.rowsIn(start, Math.min(start + ROWS_AT_A_TIME, batch.length))
    }
  }
}

/** Written by hand, since an async generator spends more time on each row than it takes to build one. */
export class RowIterator<Row> implements AsyncIterableIterator<Row> {
  readonly #chunks: AsyncGenerator<Row[], void, void>
  #rows: Row[] = []
  #index = 0
  /** Calls to `next` that overlap it wait their turn. */
  #refilling: Promise<unknown> | undefined

  constructor(chunks: AsyncGenerator<Row[], void, void>) {
    this.#chunks = chunks
  }

  [Symbol.asyncIterator](): this {
    return this
  }

  next(): Promise<IteratorResult<Row, undefined>> {
    if (this.#refilling) return this.#refilling.then(() => this.next())
    if (this.#index < this.#rows.length) return Promise.resolve({ done: false, value: this.#rows[this.#index++] })
    const result = this.#refill()
    const finish = (): void => {
      this.#refilling = undefined
    }
    this.#refilling = result.then(finish, finish)
    return result
  }

  async return(): Promise<IteratorResult<Row, undefined>> {
    await this.#chunks.return()
    this.#rows = []
    return { done: true, value: undefined }
  }

  async #refill(): Promise<IteratorResult<Row, undefined>> {
    const chunk = await this.#chunks.next()
    this.#rows = chunk.value ?? []
    this.#index = 1
    return chunk.done ? { done: true, value: undefined } : { done: false, value: this.#rows[0] }
  }
}
