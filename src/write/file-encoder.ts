// A whole file as bytes, from rows and batches. Rows are encoded at once, and compressed and laid out later.

import type { Pieces } from '../base/bytes.js'
import { lazy } from '../base/lazy.js'
import { LISTENING_MS, pace } from '../base/pace.js'
import type { FileMetadata, SortingColumn } from '../format/metadata.js'
import { rowsKeptBy } from '../scan/lineage.js'
import type { Scan } from '../scan/scan.js'
import { fieldNamed } from '../schema/lookup.js'
import type { StoredField } from '../schema/stored-field.js'
import type { Batch } from '../vector/batch.js'
import { encodeArrowSchema, needsArrowSchema } from './arrow-schema.js'
import { CompressQueue } from './compress/queue.js'
import { EncodeContext, type KnownSource, runAtOnce, type Steps } from './encode/context.js'
import { acquireEncodeArena, releaseEncodeArena } from './encode/kernels.js'
import { type StoredPage, stored } from './encode/page.js'
import { FileLayout, type StoredChunk } from './file-layout.js'
import { Intake } from './input/intake.js'
import { COPY, DIALECT, WORK, type WriteOptions } from './options.js'
import { type EncodedGroup, RowGroups } from './row-groups.js'
import { leavesOf } from './schema/leaves.js'

/** Only a scan that has an order needs it. */
const sorting = lazy(() => import('./sorting-columns.js'))

const DEFAULT_ROW_GROUP_ROWS = 1 << 20
export const DEFAULT_ROW_GROUP_BYTES: number = 128 << 20
const DEFAULT_PAGE_ROWS = 20_000
const DEFAULT_PAGE_BYTES = 1 << 20
/** How much of a row group may be encoded while the one before is being stored. */
const MOST_FILL_AHEAD = 1 / 4

/** What a finished write has stored. */
export interface WriteSummary {
  /** The number of rows. */
  readonly rows: number
  /** The number of row groups. */
  readonly rowGroups: number
  /** The size of the file. */
  readonly bytes: number
  /** For a folder, the paths of the new files. The other figures are then their sums. */
  readonly files?: readonly string[]
}

/** About the most that a file takes so far. Rows count as they are in memory until their row group is laid out. */
export interface FileSizes {
  /** The row groups that have ended, and the footer. */
  readonly ended: number
  readonly open: number
}

/** Rows that are divided among files are as if they had been sorted. */
export async function knownSourceOf(
  scan: Scan<unknown, unknown> | undefined,
  signal: AbortSignal | undefined,
  isDivided = false,
): Promise<KnownSource> {
  const kept = scan ? rowsKeptBy(scan) : 'some'
  const rowsKept = isDivided && kept === 'all' ? 'reordered' : kept
  if (!scan || rowsKept !== 'reordered') return { rowsKept }
  const { sortedCategoriesOf } = await import('../scan/preview.js')
  return { rowsKept, sortedCategories: await sortedCategoriesOf(scan, signal, rowsKept) }
}

export class FileEncoder {
  readonly metadata: Map<string, string>
  readonly #context: EncodeContext
  readonly #layout: FileLayout
  readonly #signal: AbortSignal
  readonly #intake: Intake<RowGroups>
  #options: WriteOptions
  #sortingColumns: readonly SortingColumn[] = []
  #mark = 0
  #storedGroups = 0
  /** What the row groups that have been laid out took in memory. */
  #laidOutBytes = 0

  private constructor(context: EncodeContext, layout: FileLayout, options: WriteOptions, signal: AbortSignal) {
    this.#signal = signal
    this.metadata = new Map(Object.entries(options.metadata ?? {}))
    this.#context = context
    this.#layout = layout
    this.#options = options
    this.#intake = new Intake(options, context, fields => this.#start(fields))
  }

  /** `signal` ends whatever it has under way. */
  static async create(options: WriteOptions, signal: AbortSignal): Promise<FileEncoder> {
    const { codec = 'snappy', compressionLevel, pageRows = DEFAULT_PAGE_ROWS, pageBytes = DEFAULT_PAGE_BYTES } = options
    const { scan, known } = options[COPY] ?? {}
    const threads = options.threads ?? scan?.description.options.threads
    await scan?.ready()
    if (scan?.description.steps.order) await sorting.load()
    const source = known ?? (await knownSourceOf(scan, options.signal))
    const [arena, queue] = await Promise.all([
      acquireEncodeArena(),
      CompressQueue.create({ codec, level: compressionLevel, threads, signal, work: options[WORK] }),
    ])
    const limits = { pageRows, pageBytes, pageVersion: options[DIALECT]?.pageVersion }
    return new FileEncoder(new EncodeContext(arena, queue, limits, source), new FileLayout(codec), options, signal)
  }

  /** Whether `drain` has been left anything to do since this was last asked. */
  hasNewWork(): boolean {
    const mark = this.#context.queue.count + (this.#intake.outlet?.count ?? 0)
    const hasMoved = mark !== this.#mark
    this.#mark = mark
    return hasMoved || this.#intake.isBehind
  }

  /** Whether more may be added before `drain` has ended, which keeps the threads busy between row groups. */
  get mayRunAhead(): boolean {
    const groups = this.#intake.outlet
    return groups !== undefined && groups.count - this.#storedGroups <= 1 && groups.fill < MOST_FILL_AHEAD
  }

