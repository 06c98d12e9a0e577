import {
  anAbortSignal,
  checkMethods,
  integerFrom,
  invalidArgument,
  optionsOf,
  refuseSurplus,
} from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { StorePath } from '../io/store.js'
import type { ScanOptions } from '../scan/options.js'
import { Scan } from '../scan/scan.js'
import type { FileSchema } from '../schema/file-schema.js'
import { millisOf } from '../table/as-of.js'
import {
  checkedWhereUsed,
  OPEN_CHECKS,
  type OpenTableOptions,
  type ReadOptions,
  scanOptionNames,
} from '../table/options.js'
import { tableSchemaOf } from '../table/parquet-schema.js'
import { FileIO, type Storage, storageOf } from '../table/storage.js'
import type { Timestamp } from '../time/timestamp.js'
import type { KeepsTypes, Retyped } from '../vector/value-types.js'
import { type Commit, History } from './history.js'
import { folderOf, Log, noSuchVersion } from './log.js'
import { type LogState, replay, type Snapshot, snapshotOf } from './snapshot.js'
import { pendingTable, snapshotTable } from './snapshot-table.js'

/**
 * Chooses a version of the table, which is read under the schema, partitions and protocol of its time. Give at most one
 * of these.
 */
export interface DeltaVersionOptions {
  /** Reads the version with this number, which may also be given as digits. */
  readonly snapshot?: number | bigint | string
  /**
   * Reads the version that was current at this time, going by {@link Commit.timestampMs}. A time after the last commit
   * gives that commit. A number is milliseconds since 1970, and ISO text without a zone is UTC.
   */
  readonly asOf?: Date | Timestamp | string | number
}

/** The options of any table, and which version to open, if not the latest. */
export interface OpenDeltaTableOptions extends OpenTableOptions, DeltaVersionOptions {}

/** The options of any scan, and which earlier version of the table it reads, if any. */
export interface DeltaScanOptions extends ScanOptions, DeltaVersionOptions {}

/** How much of a table's history is read. */
export interface HistoryOptions {
  /** Reads only this many of the latest commits. */
  readonly limit?: number
  /** Stops the reading. */
  readonly signal?: AbortSignal
}

const checkOpenOptions = optionsOf<OpenDeltaTableOptions>({
  ...OPEN_CHECKS,
  snapshot: checkedWhereUsed,
  asOf: checkedWhereUsed,
})
const checkScanNames = scanOptionNames<DeltaVersionOptions>('snapshot', 'asOf')
const checkHistoryOptions = optionsOf<HistoryOptions>({ limit: integerFrom(0), signal: anAbortSignal })

interface Choice {
  readonly version?: number
  readonly ms?: number
}

function choiceOf({ snapshot, asOf }: DeltaVersionOptions): Choice {
  if (snapshot !== undefined && asOf !== undefined)
    throw new InvalidArgumentError('at most one of snapshot and asOf may be given')
  if (snapshot === undefined) return { ms: asOf === undefined ? undefined : millisOf(asOf) }
  if (typeof snapshot !== 'object' && /^\d{1,15}$/.test(String(snapshot))) return { version: Number(snapshot) }
  throw invalidArgument('the snapshot', "a version's number, from 0", snapshot)
}

/** The chosen version, which is no later than `known`. */
async function travel(known: LogState, { version, ms }: Choice, signal: AbortSignal | undefined): Promise<LogState> {
  const wanted = ms === undefined ? version : await (await History.of(known, signal)).versionAt(ms)
  return wanted === undefined || wanted === known.version ? known : replay(known.log, wanted, signal)
}

/** One version of a Delta Lake table. It never changes, and needs no closing. */
export class DeltaTable<Row = Record<string, unknown>> {
  /** The number of the version, which counts commits from 0. */
  readonly version: number
  /** The table's unique id. */
  readonly id: string | undefined
  /** The table's name, if its writer gave it one. */
  readonly name: string | undefined
  /** The table's description, if its writer gave it one. */
  readonly description: string | undefined
  /** Its columns, with the partition columns in their places. */
  readonly schema: FileSchema
  /** The names of the columns that its files are partitioned by. */
  readonly partitionColumns: readonly string[]
  /** The table's settings, as its metadata has them. */
  readonly properties: Readonly<Record<string, string>>
  /** The version of the protocol that a reader must know: 1, 2 or 3. */
  readonly readerVersion: number
  /** The features that a reader of version 3 must know. */
  readonly readerFeatures: readonly string[]
  readonly #snapshot: Snapshot
  readonly #options: ReadOptions

  static {
    checkMethods(DeltaTable, { scan: 1, history: 1 })
  }

  /** @internal */
  constructor(snapshot: Snapshot, { values, caseSensitive }: ReadOptions) {
    const { metadata, protocol } = snapshot
    this.version = snapshot.version
    this.id = metadata.id
    this.name = metadata.name
    this.description = metadata.description
    this.schema = tableSchemaOf(snapshot.fields)
    this.partitionColumns = Object.freeze(snapshot.partitionFields.map(({ name }) => name))
    this.properties = metadata.properties
    this.readerVersion = protocol.readerVersion
    this.readerFeatures = protocol.readerFeatures
    this.#snapshot = snapshot
    this.#options = { values: values && { ...values }, caseSensitive }
    Object.freeze(this)
  }

