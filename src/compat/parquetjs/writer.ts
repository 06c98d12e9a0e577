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
