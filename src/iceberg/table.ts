import { checkMethods } from '../base/arguments.js'
import { UnsupportedError } from '../base/errors.js'
import type { Expr } from '../compute/expr.js'
import type { Predicate } from '../expr/predicate.js'
import type { ScanOptions } from '../scan/options.js'
import { Scan } from '../scan/scan.js'
import { type ReadOptions, scanOptionNames } from '../table/options.js'
import type { Storage } from '../table/storage.js'
import type { RowSource } from '../write/input/source.js'
import type { HistoryEntry, PartitionSpec, Snapshot, SnapshotRef, StoredSnapshot, TableMetadata } from './metadata.js'
import type { TableParts } from './parts.js'
import { snapshotTable } from './plan/snapshot-table.js'
import type { Schema } from './schema/schema.js'
import { type VersionOptions, versionOf } from './time-travel.js'
import type { AppendOptions } from './write/append.js'
import type { AppendFilesOptions, WriteFilesOptions } from './write/append-files.js'
import type { EvolveOptions } from './write/evolve.js'
import type { ExpireOptions } from './write/expire.js'
import type { CompactOptions } from './write/rewrite/compact.js'
import type { OverwriteOptions } from './write/rewrite/overwrite.js'
import type { RewriteOptions } from './write/rewrite/rewrite.js'
import type { WrittenFiles } from './write/written-files.js'

/** The options of any scan, and which version of the table it reads. */
export interface TableScanOptions extends ScanOptions, VersionOptions {}

const checkNames = scanOptionNames<VersionOptions>('snapshot', 'ref', 'asOf')

const publicPart = ({ id, parentId, sequenceNumber, timestampMs, schemaId, summary }: StoredSnapshot): Snapshot =>
  Object.freeze({ id, parentId, sequenceNumber, timestampMs, schemaId, summary })

type Writer = typeof import('./write/index.js')

/** The code that changes tables, which a program that only reads never loads. */
export const loadWriter = (): Promise<Writer> => import('./write/index.js')

/** The table that some of that code gives. */
export async function tableFrom<Row>(work: (writer: Writer) => Promise<TableParts>): Promise<IcebergTable<Row>> {
  return tableOf(await work(await loadWriter()))
}

export function tableOf<Row>({ name, metadata, storage, options, origin }: TableParts): IcebergTable<Row> {
  return new IcebergTable(name, metadata, storage, options, origin)
}

/**
 * One version of an Iceberg table. It never changes and needs no closing. Each method that changes the table makes one
 * atomic commit to the main branch, and gives the next version. Metadata that Marquet does not know is kept.
 *
 * A table that has been moved or copied is written where it was opened. New files are recorded under its `location`
 * like the old ones, so Spark and PyIceberg, which follow those paths, can read them only where the folder is at that
 * location.
 *
 * These tables can only be read. A change is refused before any file is written:
 *
 * | Table | What to do |
 * | --- | --- |
 * | One that a catalog keeps, opened by its folder or metadata file | Load it from the catalog, which would otherwise never see the commit. |
 * | One in a bucket without a `version-hint.text`, unless Marquet created it without a catalog | Use the catalog. If there is none, put the latest version's number in that file. |
 * | One that was opened by a metadata file other than its latest | Open its folder. |
 * | One without a catalog, on an S3 server that ignores `If-None-Match` | Use a catalog, since two writers could undo each other's commits. |
 * | One on a web server | Open it by its path, or by its address in a bucket. |
 * | One of format version 1 | Upgrade it with another engine. |
 * | One with encryption keys | Write it with another engine. |
 */
export class IcebergTable<Row = Record<string, unknown>> {
  /** The version of Iceberg's specification that it follows: 1, 2 or 3. */
  readonly formatVersion: number
  /** The table's unique id. A table of format version 1 may have none. */
  readonly uuid: string | undefined
  /** The location that the table records. For a moved table, that is not where it was found. */
  readonly location: string
  /** The table's settings. {@link CreateTableOptions.properties} lists those that Marquet follows. */
  readonly properties: Readonly<Record<string, string>>
  /** The current schema. */
  readonly schema: Schema
  /** Every schema that the table has had. */
  readonly schemas: readonly Schema[]
  /** Every way in which the table has been partitioned. */
  readonly partitionSpecs: readonly PartitionSpec[]
  /** The snapshot that a scan reads by default. It is undefined in a table that has never been written to. */
  readonly currentSnapshot: Snapshot | undefined
  /** Every snapshot that has not expired, on any branch. */
  readonly snapshots: readonly Snapshot[]
  /** Each change of the current snapshot, oldest first. */
  readonly history: readonly HistoryEntry[]
  /** Branches and tags by name. `main` is the current snapshot. */
  readonly refs: Readonly<Record<string, SnapshotRef>>
  readonly #parts: TableParts

  static {
    checkMethods(IcebergTable, {
      scan: 1,
      append: 2,
      writeFiles: 2,
      appendFiles: 2,
      overwrite: 2,
      delete: 2,
      compact: 1,
      evolve: 2,
      expireSnapshots: 1,
    })
  }

