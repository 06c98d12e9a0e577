import { Transform, type TransformCallback } from 'node:stream'
import type { ParquetRecord } from './definition.js'
import type { ParquetSchema } from './schema.js'
import type { WriterOptions } from './write-options.js'
import { ParquetWriter } from './writer.js'

/** What can be asked of a transformer's writer. */
type Settings = Pick<ParquetWriter, 'setMetadata' | 'setRowGroupSize' | 'setPageSize'>

/** A Node `Transform` that takes rows, and gives the bytes of a file. Browsers do not have it. */
export class ParquetTransformer extends Transform {
  /** Each call applies to the rows that are transformed after it. */
  readonly writer: Settings
  #writer: ParquetWriter | undefined
  /** Calls that came while the writer was loading. */
  readonly #early: ((writer: ParquetWriter) => void)[] = []
  readonly #schema: ParquetSchema
  readonly #options: WriterOptions | undefined

  constructor(schema: ParquetSchema, options?: WriterOptions) {
    super({ writableObjectMode: true })
    this.#schema = schema
    this.#options = options
    const apply = (call: (writer: ParquetWriter) => void): void => {
      if (this.#writer) call(this.#writer)
      else this.#early.push(call)
    }
    this.writer = {
      setMetadata: (key, value) => apply(writer => writer.setMetadata(key, value)),
      setRowGroupSize: rows => apply(writer => writer.setRowGroupSize(rows)),
      setPageSize: rows => apply(writer => writer.setPageSize(rows)),
    }
  }

  /** @internal */
  override _construct(done: (error?: Error | null) => void): void {
    this.#open().then(() => done(), done)
  }

  /** @internal */
  override _transform(row: ParquetRecord, _encoding: string, done: TransformCallback): void {
    this.#writer?.appendRow(row).then(() => done(), done)
  }

  /** @internal */
  override _flush(done: TransformCallback): void {
    this.#writer?.close().then(() => done(), done)
  }

  /** @internal */
  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (this.#writer?.closed === false) void this.#writer.abort(error ?? undefined)
    done(error)
  }

  async #open(): Promise<void> {
    // A Transform takes no more rows while its output is full, so the bytes need not wait too.
    const bytes = new WritableStream<Uint8Array>({ write: chunk => void this.push(chunk) })
    this.#writer = await ParquetWriter.openStream(this.#schema, bytes, this.#options)
    for (const call of this.#early.splice(0)) call(this.#writer)
  }
}
