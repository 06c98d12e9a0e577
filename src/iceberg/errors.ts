import { MarquetError, TargetError } from '../base/errors.js'

/**
 * Nothing was committed, because another writer made a change that this one cannot follow, the table was dropped and
 * made anew, or the retries ran out. Open the table again, and repeat the change if it still makes sense.
 */
export class CommitConflictError extends MarquetError {
  /** The name of its class. */
  override readonly name = 'CommitConflictError'
  /** Stays the same between releases, unlike the message. */
  readonly code = 'COMMIT_CONFLICT'
}

/**
 * A commit was sent, and it may have landed or may yet land. All its files are kept. Repeat the change with the same
 * `idempotencyKey`, or without one look at the table first.
 *
 * It is rare, because Marquet looks at the table when a reply is lost. If the commit is there, the call succeeds. If it
 * could still land, the same request is sent again, unless the call was aborted, and at most one of them lands.
 */
export class CommitStateUnknownError extends MarquetError {
  /** The name of its class. */
  override readonly name = 'CommitStateUnknownError'
  /** Stays the same between releases, unlike the message. */
  readonly code = 'COMMIT_STATE_UNKNOWN'
}

/** Told apart only within the package. */
export class TableExistsError extends TargetError {}

export const tableExists = (file: string): Error => new TableExistsError('the table exists already', { file })
