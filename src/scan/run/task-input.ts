import { DecryptionError } from '../../base/errors.js'
import { checkBatchBytes, limitExceeded } from '../../base/limits.js'
import { once } from '../../base/once.js'
import { countRows } from '../../base/row-ranges.js'
import type { ChunkEncryption } from '../../crypto/modules.js'
import type { Decoding } from '../../decode/page-supply.js'
import type { ReadRange } from '../../format/footer.js'
import { type DirectReader, readExactly } from '../../io/byte-source.js'
import { BufferedWindow, type ByteWindow, DirectWindow } from '../../io/byte-window.js'
import { mergeReads } from '../../io/merge-reads.js'
import type { StoredColumn } from '../../schema/stored-field.js'
import type { Access, Task, TaskChunk } from '../task.js'
import { PageFeeder } from './page-feeder.js'
import type { PageFraming } from './page-framing.js'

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

/** With this share of a row group's rows, as after some deletes, hardly any page can be left out. */
const MOST_ROWS = 0.9

/** Only a page of little but one repeated byte shrinks more. It may take no more memory than a row. */
const ORDINARY_COMPRESSION = 1000

const loadDecryption = once(() => import('./encrypted-framing.js'))

export function windowBytesOf({ chunks, file }: Task): number {
  const share = Math.floor(((file.isRemote ? 2 : 1) * WINDOW_BUDGET) / Object.keys(chunks).length)
  return Math.min(Math.max(share, MIN_WINDOW_BYTES), file.isRemote ? MAX_REMOTE_WINDOW_BYTES : MAX_WINDOW_BYTES)
}

/** How one task gets its bytes. */
export class TaskInput {
  readonly #task: Task
  readonly #meter: Access['meter']
  readonly #keyOf: Access['keyOf']
  readonly #direct: DirectReader | undefined
  readonly #read: ReadRange
  readonly #windowBytes: number
  readonly #hasMostRows: boolean
  /** Present if the task is small and will want every byte from there to its end. */
  readonly #whole: { readonly start: number; readonly length: number; bytes?: Uint8Array } | undefined

  constructor(task: Task, { source, meter, signal, keyOf }: Access) {
    const chunks = Object.values(task.chunks)
    const length = chunks.reduce((sum, { start, end }) => sum + end - start, 0)
    // A chunk's end may be a little past the next one's start, where its writer is not trusted to have it right.
    const isUnbroken = chunks.every(
      (chunk, i) => i === 0 || (chunk.start >= chunks[i - 1].start && chunk.start <= chunks[i - 1].end),
    )
    this.#task = task
    this.#meter = meter
    this.#keyOf = keyOf
    this.#direct = source.directReader?.(length)
    const read: ReadRange = (offset, length) => {
      meter(length, 0)
      return readExactly(source, offset, length, signal)
    }
    this.#read = task.file.isRemote ? mergeReads(read, REMOTE_GAP_BYTES, MAX_REMOTE_WINDOW_BYTES) : mergeReads(read)
    this.#windowBytes = windowBytesOf(task)
    this.#hasMostRows = countRows(task.rows) >= MOST_ROWS * task.rowCount
    const isWhole = this.#hasMostRows && task.filter.length === 0 && isUnbroken && length <= SMALL_TASK_BYTES
    this.#whole =
      isWhole && length > 0
        ? { start: chunks[0].start, length: chunks[chunks.length - 1].end - chunks[0].start }
        : undefined
  }

  feederFor(column: StoredColumn): PageFeeder {
    const { file, chunks, filter, rows } = this.#task
    const chunk = chunks[column.index]
    const { encryption } = chunk
    return new PageFeeder(column, chunk, {
      window: this.#newWindow(),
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
    if (!this.#keyOf) throw new DecryptionError('it is encrypted, and no keys were given')
    const [{ EncryptedFraming }, key] = await Promise.all([loadDecryption(), this.#keyOf(encryption.key)])
    return new EncryptedFraming(this.#task, chunk, encryption, key)
  }

  readonly #readInto: DirectReader['readInto'] = (target, offset) => {
    this.#meter(target.length, 0)
    this.#direct?.readInto(target, offset)
  }

  #newWindow(): ByteWindow {
    const whole = this.#whole
    if (!this.#direct) return new BufferedWindow(this.#read)
    if (whole && !whole.bytes) {
      whole.bytes = new Uint8Array(whole.length)
      try {
        this.#readInto(whole.bytes, whole.start)
      } finally {
        this.#direct.pause()
      }
    }
    return new DirectWindow(this.#readInto, whole?.start, whole?.bytes)
  }
}
