// An append in two halves: any number of machines write data files, and one commits them all.

import { invalidArgument, optionsOf } from '../../base/arguments.js'
import { locate, SourceError } from '../../base/errors.js'
import { mapAhead } from '../../base/look-ahead.js'
import type { RowSource } from '../../write/input/source.js'
import { CommitConflictError } from '../errors.js'
import type { ContentFile } from '../manifests/content-file.js'
import type { TableParts } from '../parts.js'
import { APPEND_CHECKS, type AppendOptions } from './append.js'
import { despiteExpiry } from './cleanup.js'
import { checkWritable, refresh } from './commit/commit.js'
import { writeDataFiles } from './data-files.js'
import { anIdempotencyKey, hasKey } from './idempotency.js'
import { FILES_AT_ONCE, readList, readLiveFiles } from './snapshot/manifest-files.js'
import { checkStillFits, commitSnapshot } from './snapshot/snapshot.js'
import { describeResult, readResult, type WriteResult, type WrittenFiles } from './written-files.js'

/** How {@link IcebergTable.writeFiles} runs. */
export interface WriteFilesOptions extends Omit<AppendOptions, 'idempotencyKey'> {
  /**
   * Names the piece of work. If a task ran twice and both results go to one call of `appendFiles`, only the first
   * counts. Without a `taskId`, both are added.
   */
  readonly taskId?: string
}

/** How {@link IcebergTable.appendFiles} runs. */
export interface AppendFilesOptions extends Pick<AppendOptions, 'idempotencyKey'> {
  /** Stops the work, unless the commit has been sent. The data files stay. */
  readonly signal?: AbortSignal
}

const { idempotencyKey, ...WRITE_CHECKS } = APPEND_CHECKS
const checkWriteOptions = optionsOf<WriteFilesOptions>({ ...WRITE_CHECKS, taskId: anIdempotencyKey })
const checkAppendOptions = optionsOf<AppendFilesOptions>({ idempotencyKey, signal: APPEND_CHECKS.signal })

const LOOKUPS_AT_ONCE = 32

type Signal = AbortSignal | undefined

export async function writeFiles<Row>(
  table: TableParts,
  source: RowSource<Row>,
  options: WriteFilesOptions = {},
): Promise<WrittenFiles> {
  checkWriteOptions('options', options)
  const { taskId, threads, onProgress, signal } = options
  await checkWritable(table, signal)
  const files = await writeDataFiles(table, source, { threads, onProgress, signal })
  const { currentSchema, lastSequenceNumber } = table.metadata
  const sequenceNumber = Number(lastSequenceNumber)
  return describeResult(table, { taskId, schemaId: currentSchema.schemaId, sequenceNumber, files })
}

/** A data file's name holds a UUID, and stays the same when its table is moved. */
const nameOf = ({ path }: { readonly path: string }): string => path.slice(path.lastIndexOf('/') + 1)

/** Finds out which results a table has taken already. It reads each manifest once, however often it is asked. */
class CommittedFiles {
  readonly #wanted: ReadonlySet<string>
  readonly #since: number
  readonly #signal: Signal
  readonly #found = new Set<string>()
  readonly #searched = new Set<string>()

  constructor(results: readonly WriteResult[], signal: Signal) {
    this.#wanted = new Set(results.flatMap(({ files }) => files.map(nameOf)))
    this.#since = results.reduce((least, { sequenceNumber }) => Math.min(least, sequenceNumber), Infinity)
    this.#signal = signal
  }

