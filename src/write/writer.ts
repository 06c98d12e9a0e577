import { onAbort } from '../base/abort.js'
import { checkInteger, checkMethods } from '../base/arguments.js'
import { InvalidArgumentError, locate } from '../base/errors.js'
import type { FileMetadata } from '../format/metadata.js'
import { type Sink, UnconfirmedWriteError } from '../io/sink.js'
import type { FileSchema } from '../schema/file-schema.js'
import { runAtOnce } from './encode/context.js'
import { FileEncoder, type FileSizes, type WriteSummary } from './file-encoder.js'
import { arrowInput, isArrow, type Rows } from './input/source.js'
import { aText, checkWriteOptions, type WriteOptions } from './options.js'

/** Nothing for a program whose `lib` lacks the symbol, so that these types compile there too. */
type AsyncDisposeKey = SymbolConstructor extends { readonly asyncDispose: infer Key extends symbol } ? Key : never

/** With `await using`, a writer that has not been closed is aborted at the end of its block. */
// biome-ignore lint/correctness/noUnusedVariables: a merged declaration must repeat the class's parameters
export interface Writer<Row = Record<string, unknown>> extends Record<AsyncDisposeKey, () => Promise<void>> {}

/**
 * Writes one file, a piece at a time. {@link createWriter} makes one.
 *
 * Any error ends the writer, leaves no file, and aborts or destroys a stream. An open writer holds no worker thread, so
 * any number may be open at once.
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the constructor defines the method
export class Writer<Row = Record<string, unknown>> {
  /** @internal Set once it is closed. */
  footer: FileMetadata | undefined
  readonly #sink: Sink
  readonly #unlisten: () => void
  readonly #failed: AbortController
  /** Undefined once it has ended, which frees its memory. */
  #encoder: FileEncoder | undefined
  /** Settles when the sink has taken all so far. */
  #stored: Promise<void> = Promise.resolve()
  #closed: Promise<WriteSummary> | undefined
  #isWhole = false
  #discarded: Promise<void> | undefined

  static {
    checkMethods(Writer, { abort: 1 })
  }

  private constructor(encoder: FileEncoder, sink: Sink, failed: AbortController, signal: AbortSignal | undefined) {
    this.#failed = failed
    this.#encoder = encoder
    this.#sink = sink
    this.#unlisten = onAbort(signal, () => this.abort(signal?.reason))
    // A polyfill may have run since this module did. Compilers fall back on the second symbol.
    const asyncDispose = Symbol.asyncDispose ?? Symbol.for('Symbol.asyncDispose')
    Object.defineProperty(this, asyncDispose, { value: () => this.#dispose() })
  }

  /** @internal The target is opened before any wait, during which a stream's error would go unheard and end the process. */
  static async open<Row>(
    openSink: () => Promise<Sink>,
    options: WriteOptions,
    prepare?: () => Promise<FileSchema | undefined>,
  ): Promise<Writer<Row>> {
    checkWriteOptions('options', options)
    const { signal } = options
    signal?.throwIfAborted()
    const settings = { ...options }
    const sink = await openSink()
    try {
      const failed = new AbortController()
      settings.schema = (await prepare?.()) ?? settings.schema
      const encoder = await FileEncoder.create(settings, failed.signal)
      signal?.throwIfAborted()
      return new Writer(encoder, sink, failed, signal)
    } catch (error) {
      await sink.abort(error)
      throw error
    }
  }

  /** @internal Aborted when the writer fails. */
  get failed(): AbortSignal {
    return this.#failed.signal
  }

  /** @internal */
  get sizes(): FileSizes {
    return this.#live().sizes
  }

  /** @internal Settles when the row groups that have ended are stored. */
  get stored(): Promise<void> {
    return this.#stored
  }

  /**
   * Adds a row, an array of rows, a batch, {@link Columns} or an Arrow table. It copies them before it returns, so you
   * may reuse your objects, and it holds the thread for that long. Await it, so that memory stays bounded by the row
   * group.
   */
  write(rows: Rows<Row>): Promise<void> {
    return this.#encode(encoder => encoder.add(rows))
  }

  /** @internal As `write`, but the event loop turns while vectors are encoded. No other call may be made until it settles. */
  writePaced(rows: Rows<Row>): Promise<void> {
    return this.#encoder?.isColumnar(rows) ? this.#writeBatches(rows) : this.#encode(encoder => encoder.addRows(rows))
  }

  /** @internal The same for `flush`. */
  async flushPaced(): Promise<void> {
    const encoder = this.#live()
    await this.#located(encoder.runPaced(encoder.endRowGroup()))
    await this.#storeOutput(encoder)
  }

  /** Ends the current row group, so that the next row starts another. */
  flush(): Promise<void> {
    return this.#encode(encoder => runAtOnce(encoder.endRowGroup()))
  }

  /** Sets a key of the footer's key-value metadata. */
  setMetadata(key: string, value: string): void {
    aText('the key', key)
    aText('the value', value)
    this.#live().metadata.set(key, value)
  }

  /** @internal */
  setRowGroupRows(rows: number): void {
    this.#live().setRowGroupRows(checkInteger('the rows in a row group', rows, 1))
  }

  /** @internal */
  setPageRows(rows: number): void {
    this.#live().setPageRows(checkInteger('the rows in a page', rows, 1))
  }

  /** Ends the file, and settles when all of it is stored. Only then does the file appear at its path. */
  close(): Promise<WriteSummary> {
    this.#closed ??= this.#close()
    return this.#closed
  }

  /** Discards the file, unless it has been closed. Calls that are waiting, and later ones, reject with the reason. */
  abort(reason: unknown = new DOMException('the write was aborted', 'AbortError')): Promise<void> {
    if (this.#isWhole) return Promise.resolve()
    this.#encoder = undefined
    this.#unlisten()
    this.#failed.abort(reason)
    this.#discarded ??= this.#sink.abort(reason)
    return this.#discarded
  }

  /** A `close` that is under way goes on, and its caller hears how it ends. */
  async #dispose(): Promise<void> {
    await (this.#closed?.catch(() => {}) ?? this.abort())
  }

  async #writeBatches(rows: Rows<Row>): Promise<void> {
    try {
      if (isArrow(rows)) await arrowInput.load()
      const encoder = this.#live()
      for (const batch of encoder.batchesIn(rows)) {
        await encoder.runPaced(encoder.addBatch(batch))
        const stored = this.#storeOutput(encoder)
        if (!encoder.mayRunAhead) await stored
      }
    } catch (error) {
      await this.#fail(this.failed.aborted ? error : locate(error, { file: this.#sink.name }))
    }
  }

  #live(): FileEncoder {
    if (this.#encoder) return this.#encoder
    throw this.#whyEnded()
  }

  #whyEnded(): unknown {
    const { aborted, reason } = this.failed
    return aborted ? reason : new InvalidArgumentError('the writer is closed', { file: this.#sink.name })
  }

  #encode(work: (encoder: FileEncoder) => void): Promise<void> {
    const encoder = this.#encoder
    if (!encoder) return this.#refuse()
    try {
      work(encoder)
    } catch (error) {
      return this.#fail(locate(error, { file: this.#sink.name }))
    }
    return this.#storeOutput(encoder)
  }

  #storeOutput(encoder: FileEncoder): Promise<void> {
    if (encoder.hasNewWork()) this.#store(() => this.#located(encoder.drain(pieces => this.#sink.write(pieces))))
    return this.#stored
  }

  #located<T>(work: Promise<T>): Promise<T> {
    return work.catch(error => this.#fail(locate(error, { file: this.#sink.name })))
  }

  #store(step: () => Promise<void>): void {
    const stored = this.#stored.then(() => {
      this.failed.throwIfAborted()
      return step()
    })
    this.#stored = stored.catch(error => this.#fail(error))
    // A caller who does not wait here hears of it from the next call.
    this.#stored.catch(() => {})
  }

  async #close(): Promise<WriteSummary> {
    const encoder = this.#encoder
    if (!encoder) return this.#refuse()
    this.#encoder = undefined
    await this.#stored
    await this.#located(encoder.runPaced(encoder.finish()))
    await this.#storeOutput(encoder)
    const { pieces, summary, footer } = await this.#located(encoder.end())
    this.#store(() => this.#sink.write(pieces))
    this.#store(() => this.#sink.close())
    await this.#stored
    this.#unlisten()
    this.#isWhole = true
    this.footer = footer
    return summary
  }

  /** Rejects only when the target has been cleaned up. */
  async #fail(error: unknown): Promise<never> {
    await this.abort(error)
    // An abort's own reason would promise that there is no file.
    throw error instanceof UnconfirmedWriteError ? error : this.failed.reason
  }

  async #refuse(): Promise<never> {
    await this.#discarded
    throw this.#whyEnded()
  }
}