  /** Once the schema is known. */
  get sizes(): FileSizes {
    const { outlet: groups, schema } = this.#intake.started()
    const laidOut = this.#layout.length + this.#layout.endBytes(schema.leaves.length)
    return { ended: laidOut + groups.endedBytes - this.#laidOutBytes, open: groups.heldBytes }
  }

  /** Lets the event loop turn between steps, and compression keep up with them. */
  async runPaced(steps: Iterable<void>): Promise<void> {
    for (const _ of steps) {
      await this.#context.queue.room()
      await pace(this.#signal, LISTENING_MS)
    }
  }

  /** Encodes the rows that wait, starts to compress their pages, and has `store` write the row groups that have ended. */
  async drain(store: (pieces: Pieces) => Promise<void>): Promise<void> {
    const { queue } = this.#context
    const intake = this.#intake
    if (!intake.outlet) return
    await this.runPaced(intake.catchUp())
    const groups = intake.outlet.ended.splice(0)
    await (groups.length > 0 ? queue.finished() : queue.started())
    for (const group of groups) {
      await this.runPaced(this.#layOut(group))
      await store(this.#layout.take())
      this.#storedGroups++
      const pages = group.chunks.flatMap(({ dictionary, pages }) => (dictionary ? [dictionary, ...pages] : pages))
      queue.recycle(pages.flatMap(({ blocks }) => blocks))
    }
  }

  /** Anything that `Writer.write` takes. */
  add(rows: unknown): void {
    if (!this.isColumnar(rows)) this.addRows(rows)
    else for (const batch of this.batchesIn(rows)) runAtOnce(this.addBatch(batch))
  }

  /** A row, or an array of rows. */
  addRows(rows: unknown): void {
    this.#intake.addRows(rows)
  }

  isColumnar(rows: unknown): boolean {
    return this.#intake.isColumnar(rows)
  }

  batchesIn(rows: unknown): Iterable<Batch<unknown>> {
    return this.#intake.batchesIn(rows)
  }

  /** The batch is one that `batchesIn` has given. */
  addBatch(batch: Batch<unknown>): Steps {
    this.#context.queue.suggestThreads(batch.contents.views[0]?.options.threads)
    return this.#intake.addBatch(batch)
  }

  setRowGroupRows(rowGroupRows: number): void {
    this.#options = { ...this.#options, rowGroupRows }
    runAtOnce(this.#intake.encodeBuilt())
    if (this.#intake.outlet) this.#intake.outlet.maxRows = rowGroupRows
  }

  setPageRows(pageRows: number): void {
    runAtOnce(this.#intake.encodeBuilt())
    this.#context.limits.pageRows = pageRows
  }

  *endRowGroup(): Steps {
    if (!this.#intake.isBlank) yield* this.finish()
  }

  /** Encodes the last rows. */
  *finish(): Steps {
    const { outlet } = this.#intake.started()
    yield* this.#intake.encodeBuilt()
    yield* outlet.endGroup()
  }

  /** Gives the file's end, once all its row groups have been drained. */
  async end(): Promise<{ pieces: Pieces; summary: WriteSummary; footer: FileMetadata }> {
    const { schema, fields, outlet } = this.#intake.started()
    const { rowCount } = this.#intake
    const { metadata } = this
    const { observations } = outlet
    this.#options[COPY]?.amend?.(metadata, name => observations.categories.get(fieldNamed(fields, name) as StoredField))
    if (fields.some(needsArrowSchema))
      metadata.set('ARROW:schema', await encodeArrowSchema(fields, observations, metadata))
    const elements = schema.toSchemaElements()
    const footer = this.#layout.end(this.#options[DIALECT]?.annotate(elements) ?? elements, metadata)
    releaseEncodeArena(this.#context.arena)
    const summary = { rows: rowCount, rowGroups: this.#layout.rowGroupCount, bytes: this.#layout.length }
    return { pieces: this.#layout.take(), summary, footer }
  }

  *#layOut({ chunks, rows, bytes }: EncodedGroup): Steps {
    const storedChunks: StoredChunk[] = []
    for (const chunk of chunks) {
      const dictionary = chunk.dictionary && (yield* stored(this.#context, chunk.dictionary, true))
      const pages: StoredPage[] = []
      for (const page of chunk.pages) pages.push(yield* stored(this.#context, page, false))
      storedChunks.push({ ...chunk, dictionary, pages })
    }
    this.#layout.addRowGroup(storedChunks, rows, this.#sortingColumns)
    this.#laidOutBytes += bytes
  }

  #start(fields: readonly StoredField[]): RowGroups {
    const { rowGroupRows = DEFAULT_ROW_GROUP_ROWS, rowGroupBytes = DEFAULT_ROW_GROUP_BYTES } = this.#options
    const { scan, isVerbatim } = this.#options[COPY] ?? {}
    if (scan?.description.steps.order && isVerbatim)
      this.#sortingColumns = sorting.loaded.sortingColumnsOf(scan, fields)
    return new RowGroups(this.#context, leavesOf(fields, this.#options), rowGroupRows, rowGroupBytes)
  }
}
