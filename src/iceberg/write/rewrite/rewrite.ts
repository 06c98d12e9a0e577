// What deleting, overwriting and compacting share: some data files leave the table, and the rows that stay go to new ones.

import { withSignals } from '../../../base/abort.js'
import { aFunction, anAbortSignal, integerFrom, type OptionCheck } from '../../../base/arguments.js'
import { CorruptFileError, UnsupportedError } from '../../../base/errors.js'
import { mapAhead } from '../../../base/look-ahead.js'
import type { ContentFile } from '../../manifests/content-file.js'
import type { ManifestEntry } from '../../manifests/manifest.js'
import type { PartitionSpec, TableMetadata } from '../../metadata.js'
import type { TableParts } from '../../parts.js'
import type { SnapshotFile } from '../../plan/snapshot-table.js'
import { discardFiles } from '../cleanup.js'
import { writeDataFiles } from '../data-files.js'
import { partitionTypesOf } from '../partition-spec.js'
import { requiredLayout } from '../snapshot/new-manifests.js'
import { commitSnapshot, type RemovedFile } from '../snapshot/snapshot.js'
import { checkNoConflict, deletesOf, identityOf, type Premises } from './conflicts.js'
import { SnapshotReader } from './snapshot-reader.js'

/** What a delete, an overwrite or a compaction does to the files that the table has. */
export interface RewritePlan {
  /** The rows that leave the table. */
  readonly deletedRows: number
  /** The data files of which no row stays. */
  readonly droppedFiles: number
  /** The data files whose remaining rows are copied to new ones. */
  readonly rewrittenFiles: number
  /** The size of those files. */
  readonly rewrittenBytes: number
  /** The rows that are copied. */
  readonly rewrittenRows: number
  /** The delete files and deletion vectors that go, since they no longer apply to any row. */
  readonly deleteFiles: number
}

/** How far a delete, an overwrite or a compaction has come. */
export interface RewriteProgress {
  /** The number of rows written so far, whether new or copied. */
  readonly rows: number
  /** The number of rows to write in all. It is undefined while an overwrite reads its source. */
  readonly totalRows: number | undefined
}

/** How a delete, an overwrite or a compaction runs. */
export interface RewriteOptions {
  /** The most threads to use, the calling one included. */
  readonly threads?: number
  /** Stops the work, and deletes what it has written. */
  readonly signal?: AbortSignal
  /** Called with what will be done, before anything is written. */
  readonly onPlan?: (plan: RewritePlan) => void
  /** Called after each batch of rows. */
  readonly onProgress?: (progress: RewriteProgress) => void
}

export const REWRITE_CHECKS: Record<keyof RewriteOptions, OptionCheck> = {
  threads: integerFrom(1),
  signal: anAbortSignal,
  onPlan: aFunction,
  onProgress: aFunction,
}

/** The files that an operation has chosen. */
export interface Choice extends Premises {
  /** How many rows stay, of each removed file. */
  readonly keptRows: ReadonlyMap<SnapshotFile, number>
  readonly deletedRows: number
  /** Files that stay, and from which no delete removes a row. */
  readonly intact?: readonly SnapshotFile[]
  /** By default the table's target size. */
  readonly maxFileBytes?: number
}

/** Small partitions are rewritten side by side, since each mostly waits for its store. */
const PARTITIONS_AT_ONCE = 8
const SMALL_PARTITION_BYTES = 8 << 20

export const sumOf = <Item>(items: readonly Item[], amountOf: (item: Item) => number | undefined): number =>
  items.reduce((sum, item) => sum + (amountOf(item) ?? 0), 0)

const bytesIn = (files: readonly SnapshotFile[]): number => sumOf(files, ({ entry }) => entry.size)

/** The oldest file of each partition comes first, so that rows stay in the order of their arrival. */
export function byPartition(files: readonly SnapshotFile[]): SnapshotFile[][] {
  const groups = new Map<string, SnapshotFile[]>()
  for (const file of files.toSorted((a, b) => a.entry.sequenceNumber - b.entry.sequenceNumber)) {
    const key = file.spec.keyOf(file.entry.partition)
    groups.get(key)?.push(file) ?? groups.set(key, [file])
  }
  return [...groups.values()]
}

/** False for a spec with an unknown transform, or whose column has been dropped. */
export function takesNewFiles({ specs, currentSchema }: TableMetadata, specId: number): boolean {
  try {
    partitionTypesOf(specs.find(({ id }) => id === specId) as PartitionSpec, currentSchema)
    return true
  } catch (error) {
    if (error instanceof UnsupportedError) return false
    throw error
  }
}

export class Rewrite {
  readonly #choice: Choice
  readonly #copied: readonly SnapshotFile[]
  /** The data files that each position delete file names, where its manifest does not say. */
  readonly #named = new Map<string, ReadonlySet<string>>()
  /** The latest snapshot that was checked, and the delete files that go from it. */
  #checked: { snapshotId: bigint | undefined; unused: RemovedFile[] } | undefined

  private constructor(choice: Choice) {
    this.#choice = choice
    this.#copied = choice.removed.filter(file => choice.keptRows.get(file))
  }

