import { InvalidArgumentError } from '../../index.js'
import { invalidArgument } from '../../low-level/index.js'
import type { Target } from '../../write/index.js'
import type { ParquetRecord } from './definition.js'
import type { Output } from './output.js'
import { asBuffer } from './runtime.js'
import { ParquetSchema } from './schema.js'
import { checkRows, type WriterOptions } from './write-options.js'

type Callback = (error?: Error | null) => void

/** A Node `Writable`, or anything with these two of its methods. */
export interface WriteStreamMinimal {
  /** Calls back when it is ready for more. */
  write(chunk: Buffer, callback: Callback): unknown
  /** Calls back when all is stored. */
  end(callback: Callback): unknown
}

type AnyStream = Partial<WriteStreamMinimal> & {
  readonly writableEnded?: boolean
  readonly getWriter?: unknown
  on?(event: 'error', listener: () => void): unknown
  destroy?(error: unknown): unknown
}

function untilCalled(call: (callback: Callback) => unknown): Promise<void> {
  return new Promise((resolve, reject) => call(error => (error ? reject(error) : resolve())))
}

function targetOf(given: WriteStreamMinimal | WritableStream): Target {
  const stream = given as AnyStream | undefined
  if (typeof stream?.getWriter === 'function') return given as WritableStream
  if (typeof stream?.write !== 'function' || typeof stream.end !== 'function') {
    throw invalidArgument('the stream', 'an object with write and end methods', given)
  }
  // An error before the writer has loaded would otherwise end the process. The writer reports it.
  stream.on?.('error', () => {})
  if (typeof stream.writableEnded === 'boolean') return given as Target
  const sink = given as WriteStreamMinimal
  return new WritableStream<Uint8Array>({
    write: bytes => untilCalled(callback => sink.write(asBuffer(bytes), callback)),
    close: () => untilCalled(callback => sink.end(callback)),
    abort: reason => void stream.destroy?.(reason),
  })
}

/**
 * Writes one file, a row at a time.
 *
 * Pages always have checksums and an index. Statistics have `min_value` and `max_value` but no `distinct_count`, and
 * the old `min` and `max` may be absent. A DECIMAL of up to 9 digits is stored as an INT32. A LIST or MAP is marked as
 * one only if it holds one repeated field, and is otherwise a plain group. An INT96 column is an error, since other
 * readers would take its integers for timestamps.
 */
export class ParquetWriter {
  /** The schema that it was opened with. */
  readonly schema: ParquetSchema
  readonly #output: Output
  #rowGroupSize: number
  #calls = 0
  #closed = false

  private constructor(schema: ParquetSchema, output: Output) {
    this.schema = schema
    this.#output = output
    this.#rowGroupSize = output.rowGroupRows
  }

  /**
   * Starts a file at a path. It is written under a temporary name, and appears or is replaced when the writer is
   * closed.
   */
  static async openFile(
    schema: ParquetSchema,
    path: string | Uint8Array | URL,
    options?: WriterOptions,
  ): Promise<ParquetWriter> {
    return ParquetWriter.#open(schema, ArrayBuffer.isView(path) ? new TextDecoder().decode(path) : path, options)
  }

  /**
   * Starts a file on a Node `Writable`, a web `WritableStream`, or an object with `write(chunk, callback)` and
   * `end(callback)`. Closing the writer ends the stream.
   */
  static async openStream(
    schema: ParquetSchema,
    stream: WriteStreamMinimal | WritableStream,
    options?: WriterOptions,
  ): Promise<ParquetWriter> {
    return ParquetWriter.#open(schema, targetOf(stream), options)
  }

  static async #open(schema: ParquetSchema, target: Target, options?: WriterOptions): Promise<ParquetWriter> {
    if (!(schema instanceof ParquetSchema)) throw invalidArgument('the schema', 'a ParquetSchema', schema)
    const { openOutput } = await import('./output.js')
    return new ParquetWriter(schema, await openOutput(schema, target, options ?? {}))
  }

  /** True once `close` has been called. */
  get closed(): boolean {
    return this.#closed
  }

  /** The most rows in a row group. */
  get rowGroupSize(): number {
    return this.#rowGroupSize
  }

  set rowGroupSize(rows: number) {
    this.setRowGroupSize(rows)
  }

  /**
   * Adds a row. As in parquetjs, keys that the schema lacks are passed over. If a value does not fit, the call rejects
   * with the row's number and column, and the writer carries on without that row.
   *
   * It takes the values that a {@link ParquetCursor} gives, and these:
   *
   * | Column | Also takes |
   * | --- | --- |
   * | BOOLEAN | 0 and 1 |
   * | Integers, and times and timestamps that a cursor gives as counts | A `bigint`, a number below 2^53, or digits as text. A 64-bit integer takes a `Date`, for its milliseconds. |
   * | FLOAT, DOUBLE | A numeral as text, or an exact `bigint`. A FLOAT stores the nearest float. |
   * | DECIMAL | A number, exact text, a whole `bigint`, or unscaled bytes |
   * | UTF8, ENUM | UTF-8 bytes |
   * | Other bytes | A `Uint8Array`, or text |
   * | DATE | Any `Date`, for its day in UTC, an ISO date, or days since 1970 |
   * | TIMESTAMP_MILLIS, TIMESTAMP_MICROS | ISO text with a zone, or a count of the column's unit |
   * | A repeated field | One value, `null`, or nothing |
   */
  appendRow(row: ParquetRecord): Promise<void> {
    try {
      this.#checkOpen()
      return this.#output.writer.write(this.#output.accept(row, this.#calls++))
    } catch (error) {
      return Promise.reject(error)
    }
  }

  /** Sets a key of the footer's key-value metadata. */
  setMetadata(key: string, value: string): void {
    this.#checkOpen()
    this.#output.writer.setMetadata(String(key), String(value))
  }

  /** Sets the most rows in a row group. */
  setRowGroupSize(rows: number): void {
    this.#output.writer.setRowGroupRows(checkRows('the size of a row group', rows))
    this.#rowGroupSize = rows
  }

  /** Sets the most rows in a page. */
  setPageSize(rows: number): void {
    this.#output.writer.setPageRows(checkRows('the size of a page', rows))
  }

  /** Settles when the whole file is stored. A second call is an error. */
  async close(callback?: () => void): Promise<void> {
    this.#checkOpen()
    this.#closed = true
    await this.#output.writer.close()
    callback?.()
  }

  /** @internal */
  abort(reason: unknown): Promise<void> {
    this.#closed = true
    return this.#output.writer.abort(reason)
  }

  #checkOpen(): void {
    if (this.#closed) throw new InvalidArgumentError('writer was closed')
  }
}
