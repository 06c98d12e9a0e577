// A task's input: its bytes, and the columns that are made of them.

import { DecryptionError } from '../../base/errors.js'
import { memoized } from '../../base/lazy.js'
import { checkBatchBytes, limitExceeded } from '../../base/limits.js'
import { pace } from '../../base/pace.js'
import { countRows } from '../../base/row-ranges.js'
import type { ChunkEncryption } from '../../crypto/modules.js'
import { DecodeContext, type DecodeOptions } from '../../decode/context.js'
import { type DictionaryCounts, MOST_COUNTED_ROWS } from '../../decode/dictionary-counts.js'
import { loadReaders, readerFor } from '../../decode/field-reader.js'
import type { FieldReader, ReaderOptions } from '../../decode/leaf-reader.js'
import { type Decoding, type RowSelection, selectedCount } from '../../decode/page-supply.js'
import { constantVector } from '../../expr/constants.js'
import { type ColumnRef, columnsIn, columnsReadBy, valuesTestedIn } from '../../expr/expression.js'
import { type PageFraming, PageReader } from '../../file/page-reader.js'
import { loadDecryption } from '../../file/parquet-file.js'
import type { ReadRange } from '../../format/footer.js'
import { type DirectReader, readExactly } from '../../io/byte-source.js'
import { BufferedWindow, type ByteWindow, DirectWindow } from '../../io/byte-window.js'
import { mergeReads } from '../../io/range-reads.js'
import { type Field, isNested } from '../../schema/field.js'
import { fieldAt } from '../../schema/lookup.js'
import type { StoredColumn, StoredField } from '../../schema/stored-field.js'
import type { Part } from '../../vector/assemble.js'
import type { Selection } from '../../vector/selection.js'
import { halvesOf, noNulls, type Vector } from '../../vector/vector.js'
import type { Workspace } from '../../wasm/workspace.js'
import type { Access, GeneratedColumn, Task, TaskChunk } from '../task.js'

/** Shared among a task's columns. */
const WINDOW_BUDGET = 16 << 20
const MIN_WINDOW_BYTES = 16 << 10
const MAX_WINDOW_BYTES = 2 << 20
/** Also the most that a scan asks for in one request, since several connections carry more than one. */
export const MAX_REMOTE_WINDOW_BYTES = 8 << 20
/** Fetching this much more takes less time than a request of its own. */
export const REMOTE_GAP_BYTES = 64 << 10
/** Up to this size, a copy costs less than a call for each page. */
const SMALL_TASK_BYTES = 256 << 10
/** The same, where a filter may leave most pages unread. */
const SMALL_FILTERED_BYTES = 32 << 10

/** A workspace serves one task at a time, and so can the buffer that goes with it. */
const smallTaskBuffers = new WeakMap<Workspace, Uint8Array>()

/** With this share of a row group's rows, as after some deletes, hardly any page can be left out. */
const MOST_ROWS = 0.9

/** Only a page of little but one repeated byte shrinks more. It may take no more memory than a row. */
const ORDINARY_COMPRESSION = 1000

export function windowBytesOf({ chunks, file }: Task): number {
  const share = Math.floor(((file.isRemote ? 2 : 1) * WINDOW_BUDGET) / Object.keys(chunks).length)
  return Math.min(Math.max(share, MIN_WINDOW_BYTES), file.isRemote ? MAX_REMOTE_WINDOW_BYTES : MAX_WINDOW_BYTES)
}

/** How one task gets its bytes. */
export class TaskInput {
  readonly #task: Task
  readonly #options: DecodeOptions
  readonly #access: Access
  readonly #direct: DirectReader | undefined
  #read: ReadRange | undefined
  readonly #windowBytes: number
  readonly #hasMostRows: boolean
  readonly #isSmall: boolean
  /** The chunks of a small task, by where each starts. */
  #small: Map<number, Uint8Array> | undefined

  constructor(task: Task, access: Access) {
    let length = 0
    for (const { start, end } of Object.values(task.chunks)) length += end - start
    const { file, verifyChecksums, limits } = task
    this.#task = task
    this.#access = access
    this.#options = { quirks: file.quirks, verifyChecksums, limits, onPageRead: () => access.meter(0, 1) }
    this.#direct = access.source.directReader?.(length)
    this.#windowBytes = windowBytesOf(task)
    this.#hasMostRows = countRows(task.rows) >= MOST_ROWS * task.rowCount
    this.#isSmall = this.#hasMostRows && length <= (task.filter.length === 0 ? SMALL_TASK_BYTES : SMALL_FILTERED_BYTES)
  }

