import type { ParquetRecord } from './definition.js'

type Chunks = AsyncGenerator<ParquetRecord[], void, void>

/** A position among a file's rows. Cursors are independent of each other. */
export class ParquetCursor<Row = ParquetRecord> {
  readonly #start: () => Chunks
  #chunks: Chunks
  #rows: ParquetRecord[] = []
  #index = 0
  /** Calls that overlap it wait their turn. One that failed stays, so that no later call takes that for the end. */
  #refilling: Promise<unknown> | undefined

  /** @internal */
  constructor(start: () => Chunks) {
    this.#start = start
    this.#chunks = start()
  }

  /** The next row, or null after the last. */
  next(): Promise<Row | null> {
    if (this.#refilling) return this.#refilling.then(() => this.next())
    if (this.#index < this.#rows.length) return Promise.resolve(this.#rows[this.#index++] as Row)
    const first = this.#refill(this.#chunks)
    this.#refilling = first
    return first
  }

  /** Goes back to before the first row. */
  rewind(): void {
    // Nobody waits for the old run, nor for the reason why it failed to stop.
    this.#chunks.return().catch(() => {})
    this.#chunks = this.#start()
    this.#rows = []
    this.#refilling = undefined
  }

  async #refill(chunks: Chunks): Promise<Row | null> {
    const { value: rows = [] } = (await chunks.next()) as IteratorResult<ParquetRecord[], undefined>
    if (chunks === this.#chunks) {
      this.#rows = rows
      this.#index = 1
      this.#refilling = undefined
    }
    return (rows[0] as Row | undefined) ?? null
  }
}