  /** @internal What it takes to read other versions, or the same one in another place. */
  get state(): LogState {
    return this.#snapshot
  }

  /**
   * Starts a scan of this version, unless the options name an earlier one. Nothing is read until it runs, so the
   * `schema` of a scan of an earlier version throws. `explain()` gives that schema, and so does a table that is opened
   * at the version.
   *
   * Rows come in the order of the checkpoint's files, and then of the commits'. The table's type wins over a file's, so
   * INT96 and milliseconds become microseconds, and a column that a file lacks is null. Partition values come from the
   * log, and never from a folder's name. An empty one is null, and a timestamp without a zone is UTC.
   *
   * Files are skipped by their partition values, and then by their statistics, with room for the ways in which writers
   * cut and round those. `count()` comes from the log, even with deletion vectors. So do `min` and `max` of partition
   * columns, and of integers and dates in files without a vector.
   */
  scan(options: DeltaScanOptions = {}): Scan<Row> {
    checkScanNames('options', options)
    const { snapshot, asOf, ...scanOptions } = options
    const choice = choiceOf({ snapshot, asOf })
    const { version = this.version, ms } = choice
    const { name } = this.#snapshot.log
    if (version > this.version) throw noSuchVersion(version, `it was opened at version ${this.version}`, name)
    const open = snapshotTable(this.#snapshot, this.#options)
    if (version === this.version && ms === undefined) return Scan.of(open, scanOptions)
    const load = async (): Promise<typeof open> =>
      snapshotTable(snapshotOf(await travel(this.#snapshot, choice, scanOptions.signal)), this.#options)
    return Scan.of(pendingTable(open, load, name), scanOptions)
  }

  /** The commits up to this version that the log still has, oldest first. */
  async history(options: HistoryOptions = {}): Promise<Commit[]> {
    checkHistoryOptions('options', options)
    const { limit = Number.POSITIVE_INFINITY, signal } = options
    signal?.throwIfAborted()
    return (await History.of(this.#snapshot, signal)).commits(limit)
  }
}

/** Opens the table in a folder of any store. `storage` must lead from `folderOf(root)` to `root`. */
export async function deltaTableAt<Row = Record<string, unknown>>(
  root: StorePath,
  storage: Storage,
  options: OpenDeltaTableOptions,
): Promise<DeltaTable<Row>> {
  const { signal } = options
  const choice = choiceOf(options)
  const state = await replay(new Log(root, storage, options), choice.version, signal)
  const snapshot = snapshotOf(await travel(state, choice, signal))
  signal?.throwIfAborted()
  return new DeltaTable(snapshot, options)
}

/**
 * Opens the Delta Lake table in a folder, on a disk, in a bucket or on a web server. `Row` types the rows, and is not
 * checked against the table.
 *
 * It reads reader versions 1 to 3, with classic, multi-part and version 2 checkpoints, and the features
 * `columnMapping`, `deletionVectors`, `typeWidening`, `variantType`, `variantShredding`, `timestampNtz`, `v2Checkpoint`
 * and `vacuumProtocolCheck`. Any other reader feature, such as `catalogManaged`, is an `UnsupportedError`, though
 * versions from before it was turned on can still be opened. Writer features do not matter.
 *
 * `_last_checkpoint` may be stale, damaged or missing, and a checkpoint that lacks a part is passed over. A commit that
 * is missing after the checkpoint, or ends inside an action, is an error. An empty one changes nothing. A relative path
 * in the log may not lead out of the table's folder. An absolute one, as in a shallow clone, may name any store.
 *
 * Where the folder cannot be listed, as on a web server, Marquet starts at the hinted checkpoint or at version 0. It
 * asks for commits until at least 8 in a row are absent, and a 403 counts as absent. There, a log that has been cleaned
 * up needs its `_last_checkpoint`, and an earlier version needs a classic checkpoint or all its commits.
 */
export function openDeltaTable<Row = Record<string, unknown>>(
  location: string | URL,
  options?: OpenDeltaTableOptions & KeepsTypes,
): Promise<DeltaTable<Row>>
/** The same, with `values` options that may change the types of numbers. */
export function openDeltaTable<Row = Record<string, unknown>>(
  location: string | URL,
  options?: OpenDeltaTableOptions,
): Promise<DeltaTable<Row & Retyped>>
export async function openDeltaTable<Row>(
  location: string | URL,
  options: OpenDeltaTableOptions = {},
): Promise<DeltaTable<Row>> {
  refuseSurplus('openDeltaTable', arguments, 2)
  if ((typeof location !== 'string' || location === '') && !(location instanceof URL))
    throw invalidArgument('the location', "a path or URL of a table's folder", location)
  checkOpenOptions('options', options)
  options.signal?.throwIfAborted()
  const io = await FileIO.create(options, location)
  const root = io.given(location)
  return deltaTableAt(root, storageOf(io, { from: folderOf(root), to: root }), options)
}
