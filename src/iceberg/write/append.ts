// Adds rows to a table: their data files first, and then one snapshot that names them.

import { aFunction, anAbortSignal, integerFrom, optionsOf } from '../../base/arguments.js'
import type { RowSource } from '../../write/input/source.js'
import type { TableParts } from '../parts.js'
import { checkWritable } from './commit/commit.js'
import { type WriteProgress, writeDataFiles } from './data-files.js'
import { alreadyCommitted, anIdempotencyKey } from './idempotency.js'
import { commitSnapshot } from './snapshot/snapshot.js'

/** How {@link IcebergTable.append} runs. */
export interface AppendOptions {
  /**
   * Makes the append safe to repeat. It is text of up to 1,024 characters that names the work, such as a job's id. If
   * the table already has a commit with this key, even one that was rolled back, the source is left unread and you get
   * the latest table. If two appends with one key run at once, one commits, and the other deletes its files. Only the
   * key is compared, not the rows.
   *
   * The key is stored in its snapshot's summary, as `marquet.idempotency-key`. {@link IcebergTable.expireSnapshots}
   * keeps it in the table's properties until at least 14 days after the commit, or for
   * `marquet.idempotency-key.max-age-ms`. Other engines drop a key with its snapshot, so have them keep snapshots for
   * longer than your queue can redeliver.
   */
  readonly idempotencyKey?: string
  /** The most threads to compress on, as for `write`. */
  readonly threads?: number
  /** Called as rows are taken from the source. */
  readonly onProgress?: (progress: WriteProgress) => void
  /** Stops the work and deletes its files, unless the commit has been sent. */
  readonly signal?: AbortSignal
}

export const APPEND_CHECKS = {
  idempotencyKey: anIdempotencyKey,
  threads: integerFrom(1),
  onProgress: aFunction,
  signal: anAbortSignal,
}

const checkOptions = optionsOf<AppendOptions>(APPEND_CHECKS)

export async function append<Row>(
  table: TableParts,
  source: RowSource<Row>,
  options: AppendOptions = {},
): Promise<TableParts> {
  checkOptions('options', options)
  const { idempotencyKey, threads, onProgress, signal } = options
  await checkWritable(table, signal)
  const done = await alreadyCommitted(table, options)
  if (done) return done
  const added = await writeDataFiles(table, source, { threads, onProgress, signal })
  return commitSnapshot(table, { operation: 'append', added, idempotencyKey, signal })
}
