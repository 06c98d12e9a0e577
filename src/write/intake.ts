// Takes rows and batches, in order, once the schema is known.

import { locate } from '../base/errors.js'
import type { FileSchema } from '../schema/file-schema.js'
import { type StoredField, storedFields } from '../schema/stored-field.js'
import { encodedVariants } from '../variant/writer.js'
import { Batch, RowView } from '../vector/batch.js'
import type { StructVector, Vector } from '../vector/vector.js'
import { type EncodeContext, runAtOnce, type Steps } from './encode/context.js'
import type { WriteOptions } from './options.js'
import { RowGroups } from './row-groups.js'
import { leavesOf } from './schema/leaves.js'
import type { Builder, Gauge } from './values/builder.js'
import { Conformer } from './values/conform.js'
import { misfit, renumbered } from './values/misfit.js'
import { rowBuilder } from './values/nested-builders.js'

const DEFAULT_ROW_GROUP_ROWS = 1 << 20
const DEFAULT_ROW_GROUP_BYTES = 128 << 20

/** Rows go to the encoders this many at a time, or this much. */
export const BUILT_ROWS = 8192
const BUILT_BYTES = 8 << 20
/** Rows are built column by column in runs of this many, which stay in the processor's cache. */
const RUN_ROWS = 256

export class Intake {
  readonly schema: FileSchema
  readonly fields: readonly StoredField[]
  readonly groups: RowGroups
  readonly #context: EncodeContext
  readonly #gauge: Gauge = { bytes: 0 }
  readonly #builtBytes: number
  #builder: Builder
  #built = 0
  #encoded = 0
  /** Built rows that have yet to be encoded. They lie in the builder's memory, so no row is built meanwhile. */
  #encoding: Steps | undefined

  constructor(schema: FileSchema, context: EncodeContext, options: WriteOptions) {
    const { rowGroupRows = DEFAULT_ROW_GROUP_ROWS, rowGroupBytes = DEFAULT_ROW_GROUP_BYTES } = options
    this.schema = schema
    this.#context = context
    this.fields = storedFields(schema)
    this.groups = new RowGroups(context, leavesOf(this.fields, options), rowGroupRows, rowGroupBytes)
    this.#builder = rowBuilder(this.fields, this.#gauge)
    this.#builtBytes = Math.min(BUILT_BYTES, rowGroupBytes)
  }

  get rowCount(): number {
    return this.#encoded + this.#built
  }

  /** Whether rows wait for `catchUp`. The next call would otherwise encode them at once. */
  get isBehind(): boolean {
    return this.#encoding !== undefined
  }

  addRow(row: unknown): void {
    if (this.#encoding) runAtOnce(this.#encoding)
    try {
      if (row === null || row === undefined) throw misfit(row, 'a row, which is an object')
      this.#builder.append(row)
    } catch (error) {
      throw locate(error, { row: this.rowCount })
    }
    this.#built++
    if (this.#room === 0) this.#takeBuilt()
  }

  /** Adds the rows from `start` on. */
  addRows(rows: readonly unknown[], start: number): void {
    let next = start
    while (rows.length - next >= RUN_ROWS) {
      runAtOnce(this.encodeBuilt())
      if (!this.#buildRuns(rows, next)) break
      next += this.#built
    }
    if (this.#room === 0) this.#takeBuilt()
    for (; next < rows.length; next++) this.addRow(rows[next])
  }

  *addBatch(batch: Batch<unknown>): Steps {
    const { length } = batch
    const { views, vectors, origin } = batch.contents
    if (length === 0) return
    yield* this.encodeBuilt()
    const fields = views.map(({ field }) => field)
    const { int96Zone, time } = views[0]?.options ?? {}
    let conformed: Vector[] | undefined
    try {
      conformed = new Conformer(this.#context, int96Zone).columns({ fields, vectors, length }, this.fields)
    } catch (error) {
      throw this.#numbered(error)
    }
    if (conformed) yield* this.#encode(conformed, length)
    else {
      // These forms lose nothing, whatever the scan's own options are.
      const view = new RowView(fields, { map: 'entries', int96Zone, time, variants: encodedVariants() })
      const rows = new Batch(view, { length, vectors }, origin)
      for (let start = 0; start < length; start += RUN_ROWS) {
        for (const row of rows.rowsIn(start, Math.min(start + RUN_ROWS, length))) this.addRow(row)
        yield* this.catchUp()
        yield
      }
    }
  }

  catchUp(): Iterable<void> {
    return this.#encoding ?? []
  }

  *encodeBuilt(): Steps {
    yield* this.catchUp()
    this.#takeBuilt()
    yield* this.catchUp()
  }

  #takeBuilt(): void {
    if (this.#built === 0) return
    const { children, length } = this.#builder.take() as StructVector
    this.#built = 0
    this.#gauge.bytes = 0
    this.#encoding = this.#encode(children, length)
  }

  /** How many more rows may be built. */
  get #room(): number {
    if (this.#gauge.bytes >= this.#builtBytes) return 0
    return Math.max(0, Math.min(BUILT_ROWS, this.groups.maxRows) - this.#built)
  }

  /** False, with nothing built, if the rows have to be taken one by one: to name the first misfit, or for their size. */
  #buildRuns(rows: readonly unknown[], start: number): boolean {
    try {
      // The first run is one row, which shows how many fit.
      for (let length = 1; length > 0; ) {
        const run = rows.slice(start + this.#built, start + this.#built + length)
        this.#builder.appendAll(run, length)
        this.#built += length
        const fitting = Math.ceil((this.#builtBytes / this.#gauge.bytes - 1) * this.#built)
        length = Math.min(RUN_ROWS, fitting, this.#room, rows.length - start - this.#built)
      }
      return true
    } catch {
      this.#builder = rowBuilder(this.fields, this.#gauge)
      this.#built = 0
      this.#gauge.bytes = 0
      return false
    }
  }

  *#encode(vectors: readonly Vector[], length: number): Steps {
    try {
      yield* this.groups.append({ vectors, length })
    } catch (error) {
      throw this.#numbered(error)
    }
    this.#encoded += length
    this.#encoding = undefined
  }

  #numbered(error: unknown): unknown {
    return renumbered(error, row => this.#encoded + row)
  }
}
