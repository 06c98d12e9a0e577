import { invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import type { Target } from '../../write/sinks/open-sink.js'
import { targetOf, type WriteStreamMinimal } from './callback-sink.js'
import type { ParquetRecord } from './definition.js'
import type { Output } from './output.js'
import { checkRows } from './row-counts.js'
import { ParquetSchema } from './schema.js'
import type { WriterOptions } from './write-options.js'

/** Writes one file, a row at a time. */
export class ParquetWriter {
  /** The one that it was opened with. */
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

  /** The file appears, or is replaced, when the writer is closed. */
  static async openFile(
    schema: ParquetSchema,
    path: string | Uint8Array | URL,
    options?: WriterOptions,
  ): Promise<ParquetWriter> {
    return ParquetWriter.#open(schema, ArrayBuffer.isView(path) ? new TextDecoder().decode(path) : path, options)
  }

  /** Closing the writer ends the stream. */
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

  /** A row that does not fit is left out: the call rejects, and the writer carries on. */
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
