import { aFunction, anAbortSignal, checkInteger, integerFrom, invalidArgument, optionsOf } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { FileSchema } from '../schema/file-schema.js'
import { Batch, RowView } from '../vector/batch.js'
import { RowIterator } from './row-iterator.js'
import { runTask } from './run-task.js'
import type { Table } from './table.js'
import type { ScanStats } from './task.js'

export interface ScanOptions {
  /** The most rows in a batch. Batches of wide rows, and the last of a row group, have fewer. */
  readonly batchSize?: number
  /** Stops decoding as well as I/O. The run rejects with the signal's reason. */
  readonly signal?: AbortSignal
  /** Called once as each run ends, however it ends. */
  readonly onStats?: (stats: ScanStats) => void
}

export const checkScanOptions = optionsOf<ScanOptions>({
  batchSize: integerFrom(1),
  signal: anAbortSignal,
  onStats: aFunction,
})

const DEFAULT_BATCH_SIZE = 16_384

export interface Aggregate {
  readonly fn: 'count'
}

/** The number of rows. */
export function count(): Aggregate {
  return { fn: 'count' }
}

/** A description of what to read. It is immutable: each step returns a new scan, and each run starts afresh. */
export class Scan<Row = Record<string, unknown>> {
  readonly #table: Table
  readonly #options: ScanOptions
  readonly #limit: number

  /** @internal */
  constructor(table: Table, options: ScanOptions, limit: number = Number.POSITIVE_INFINITY) {
    this.#table = table
    this.#options = options
    this.#limit = limit
  }

  /** The schema of the output. */
  get schema(): FileSchema {
    return this.#table.schema
  }

  /** Keeps the first `rows` rows. */
  limit(rows: number): Scan<Row> {
    return new Scan(this.#table, this.#options, Math.min(this.#limit, checkInteger('the limit', rows, 0)))
  }

  /** The rows in file order, column by column. */
  async *batches(): AsyncIterableIterator<Batch<Row>> {
    const { fields, values } = this.#table
    const { signal, onStats, batchSize = DEFAULT_BATCH_SIZE } = this.#options
    const stats = noStats()
    const view = new RowView(fields, values)
    try {
      signal?.throwIfAborted()
      for (const { task, source } of this.#table.plan({ fields, limit: this.#limit, batchSize, stats })) {
        for await (const data of runTask(task, { source, stats, signal })) {
          stats.rows += data.length
          yield new Batch(view, data, { file: task.file.name, rowGroup: task.rowGroup })
        }
      }
    } finally {
      onStats?.(stats)
    }
  }

  /** The rows in file order, as plain objects. */
  rows(): AsyncIterableIterator<Row> {
    return new RowIterator(this.batches(), this.#options.signal)
  }

  async toArray(): Promise<Row[]> {
    const rows: Row[] = []
    for await (const batch of this.batches()) for (const row of batch.toRows()) rows.push(row)
    return rows
  }

  async aggregate<Name extends string>(aggregates: Record<Name, Aggregate>): Promise<Record<Name, number>> {
    if (Number.isFinite(this.#limit)) throw new InvalidArgumentError('aggregate cannot follow limit')
    const entries = Object.entries<Aggregate>(aggregates)
    for (const [name, aggregate] of entries)
      if (aggregate?.fn !== 'count') throw invalidArgument(name, 'count()', aggregate)
    const stats = noStats()
    for (const { task } of this.#table.plan({ fields: [], limit: this.#limit, batchSize: 1, stats }))
      stats.rows += task.rowCount
    this.#options.onStats?.(stats)
    return Object.fromEntries(entries.map(([name]) => [name, stats.rows])) as Record<Name, number>
  }
}

function noStats(): ScanStats {
  return { rows: 0, bytesRead: 0, filesRead: 0, rowGroupsRead: 0, pagesRead: 0 }
}
