/** Tells the kinds of {@link MarquetError} apart. Each class of error has its own code. */
export type ErrorCode =
  | 'CORRUPT_FILE'
  | 'UNSUPPORTED'
  | 'SCHEMA_INCOMPATIBLE'
  | 'INVALID_ARGUMENT'
  | 'LIMIT_EXCEEDED'
  | 'DECRYPTION'
  | 'SOURCE'
  | 'TARGET'
  | 'WORKER'
  | 'LOAD'
  | 'COMMIT_CONFLICT'
  | 'COMMIT_STATE_UNKNOWN'

/** Where an error arose, as far as that is known. Rows, row groups and data pages count from 0. */
export interface ErrorPlace {
  /** The file's path, or its URL without its login and query. */
  readonly file?: string
  /** The line of a text file, counted from 1. */
  readonly line?: number
  /** The column's dotted path. */
  readonly column?: string
  /** The row group's position in its file. */
  readonly rowGroup?: number
  /** The data page's position in its column chunk. */
  readonly page?: number
  /** The row's position among those given to a writer. */
  readonly row?: number
}

interface ErrorDetails extends ErrorPlace {
  /** The error that led to this one. */
  readonly cause?: unknown
}

export function withPlace(reason: string, { file, line, column, rowGroup, page, row }: ErrorPlace): string {
  const parts = [
    file,
    line === undefined ? undefined : `line ${line}`,
    row === undefined ? undefined : `row ${row}`,
    column === undefined ? undefined : `column ${column}`,
    rowGroup === undefined ? undefined : `row group ${rowGroup}`,
    page === undefined ? undefined : `page ${page}`,
  ].filter(part => part !== undefined)
  return parts.length > 0 ? `${parts.join(', ')}: ${reason}` : reason
}

/** The base class of every error that Marquet raises. An aborted run is the exception: it rejects with its signal's reason. */
export abstract class MarquetError extends Error {
  /** The kind of error. It stays the same between releases, unlike the message. */
  abstract readonly code: ErrorCode
  /** Where the error arose, as far as that is known. The message starts with the same place. */
  readonly place: ErrorPlace
  readonly #reason: string

  constructor(reason: string, { cause, ...place }: ErrorDetails = {}) {
    super(withPlace(reason, place), cause === undefined ? undefined : { cause })
    this.place = place
    this.#reason = reason
  }

  /** @internal The message without the place. */
  get reason(): string {
    return this.#reason
  }

  /** @internal The same error, with the parts of its place that the code which raised it did not know. */
  at(place: ErrorPlace): MarquetError {
    // Reading one file may lead to another, in which the first one's row group means nothing.
    if (this.place.file !== undefined && place.file !== undefined && place.file !== this.place.file) return this
    const Kind = this.constructor as new (reason: string, details: ErrorDetails) => MarquetError
    const located = new Kind(this.#reason, { ...place, ...this.place, cause: this.cause })
    located.stack = this.stack?.replace(this.message, () => located.message)
    return located
  }
}

/** The bytes are not Parquet, are damaged, or contradict each other. */
export class CorruptFileError extends MarquetError {
  override readonly name = 'CorruptFileError'
  readonly code = 'CORRUPT_FILE'
}

/** The file may well be valid, but uses something that Marquet cannot read. */
export class UnsupportedError extends MarquetError {
  override readonly name = 'UnsupportedError'
  readonly code = 'UNSUPPORTED'
}

/** Files that are read together disagree about a column. */
export class SchemaIncompatibleError extends MarquetError {
  override readonly name = 'SchemaIncompatibleError'
  readonly code = 'SCHEMA_INCOMPATIBLE'
}

/** An argument or option is wrong, or asks for something that the data does not fit. */
export class InvalidArgumentError extends MarquetError {
  override readonly name = 'InvalidArgumentError'
  readonly code = 'INVALID_ARGUMENT'
}

/** A sound query failed on a value, as by an overflow or a cast. Told apart only within the package. */
export class EvaluationError extends InvalidArgumentError {}

/** Something is past one of the {@link Limits}, or is too large to hold. */
export class LimitExceededError extends MarquetError {
  override readonly name = 'LimitExceededError'
  readonly code = 'LIMIT_EXCEEDED'
}

/** A key is missing or wrong, or encrypted bytes were changed. A cipher cannot tell the last two apart. */
export class DecryptionError extends MarquetError {
  override readonly name = 'DecryptionError'
  readonly code = 'DECRYPTION'
}

/** Told apart only within the package. */
export class MissingKeyError extends DecryptionError {}

/** The bytes could not be fetched: the file is missing, unreadable, or changed while it was read. */
export class SourceError extends MarquetError {
  override readonly name = 'SourceError'
  readonly code = 'SOURCE'
}

/** The bytes could not be stored: the folder is missing, the disk is full, or the stream failed. */
export class TargetError extends MarquetError {
  override readonly name = 'TargetError'
  readonly code = 'TARGET'
}

/** A worker thread died, and `cause` says why. It is also the error of a BullMQ job that ended without a result. */
export class WorkerError extends MarquetError {
  override readonly name = 'WorkerError'
  readonly code = 'WORKER'
}

/**
 * A part of Marquet that loads on first use could not be loaded, and `cause` says why. In a page, the network is down or a
 * deploy has removed the file. The next call tries again, but a browser may remember the failure until the page is reloaded.
 */
export class LoadError extends MarquetError {
  override readonly name = 'LoadError'
  readonly code = 'LOAD'
}

/** The build adds this to each `import('…')`; see scripts/bundle.mjs. */
export function failToLoad(cause: unknown): never {
  throw new LoadError(`a part of Marquet could not be loaded: ${messageOf(cause)}`, { cause })
}

/** For `throw locate(error, place)` in a catch block. Other people's errors pass through. */
export function locate(error: unknown, place: ErrorPlace): unknown {
  return error instanceof MarquetError ? error.at(place) : error
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
