import type { Batch } from './batch.js'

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