  /** @internal `name` is what messages call it. */
  constructor(
    name: string,
    metadata: TableMetadata,
    storage: Storage,
    { values, caseSensitive, verifyChecksums, limits }: ReadOptions,
    origin?: TableParts['origin'],
  ) {
    this.formatVersion = metadata.formatVersion
    this.uuid = metadata.uuid
    this.location = metadata.location
    this.properties = metadata.properties
    this.schema = metadata.currentSchema
    this.schemas = metadata.schemas
    this.partitionSpecs = metadata.specs
    this.snapshots = Object.freeze(metadata.snapshots.map(publicPart))
    this.currentSnapshot = this.snapshots.find(({ id }) => id === metadata.currentSnapshot?.id)
    this.history = metadata.history
    this.refs = metadata.refs
    const options = { values: values && { ...values }, caseSensitive, verifyChecksums, limits: { ...limits } }
    this.#parts = { name, metadata, storage, options, origin }
    Object.freeze(this)
  }

  /** @internal What it takes to change the table, or to make the same one in another place. */
  get parts(): TableParts {
    return this.#parts
  }

  /**
   * Starts a scan of the current snapshot, unless the options name another. Nothing is read until it runs. Rows come in
   * the order of the manifests, without those that position deletes, equality deletes or deletion vectors remove.
   *
   * The `pushdown` switch `partitions` skips manifests and files by their partition values. `statistics` skips files by
   * their bounds, null counts and row counts, and makes a file whose rows are not as many as its manifest says an
   * error. `aggregate` takes counts, and the extremes and groups of identity partitions, from the manifests alone. A
   * manifest's bounds of a UUID column are not used, nor are metrics that a name mapping may have outdated.
   *
   * A column is found by its field id, at any depth. Where a file lacks that id, the value is the first there is of the
   * file's identity partition, the column that the name mapping gives, the field's `initial-default`, and null. Null in
   * a required field is an error, as is a file without ids in a table without a mapping.
   *
   * Besides the specification's promotions, these forms of imported files are read. Any other is a
   * `SchemaIncompatibleError`.
   *
   * | Table type | Also stored as |
   * | --- | --- |
   * | `int`, `long` | Any integer that always fits |
   * | A timestamp or `time` | INT96, a bare INT64, or another unit, which is rounded down if it is finer |
   * | `date` | A bare INT32 |
   * | `string`, `binary`, `uuid`, `fixed` | Bytes of a fitting length, however they are annotated |
   * | `variant` | Its group without the annotation |
   *
   * A partition's deletes are held in memory while it is read. In each thread, a position takes up to 32 bytes, and a
   * key about 30 more than its own. At most 256 MB of other partitions' deletes are kept.
   */
  scan(options: TableScanOptions = {}): Scan<Row> {
    checkNames('options', options)
    const { snapshot, ref, asOf, ...scanOptions } = options
    const { name, metadata, storage, options: readOptions } = this.#parts
    const version = versionOf(metadata, { snapshot, ref, asOf }, name)
    if (version.snapshot?.isEncrypted) {
      throw new UnsupportedError(`snapshot ${version.snapshot.id} is encrypted, which is not supported`, {
        file: name,
      })
    }
    const view = { ...version, metadata, storage, options: readOptions }
    return Scan.of(snapshotTable(view), scanOptions)
  }

