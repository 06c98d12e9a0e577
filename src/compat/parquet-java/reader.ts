import { InvalidArgumentError } from '../../base/errors.js'
import { RowIterator } from '../../vector/row-iterator.js'
import { type GroupReadSupport, ParquetReaderBuilder } from './builder.js'
import type { Group } from './group.js'
import type { Path } from './path.js'
import { type ReadRequest, recordsOf } from './records.js'

/** Reads the records of a file or a folder, in order. */
export class ParquetReader {
  /** Aborted with what every later `read` rejects with, so that a failure never passes for the end. */
  readonly #ending = new AbortController()
  readonly #records: RowIterator<Group>
  #hasEnded = false

  private constructor(request: ReadRequest) {
    this.#records = new RowIterator(recordsOf(request, this.#ending.signal))
  }

  /** Starts a reader of a file, folder or glob. */
  static builder(support: GroupReadSupport, path: Path): ParquetReaderBuilder {
    return new ParquetReaderBuilder(support, path, request => new ParquetReader(request))
  }

  /** The next record, or null after the last. */
  read(): Promise<Group | null> {
    return this.#records.next().then(this.#deliver, this.#fail)
  }

  /** Stops any reading ahead. It need not be awaited. Records that have been read stay valid. */
  async close(): Promise<void> {
    this.#end(new InvalidArgumentError('the reader is closed'))
    await this.#records.return()
  }

  /** The records that are left. The reader is closed when the loop ends. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Group, void, void> {
    try {
      for (let group = await this.read(); group; group = await this.read()) yield group
    } finally {
      await this.close()
    }
  }

  readonly #deliver = ({ value }: IteratorResult<Group, undefined>): Group | null => {
    if (this.#hasEnded) throw this.#ending.signal.reason
    return value ?? null
  }

  readonly #fail = (error: unknown): never => {
    this.#end(error)
    throw this.#ending.signal.reason
  }

  #end(reason: unknown): void {
    this.#hasEnded = true
    this.#ending.abort(reason)
  }
}