  /** Loads what the task's decoders need, and gives what they share. */
  async contextIn(workspace: Workspace): Promise<DecodeContext> {
    await loadReaders(this.#task.reads)
    if (this.#direct && this.#isSmall) this.#small = this.#readChunks(this.#direct, workspace)
    return new DecodeContext(workspace, this.#options)
  }

  pagesOf(column: StoredColumn): PageReader {
    const { file, chunks, filter, rows } = this.#task
    const chunk = chunks[column.index]
    const { encryption } = chunk
    return new PageReader(column, chunk, {
      window: this.#windowOn(chunk),
      dataEnd: file.dataEnd,
      quirks: file.quirks,
      windowBytes: this.#windowBytes,
      // Pages that a filter leaves unread cost less to fetch than a round trip for each of the others.
      isDense: (filter.length === 0 || file.isRemote) && (this.#hasMostRows || chunk.directory !== undefined),
      rows,
      loadFraming: encryption && (() => this.#framingOf(chunk, encryption)),
      checkPageBytes: this.#checkPageBytes,
    })
  }

  /** Runs a decoding to its end, and fetches the pages that it pauses for. */
  async drive<T>(decoding: Decoding<T>): Promise<T> {
    try {
      for (let step = decoding.next(); ; step = decoding.next()) {
        if (step.done) return step.value
        await step.value.fetch()
        // The reads of many scans may end in one turn of the event loop.
        if (this.#access.signal) await pace(this.#access.signal)
      }
    } finally {
      // If the file has changed, that is the cause of any damage that was met.
      this.#direct?.pause()
    }
  }

  readonly #checkPageBytes = (stored: number, decompressed: number): void => {
    const { limits } = this.#task
    const bytes = Math.max(stored, decompressed)
    if (bytes > limits.pageBytes) throw limitExceeded(`the page takes ${bytes} bytes`, limits, 'pageBytes')
    if (decompressed > ORDINARY_COMPRESSION * stored) checkBatchBytes('the page', bytes, limits)
  }

  async #framingOf(chunk: TaskChunk, encryption: ChunkEncryption): Promise<PageFraming> {
    const { keyOf } = this.#access
    if (!keyOf) throw new DecryptionError('it is encrypted, and no keys were given')
    const [{ EncryptedFraming }, key] = await Promise.all([loadDecryption(), keyOf(encryption.key)])
    return new EncryptedFraming(chunk, encryption, key, this.#options)
  }

  readonly #readInto: DirectReader['readInto'] = (target, offset) => {
    this.#access.meter(target.length, 0)
    this.#direct?.readInto(target, offset)
  }

  /** Reads all the chunks, each run of neighbours with one call. */
  #readChunks(direct: DirectReader, workspace: Workspace): Map<number, Uint8Array> {
    const buffer = smallTaskBuffers.get(workspace) ?? new Uint8Array(SMALL_TASK_BYTES)
    smallTaskBuffers.set(workspace, buffer)
    const chunks = Object.values(this.#task.chunks)
    const held = new Map<number, Uint8Array>()
    try {
      for (let first = 0, used = 0; first < chunks.length; ) {
        const { start } = chunks[first]
        let [next, end] = [first, start]
        // A chunk's end may be a little past the next one's start, where its writer is not trusted to have it right.
        for (; next < chunks.length && chunks[next].start >= start && chunks[next].start <= end; next++)
          end = Math.max(end, chunks[next].end)
        const run = buffer.subarray(used, used + end - start)
        this.#readInto(run, start)
        for (; first < next; first++) held.set(chunks[first].start, run.subarray(chunks[first].start - start))
        used += run.length
      }
    } finally {
      direct.pause()
    }
    return held
  }

  #windowOn({ start }: TaskChunk): ByteWindow {
    if (this.#direct) return new DirectWindow(this.#readInto, start, this.#small?.get(start))
    const { source, meter, signal } = this.#access
    function read(offset: number, length: number): Promise<Uint8Array> {
      meter(length, 0)
      return readExactly(source, offset, length, signal)
    }
    this.#read ??= this.#task.file.isRemote
      ? mergeReads(read, REMOTE_GAP_BYTES, MAX_REMOTE_WINDOW_BYTES)
      : mergeReads(read)
    return new BufferedWindow(this.#read)
  }
}

/** Gives one of a task's reads or generated columns for the batch at hand, and only if it is asked. */
export abstract class ColumnSource {
  readonly field: Field
  /** An estimate of the work that a row takes. */
  readonly cost: number = 0
  #vector: Vector | undefined

  constructor(field: Field) {
    this.field = field
  }

  protected abstract produce(start: number, selection: RowSelection): Decoding<Vector> | Vector

  /** Begins to fetch what it takes to load from `row` on. */
  prepare(_row: number): void {}

  /** After the last row, any values that were counted instead of given. */
  dictionaryCounts(): DictionaryCounts | undefined {
    return undefined
  }

  *load(start: number, selection: RowSelection): Decoding<void> {
    if (this.#vector) return
    const produced = this.produce(start, selection)
    this.#vector = 'kind' in produced ? produced : yield* produced
  }

  get isLoaded(): boolean {
    return this.#vector !== undefined
  }

  narrow(kept: Selection): void {
    this.#vector = kept.narrow(this.#vector as Vector)
  }

  /** What was loaded, for the rows that are left. */
  part(): Part {
    return { field: this.field, vector: this.#vector as Vector }
  }

  clear(): void {
    this.#vector = undefined
  }
}

/** An entry takes about as long to weigh as this many rows take to add. */
const ROWS_PER_COUNTED_ENTRY = 128

/** What a task does with one of its reads. */
interface Use {
  /** By a condition or a function, which work on it where it lies. */
  isTested: boolean
  needsValues: boolean
}

/** The tasks of a scan mostly share their reads, and so this. */
const usesOf = memoized(
  (reads: Task['reads'], outputs: Task['outputs'], sink: Task['sink'], filter: Task['filter']): Use[] => {
    const uses = reads.map(() => ({ isTested: false, needsValues: false }))
    const byName = new Map<string, number[]>()
    for (const [i, { name }] of reads.entries()) byName.set(name, [...(byName.get(name) ?? []), i])
    function mark(columns: readonly ColumnRef[], use: keyof Use): void {
      for (const { names } of columns)
        for (const i of byName.get(names[0]) ?? []) if (fieldAt([reads[i]], names)) uses[i][use] = true
    }
    const markValues = (columns: readonly ColumnRef[]): void =>
      mark(
        columns.filter(({ type, children }) => children || !isNested(type)),
        'needsValues',
      )
    mark(columnsIn(filter), 'isTested')
    markValues(valuesTestedIn(filter))
    for (const [i, output] of outputs.entries()) {
      if (output.op === 'call') mark(columnsReadBy(output), 'isTested')
      if (output.op === 'call' || !sink.nullsOnly?.includes(i)) markValues(columnsReadBy(output))
    }
    return uses
  },
)

/** For each of a task's reads. */
export function readerOptionsOf(task: Task, takesCounts: boolean): ReaderOptions[] {
  const { reads, outputs, sink, filter } = task
  // Each value that is decoded must count, and none may be needed in its row.
  const mayCount =
    takesCounts && (filter.length === 0 || task.lateMaterialization) && task.rowCount <= MOST_COUNTED_ROWS
  const mostCounted = mayCount ? countRows(task.rows) / ROWS_PER_COUNTED_ENTRY : 0
  return usesOf(reads, outputs, sink, filter).map(({ isTested, needsValues }) => ({
    readsOnlyNulls: !needsValues,
    isResident: needsValues && (isTested || sink.isBlocking),
    mostCounted: needsValues && !isTested ? mostCounted : 0,
  }))
}

export class StoredSource extends ColumnSource {
  override readonly cost: number
  readonly chunks: TaskChunk[] = []
  readonly #reader: FieldReader
  readonly #rowCount: number
  #unstarted: PageReader[] | undefined = []
  #nextRow = 0

  constructor(field: StoredField, task: Task, context: DecodeContext, input: TaskInput, options: ReaderOptions) {
    super(field)
    this.#reader = readerFor(
      field,
      context,
      column => {
        const chunk = task.chunks[column.index]
        const pages = input.pagesOf(column)
        this.chunks.push(chunk)
        this.#unstarted?.push(pages)
        return pages
      },
      options,
    ) as FieldReader
    this.#rowCount = task.rowCount
    this.cost = this.chunks.reduce((sum, chunk) => sum + chunk.decodedBytes, 0) / task.rowCount
  }

  override prepare(row: number): void {
    if (this.#unstarted) for (const pages of this.#unstarted) pages.start(row)
    this.#unstarted = undefined
  }

  readDictionary(): Decoding<Vector | undefined> {
    return this.#reader.readDictionary()
  }

  override dictionaryCounts(): DictionaryCounts | undefined {
    return this.#reader.dictionaryCounts?.()
  }

  protected *produce(start: number, selection: RowSelection): Decoding<Vector> {
    this.#reader.skip(start - this.#nextRow)
    this.#nextRow = start + selection.span
    const vector = yield* this.#reader.read(selection)
    if (this.#nextRow === this.#rowCount) yield* this.#reader.checkEnd()
    return vector
  }
}

function rowNumbers(first: number, selection: RowSelection): Vector {
  const values = new BigInt64Array(selectedCount(selection))
  const halves = halvesOf(values)
  const positions = selection.rows?.positions
  for (let i = 0; i < values.length; i++) {
    const row = first + (positions?.[i] ?? i)
    halves[2 * i] = row
    halves[2 * i + 1] = row / 2 ** 32
  }
  return { kind: 'fixed', ...noNulls(values.length), values }
}

/** A column that no file stores: a row number or a constant. */
export class GeneratedSource extends ColumnSource {
  readonly #column: GeneratedColumn

  constructor(column: GeneratedColumn) {
    super(column.field)
    this.#column = column
  }

  protected produce(start: number, selection: RowSelection): Vector {
    const column = this.#column
    if ('firstRow' in column) return rowNumbers(column.firstRow + start, selection)
    return constantVector(column.constant, column.field, noNulls(selectedCount(selection)))
  }
}