  /** Throws if a file cannot be changed, or if the choice conflicts with the `latest` table already. */
  static async of(choice: Choice, latest: TableParts): Promise<Rewrite> {
    const { base, removed, intact = [] } = choice
    const rewrite = new Rewrite(choice)
    for (const file of rewrite.#copied) base.checkReadable(file)
    for (const specId of new Set(removed.map(({ spec }) => spec.id))) requiredLayout(base.table, specId)
    const shared = new Set<ManifestEntry>()
    for (const file of [...removed, ...intact])
      for (const entry of deletesOf(file)) if (entry.content === 'positions' && !entry.referencedFile) shared.add(entry)
    for (const [entry, paths] of await base.pathsNamedBy([...shared])) rewrite.#named.set(identityOf(entry), paths)
    await rewrite.#check(latest)
    return rewrite
  }

  get plan(): RewritePlan {
    const { removed, keptRows, deletedRows } = this.#choice
    const copied = this.#copied
    return {
      deletedRows,
      droppedFiles: removed.length - copied.length,
      rewrittenFiles: copied.length,
      rewrittenBytes: bytesIn(copied),
      rewrittenRows: sumOf(copied, file => keptRows.get(file)),
      deleteFiles: this.#checked?.unused.length ?? 0,
    }
  }

  /** Copies the rows that stay, and commits them with the `appended` files, which it deletes if it fails. */
  async commit(
    { onProgress, idempotencyKey }: RewriteOptions & { readonly idempotencyKey?: string },
    appended: readonly ContentFile[] = [],
  ): Promise<TableParts> {
    const { base, removed, dataSequenceNumber } = this.#choice
    let rows = sumOf(appended, file => file.recordCount)
    const totalRows = rows + this.plan.rewrittenRows
    const added = [...appended]
    try {
      await this.#copy(added, more => {
        rows += more
        onProgress?.({ rows, totalRows })
      })
    } catch (error) {
      await discardFiles(base.table.storage, added)
      throw error
    }
    const changing = added.length === 0 ? 'delete' : removed.length === 0 ? 'append' : 'overwrite'
    return commitSnapshot(base.table, {
      operation: this.#changesRows ? changing : 'replace',
      added,
      removed: removed.map(({ entry, manifest }) => ({ path: entry.path, manifest })),
      dataSequenceNumber,
      validate: current => this.#check(current),
      idempotencyKey,
      signal: base.options.signal,
    })
  }

  get #changesRows(): boolean {
    return this.#choice.dataSequenceNumber === undefined
  }

  /** Throws on a conflict. Gives the delete files that would be left without a row to delete. */
  async #check(current: TableParts): Promise<RemovedFile[]> {
    const snapshotId = current.metadata.currentSnapshot?.id
    if (!this.#checked || this.#checked.snapshotId !== snapshotId) {
      await checkNoConflict(this.#choice, current)
      const isIdle = this.#changesRows && this.#choice.removed.length === 0
      this.#checked = { snapshotId, unused: isIdle ? [] : await this.#unusedDeletes(current) }
    }
    return this.#checked.unused
  }

  async #unusedDeletes(current: TableParts): Promise<RemovedFile[]> {
    const { base, removed, intact = [] } = this.#choice
    const settled = new Map([...removed, ...intact].map(file => [identityOf(file.entry), file]))
    const unused = new Map<string, RemovedFile>()
    function note(entry: ManifestEntry, manifest: string): void {
      unused.set(identityOf(entry), { path: entry.path, contentOffset: entry.contentOffset, manifest })
    }
    for await (const file of new SnapshotReader(current, base.options).files(undefined, note)) {
      if (unused.size === 0) break
      // A delete that is newer than the plan stays, even for a removed file, since it applies to that one's copy.
      const before = settled.get(identityOf(file.entry))
      const spent = new Set(before && deletesOf(before).map(identityOf))
      for (const id of deletesOf(file).map(identityOf))
        if (unused.has(id) && !spent.has(id) && (this.#named.get(id)?.has(file.entry.path) ?? true)) unused.delete(id)
    }
    return [...unused.values()]
  }

  /** Adds each new file to `written`. If one partition fails, it waits for the others to stop. */
  async #copy(written: ContentFile[], advance: (rows: number) => void): Promise<void> {
    if (this.#copied.length === 0) return
    const { base, filter, keptRows, maxFileBytes } = this.#choice
    const { table, options } = base
    const withLineage = table.metadata.formatVersion >= 3
    const rowsIn = await base.rowReader(this.#changesRows ? filter : undefined, withLineage)

    async function copy(files: readonly SnapshotFile[], signal: AbortSignal): Promise<void> {
      const [{ spec, entry }] = files
      const partition = takesNewFiles(table.metadata, spec.id)
        ? { specId: spec.id, values: entry.partition }
        : undefined
      let done = 0
      function onProgress({ rows }: { rows: number }): void {
        advance(rows - done)
        done = rows
      }
      const how = { ...options, signal, onProgress, targetFileBytes: maxFileBytes, partition, withLineage }
      for (const file of await writeDataFiles(table, rowsIn(files, signal), how)) written.push(file)
      const expected = sumOf(files, file => keptRows.get(file))
      if (done === expected) return
      const reason = `${expected} rows of a partition should stay, but ${done} were found; its statistics may be wrong`
      throw new CorruptFileError(reason, { file: table.name })
    }

    const failed = new AbortController()
    const started: Promise<void>[] = []
    const width = (files: readonly SnapshotFile[]): number =>
      bytesIn(files) < SMALL_PARTITION_BYTES ? PARTITIONS_AT_ONCE : 1
    function start(files: readonly SnapshotFile[]): Promise<void> {
      started.push(withSignals([options.signal, failed.signal], signal => copy(files, signal)))
      return started[started.length - 1]
    }
    try {
      for await (const _ of mapAhead(byPartition(this.#copied), width, start));
    } finally {
      failed.abort()
      await Promise.allSettled(started)
    }
  }
}
