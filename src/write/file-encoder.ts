// A whole file as bytes, from rows and batches. It waits only to start and to end.

import type { Pieces } from '../base/bytes.js'
import type { FileSchema } from '../schema/file-schema.js'
import { fieldNamed } from '../schema/lookup.js'
import type { StoredField } from '../schema/stored-field.js'
import { Batch } from '../vector/batch.js'
import { encodeArrowSchema, needsArrowSchema } from './arrow-schema.js'
import { loadCompressor } from './compress/compressors.js'
import { EncodeContext } from './encode/context.js'
import { acquireEncodeArena, releaseEncodeArena } from './encode/kernels.js'
import { FileLayout } from './file-layout.js'
import { Intake } from './intake.js'
import { COPY, DIALECT, type WriteOptions } from './options.js'
import { Sample } from './schema/infer.js'
import { outputSchemaOf, outputSchemaOfFields } from './schema/output-schema.js'

const DEFAULT_PAGE_ROWS = 20_000
const DEFAULT_PAGE_BYTES = 1 << 20

/** What a finished file holds. */
export interface WriteSummary {
  /** In all row groups. */
  readonly rows: number
  /** How many there are. */
  readonly rowGroups: number
  /** The file's size. */
  readonly bytes: number
}

export class FileEncoder {
  readonly metadata: Map<string, string>
  readonly #context: EncodeContext
  readonly #layout: FileLayout
  #options: WriteOptions
  #sample = new Sample()
  #intake: Intake | undefined

  private constructor(context: EncodeContext, layout: FileLayout, options: WriteOptions) {
    this.metadata = new Map(Object.entries(options.metadata ?? {}))
    this.#context = context
    this.#layout = layout
    this.#options = options
    if (options.schema) this.#start(outputSchemaOf(options.schema, options))
  }

  static async create(options: WriteOptions): Promise<FileEncoder> {
    const { codec = 'snappy', compressionLevel, pageRows = DEFAULT_PAGE_ROWS, pageBytes = DEFAULT_PAGE_BYTES } = options
    const [arena, compress] = await Promise.all([acquireEncodeArena(), loadCompressor(codec, compressionLevel)])
    const limits = { pageRows, pageBytes, pageVersion: options[DIALECT]?.pageVersion }
    return new FileEncoder(
      new EncodeContext(arena, compress, limits, options[COPY]?.scan?.hasAllRows ?? false),
      new FileLayout(codec),
      options,
    )
  }

  /** The bytes of the row groups that have ended since the last call, and of the file's end once that has come. */
  take(): Pieces {
    return this.#layout.take()
  }

  /** A row, an array of rows, or a batch. */
  add(rows: unknown): void {
    if (Array.isArray(rows)) this.#addRows(rows)
    else if (rows instanceof Batch) this.#addBatch(rows)
    else this.#addRow(rows)
  }

  setRowGroupRows(rowGroupRows: number): void {
    this.#options = { ...this.#options, rowGroupRows }
    this.#intake?.encodeBuilt()
    if (this.#intake) this.#intake.groups.maxRows = rowGroupRows
  }

  setPageRows(pageRows: number): void {
    this.#intake?.encodeBuilt()
    this.#context.limits.pageRows = pageRows
  }

  endRowGroup(): void {
    if (!this.#intake && this.#sample.rows.length === 0) return
    const intake = this.#started()
    intake.encodeBuilt()
    intake.groups.endGroup()
  }

  async end(): Promise<WriteSummary> {
    const { schema, fields, rowCount, groups } = this.#started()
    this.endRowGroup()
    const { metadata } = this
    const { observations } = groups
    this.#options[COPY]?.amend?.(metadata, name => observations.categories.get(fieldNamed(fields, name) as StoredField))
    if (fields.some(needsArrowSchema))
      metadata.set('ARROW:schema', await encodeArrowSchema(fields, observations, metadata))
    const elements = schema.toSchemaElements()
    this.#layout.end(this.#options[DIALECT]?.annotate(elements) ?? elements, metadata)
    releaseEncodeArena(this.#context.arena)
    return { rows: rowCount, rowGroups: this.#layout.rowGroupCount, bytes: this.#layout.length }
  }

  #addRows(rows: readonly unknown[]): void {
    let sampled = 0
    while (!this.#intake && sampled < rows.length) this.#addRow(rows[sampled++])
    this.#intake?.addRows(rows, sampled)
  }

  #addRow(row: unknown): void {
    if (this.#intake) this.#intake.addRow(row)
    else {
      this.#sample.add(row)
      if (this.#sample.isFull) this.#started()
    }
  }

  #addBatch(batch: Batch<unknown>): void {
    if (!this.#intake && this.#sample.rows.length === 0) {
      const fields = batch.contents.views.map(({ field }) => field as StoredField)
      this.#start(outputSchemaOfFields(fields, this.#options))
    }
    this.#started().addBatch(batch)
  }

  #start(schema: FileSchema): Intake {
    this.#intake = new Intake(schema, this.#context, this.#layout, this.#options)
    return this.#intake
  }

  #started(): Intake {
    if (this.#intake) return this.#intake
    const sample = this.#sample
    this.#sample = new Sample()
    const intake = this.#start(outputSchemaOf(sample.schema(), {}))
    for (const row of sample.rows) intake.addRow(row)
    return intake
  }
}