  /** A result is committed whole, so one of its files tells. */
  has({ files }: WriteResult): boolean {
    return files.some(file => this.#found.has(nameOf(file)))
  }

  /** A file that was ever added is in the current snapshot, or in the parent of the one that removed it. */
  async search(table: TableParts): Promise<void> {
    const { snapshots, currentSnapshot } = table.metadata
    const beforeRemovals = new Set(
      snapshots.flatMap(({ summary, parentId }) => (summary.operation === 'append' ? [] : parentId)),
    )
    for (const snapshot of snapshots) {
      const mayHoldThem = snapshot.id === currentSnapshot?.id || beforeRemovals.has(snapshot.id)
      if (!mayHoldThem || snapshot.sequenceNumber <= this.#since) continue
      const manifests = (await readList(table, snapshot, this.#signal)).filter(
        ({ path, holdsDeletes, sequenceNumber }) =>
          !holdsDeletes && sequenceNumber > this.#since && !this.#searched.has(path),
      )
      for await (const files of mapAhead(manifests, FILES_AT_ONCE, one => readLiveFiles(table, one, this.#signal)))
        for (const name of files.map(nameOf)) if (this.#wanted.has(name)) this.#found.add(name)
      for (const { path } of manifests) this.#searched.add(path)
    }
  }
}

/** A snapshot that names a missing file cannot be read, and a worker may have written to a disk of its own. */
async function checkPresent({ storage }: TableParts, files: readonly ContentFile[], signal: Signal): Promise<void> {
  async function check({ path, size }: ContentFile): Promise<void> {
    const file = storage.nameOf(path)
    try {
      const source = await storage.open(path, signal)
      if (source.size !== size) throw new SourceError(`it has ${source.size} bytes, and was written with ${size}`)
    } catch (cause) {
      if (!(cause instanceof SourceError)) throw locate(cause, { file })
      throw new SourceError(`a data file cannot be committed: ${cause.reason}`, { file, cause })
    }
  }
  for await (const _ of mapAhead(files, LOOKUPS_AT_ONCE, check));
}

function checkFits({ schemaId, files }: WriteResult, table: TableParts): void {
  const currentSchema = table.metadata.schemas.find(schema => schema.schemaId === schemaId)
  if (currentSchema) checkStillFits(files, { ...table.metadata, currentSchema }, table)
  else
    throw new CommitConflictError(`the files' schema ${schemaId} has been removed; write them again`, {
      file: table.name,
    })
}

/** The first of each task, and of each description that came twice. */
function distinct(results: readonly WriteResult[]): WriteResult[] {
  const byKey = new Map<string, WriteResult>()
  for (const result of results) {
    const { taskId, files } = result
    const key = taskId === undefined ? `file ${files[0]?.path}` : `task ${taskId}`
    if (!byKey.has(key)) byKey.set(key, result)
  }
  return [...byKey.values()]
}

/** Ends a commit, some of whose files another commit has just taken. */
class Overtaken extends Error {}

export async function appendFiles(
  given: TableParts,
  written: Iterable<WrittenFiles>,
  options: AppendFilesOptions = {},
): Promise<TableParts> {
  if (typeof written !== 'object' || written === null || !(Symbol.iterator in written))
    throw invalidArgument('the files', 'an array of what writeFiles gives', written)
  checkAppendOptions('options', options)
  const { idempotencyKey, signal } = options
  await checkWritable(given, signal)
  const results: WriteResult[] = []
  for (const one of written) results.push(await readResult(given, one, `files[${results.length}]`))
  const committed = new CommittedFiles(results, signal)

  for (;;) {
    const table = await refresh(given, signal)
    if (hasKey(table.metadata, idempotencyKey)) return table
    await despiteExpiry(table, latest => committed.search(latest), signal)
    // Those that are committed go first, so that they stand for their tasks.
    const ordered = results.toSorted((a, b) => Number(committed.has(b)) - Number(committed.has(a)))
    const pending = distinct(ordered).filter(result => !committed.has(result))
    const known = results.filter(result => committed.has(result)).length
    const added = pending.flatMap(({ files }) => files)
    await checkPresent(table, added, signal)

    async function validate(current: TableParts): Promise<undefined> {
      await committed.search(current)
      if (results.filter(result => committed.has(result)).length > known) throw new Overtaken()
      for (const result of pending) checkFits(result, current)
    }

    try {
      return await commitSnapshot(table, {
        operation: 'append',
        added,
        validate,
        idempotencyKey,
        keepAdded: true,
        signal,
      })
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error
    }
  }
}