  /**
   * Adds the rows of anything that `write` takes, as one snapshot. A source without rows makes no snapshot, unless it
   * has an `idempotencyKey` to record. In format version 3, new rows get row ids, as do older ones at the first commit
   * after an upgrade.
   *
   * If another writer commits first, the append is retried without writing its data again, even if the schema or the
   * partitions have changed. If the rows no longer fit, it fails with a {@link CommitConflictError}.
   *
   * Columns are matched by name, at any depth. Those of a scan or an Arrow table also match without case, unless the
   * table was opened with `caseSensitive`. A column that the source lacks gets its write default, or else null. One
   * that the table lacks is an error, as is a null in a required one.
   *
   * A column of a scan or an Arrow table may have another type than the table's, but no value is ever rounded:
   *
   * | The source has | It fits |
   * | --- | --- |
   * | Integers, decimals or floats | Any type of number that holds each value, so `19.9` fits a `decimal(9, 2)` |
   * | Times, timestamps, INT96 or dates | Any unit that holds each value |
   * | Text | `binary`, and the types that a row may give as text: `long`, decimals, dates, times, timestamps and UUIDs |
   * | JSON | `string`, or the value that it spells in the forms of `stringify`. An object may be a map. |
   * | Binary or UUIDs | `string`, or `binary`, `fixed` or `uuid` of the right length |
   * | Only nulls | Any type |
   *
   * A number fits neither text nor a time. A `timestamp` and a `timestamptz` do not fit each other, since only you know
   * the zone. To change values on purpose, compute the column in the scan: `CAST(at AS TIMESTAMPTZ)` takes a time
   * without a zone for UTC, and rounds nanoseconds.
   */
  async append<Source>(source: RowSource<Source>, options: AppendOptions = {}): Promise<IcebergTable<Row>> {
    return tableFrom(writer => writer.append(this.#parts, source, options))
  }

  /**
   * Does the first half of an append, on any machine. It writes the source's rows as data files, commits nothing, and
   * gives a description of the files for {@link IcebergTable.appendFiles}. Files that are never committed stay in the
   * table's folder.
   */
  async writeFiles<Source>(source: RowSource<Source>, options: WriteFilesOptions = {}): Promise<WrittenFiles> {
    return (await loadWriter()).writeFiles(this.#parts, source, options)
  }

  /**
   * Commits what any number of calls of {@link IcebergTable.writeFiles} have written, as one snapshot. The schema may
   * have changed meanwhile, unless the files lack a column that is now required. A description that is of another
   * table, has been altered or names a missing file is an error, and nothing is committed.
   *
   * A description that is given twice, or was committed before, counts once, so you can repeat a call whose outcome is
   * unknown. The table forgets a description when its files have been rewritten or deleted and those snapshots have
   * expired. It is then an error if the files are gone, and otherwise they are added again. An `idempotencyKey`
   * outlasts expiry.
   */
  async appendFiles(files: Iterable<WrittenFiles>, options: AppendFilesOptions = {}): Promise<IcebergTable<Row>> {
    return tableFrom(writer => writer.appendFiles(this.#parts, files, options))
  }

  /**
   * Replaces all rows, or those for which `where` is true, by the source's, as one snapshot. The old rows go as in
   * {@link IcebergTable.delete}, and the new ones come as in {@link IcebergTable.append}.
   */
  async overwrite<Source>(source: RowSource<Source>, options: OverwriteOptions = {}): Promise<IcebergTable<Row>> {
    return tableFrom(writer => writer.overwrite(this.#parts, source, options))
  }

  /**
   * Removes exactly the rows that a scan with this filter gives, as one snapshot. A row for which the filter is null
   * stays. If no row matches, it commits nothing. A missing or empty filter is an error, so write `delete('true')` to
   * empty a table.
   *
   * A file is dropped if its partition or its metrics prove that every row matches. Any other file that has a matching
   * row is rewritten, in the same partition and under the current schema. In format version 3, its other rows keep
   * their lineage. Existing delete files and deletion vectors are honoured, and go once they apply to no file.
   *
   * The delete is planned on this version of the table. It fails with a {@link CommitConflictError} in the cases below,
   * and after any other commit it is retried without writing its data again.
   *
   * - The latest version has a matching row that this one lacks.
   * - A file that it drops or rewrites has been removed, as by a compaction, a rollback or another delete.
   * - Other deletes now apply to such a file, or an upgrade to format version 3 has given its rows ids.
   * - This version's snapshot has expired.
   */
  async delete(where: Predicate | Expr | string, options: RewriteOptions = {}): Promise<IcebergTable<Row>> {
    return tableFrom(writer => writer.deleteRows(this.#parts, where, options))
  }

  /**
   * Commits the schema that `change` makes of the current one, with the methods of {@link Schema}. No data file is
   * rewritten. The table's name mapping, and properties that name a column, follow the change.
   *
   * If another writer has changed the schema meanwhile, `change` is called again with theirs. Should it then affect a
   * column that it did not before, the call fails with a {@link CommitConflictError}.
   */
  async evolve(change: (schema: Schema) => Schema, options: EvolveOptions = {}): Promise<IcebergTable> {
    return tableFrom(writer => writer.evolve(this.#parts, change, options))
  }

  /**
   * Rewrites small files as large ones, in one `replace` snapshot that has the same rows. In each partition it takes
   * the files below half the target size and those with deleted rows, oldest first. A small file that is alone in its
   * partition stays. Delete files with nothing left to delete go too. If there is nothing to do, it commits nothing.
   *
   * Rows keep their partition and their lineage. They are not sorted, and large files are not split. Files are left
   * alone if their partition's column has been dropped or its transform is unknown.
   *
   * It starts from the latest version of the table, however old this object is. Appends and equality deletes may be
   * committed while it runs. If another commit removes one of its files, or deletes positions in one, it fails with a
   * {@link CommitConflictError} and can be run again.
   */
  async compact(options: CompactOptions = {}): Promise<IcebergTable<Row>> {
    return tableFrom(writer => writer.compact(this.#parts, options))
  }

  /**
   * Removes old snapshots in one commit, and then deletes the data files, delete files, manifests, manifest lists and
   * statistics that only they reached. A scan that is still reading such a snapshot fails.
   *
   * It never deletes a file outside the table's location, even where a symbolic link leads there, so expiring a copy of
   * a table leaves the original whole. It also leaves old metadata files, and files that no snapshot has named. A table
   * whose `gc.enabled` is `false` is refused, since other tables may share its files.
   */
  async expireSnapshots(options: ExpireOptions = {}): Promise<IcebergTable<Row>> {
    return tableFrom(writer => writer.expireSnapshots(this.#parts, options))
  }
}
