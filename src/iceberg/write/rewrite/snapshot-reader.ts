// Reads a snapshot file by file, for the operations that replace some of its files.

import { withSignals } from '../../../base/abort.js'
import { BufferPool } from '../../../base/buffer-pool.js'
import { mapAhead } from '../../../base/look-ahead.js'
import { type Expr, expr } from '../../../compute/expr.js'
import { callTerm, literalTerm, termOf } from '../../../compute/terms.js'
import { generatedField } from '../../../dataset/partitions.js'
import { isComputed, type Predicate } from '../../../expr/predicate.js'
import { count } from '../../../scan/aggregate/functions.js'
import type { ScanOptions } from '../../../scan/options.js'
import { batchesOf, begin } from '../../../scan/run.js'
import { Scan } from '../../../scan/scan.js'
import { noStats } from '../../../scan/stats.js'
import { type DataFile, FILES_AT_ONCE, type Table } from '../../../scan/table.js'
import type { Field } from '../../../schema/field.js'
import { constantField } from '../../../schema/stored-field.js'
import { type Batch, releasedInTurn } from '../../../vector/batch.js'
import { readPositions } from '../../deletes/position-deletes.js'
import type { ContentFile } from '../../manifests/content-file.js'
import type { ManifestEntry } from '../../manifests/manifest.js'
import type { TableParts } from '../../parts.js'
import type { Partitioning } from '../../plan/partitioning.js'
import { refuseUnreadable } from '../../plan/snapshot.js'
import { dataFileOf, type SnapshotFile, type SnapshotTable, snapshotTable } from '../../plan/snapshot-table.js'
import type { Schema } from '../../schema/schema.js'
import { LINEAGE_FIELDS, lineageFieldsBeside } from '../data-files.js'

// Columns beside the table's own, under names that no table is likely to have. Only the stored ones have an id.
const FILE = generatedField('(file number)', 'int32', false)
const POSITION = generatedField('(position in file)', 'int64', false)
const FIRST_ROW_ID = generatedField('(first row id of file)', 'int64', true)
const SEQUENCE_NUMBER = generatedField('(sequence number of file)', 'int64', false)
const [ROW_ID, LAST_UPDATE] = LINEAGE_FIELDS.map(({ id, name }) => ({
  ...generatedField(`(stored ${name})`, 'int64', true),
  id,
}))

/** A row that has never been moved inherits its lineage from its file. */
function lineageColumns(schema: Schema): Record<string, Expr> {
  const [rowId, lastUpdate] = lineageFieldsBeside(schema)
  const of = ({ name }: Field): Expr => expr.column([name])
  return {
    [rowId.name]: expr`coalesce(${of(ROW_ID)}, CAST(${of(FIRST_ROW_ID)} + ${of(POSITION)} AS BIGINT))`,
    [lastUpdate.name]: expr`coalesce(${of(LAST_UPDATE)}, ${of(SEQUENCE_NUMBER)})`,
  }
}

type ReadFile = Pick<SnapshotFile, 'dataFile' | 'entry'>

export type RowReader = (files: readonly SnapshotFile[], signal: AbortSignal) => AsyncIterable<Batch<unknown>>

export class SnapshotReader {
  readonly table: TableParts
  readonly options: Pick<ScanOptions, 'signal' | 'threads'>
  readonly #snapshot: SnapshotTable
  /** The snapshot with the columns that say where a row comes from. */
  readonly #extended: Table

  /** Reads the table's current snapshot. */
  constructor(
    table: TableParts,
    { signal, threads }: SnapshotReader['options'],
    schema: Schema = table.metadata.currentSchema,
  ) {
    const { metadata, storage } = table
    // Of the options for values, only this one bears on a filter. The others must not change what is written.
    const options = { ...table.options, values: { binary: table.options.values?.binary } }
    this.table = table
    this.options = { signal, threads }
    this.#snapshot = snapshotTable({ metadata, snapshot: metadata.currentSnapshot, schema, storage, options })
    const fields = [...this.#snapshot.fields, FILE, POSITION, FIRST_ROW_ID, SEQUENCE_NUMBER, ROW_ID, LAST_UPDATE]
    this.#extended = { ...this.#snapshot, fields, rowNumberColumn: POSITION.name }
  }

  /** Takes whatever `scan.where` does. */
  parse(where: unknown): Predicate {
    return this.#scan(this.#snapshot).where(where as Predicate).description.steps.predicates[0]
  }

  /** The data files in which a row may match. Each has all its deletes, and what its metadata leaves of the filter. */
  async *files(
    filter: Predicate | undefined,
    onDeleteFile: (entry: ManifestEntry, manifest: string) => void = () => {},
  ): AsyncGenerator<SnapshotFile, void, void> {
    const execution = await begin(this.#scan(this.#snapshot, filter).description)
    yield* this.#snapshot.list({ ...execution, onDeleteFile }, false)
  }

  /**
   * The live rows of each file or, with the filter that the files were listed by, those that match. A file is read only
   * if its metadata does not say.
   */
  async count(files: readonly SnapshotFile[], filter?: Predicate): Promise<Map<SnapshotFile, number>> {
    const stated = ({ entry, deletes, filter: left }: SnapshotFile): number | undefined =>
      deletes || (filter && left.length > 0) ? undefined : entry.recordCount
    const unknown = files.filter(file => stated(file) === undefined)
    const counts = new Map(files.map(file => [file, stated(file) ?? 0]))
    for (const [i, rows] of await this.#countIn(unknown, filter)) counts.set(unknown[i], rows)
    return counts
  }

  /** How many rows match in files that have been written but not committed. */
  async countNew(files: readonly ContentFile[], filter: Predicate): Promise<number> {
    const { view } = this.#snapshot
    const written = files.map(file => {
      const entry = { ...file, sequenceNumber: 0, metrics: [], isEncrypted: false }
      const spec = view.specs.get(file.specId) as Partitioning
      return { entry, dataFile: dataFileOf({ view, entry, spec, deletes: undefined }) }
    })
    return (await this.#countIn(written, filter)).reduce((sum, [, rows]) => sum + rows, 0)
  }

  /**
   * Gives a function that reads the live rows of some files, but for those that match. The filter is bound once for all
   * calls, since it may hold a long list.
   */
  async rowReader(without: Predicate | undefined, withLineage: boolean): Promise<RowReader> {
    const columns = [
      ...this.#snapshot.fields.map(({ name }) => [name]),
      ...(withLineage ? [lineageColumns(this.table.metadata.currentSchema)] : []),
    ]
    const scan = this.#scan(this.#extended, without && this.#notTrue(without)).select(...columns)
    const execution = await begin(scan.description)
    const { filter } = execution.query
    const buffers = new BufferPool()
    const extend = this.#extend.bind(this)
    return async function* (files, signal) {
      const listed = files.map((file, i) => ({ dataFile: extend(file, i), filter }))
      yield* releasedInTurn(await batchesOf({ ...execution, listed, signal, buffers }))
    }
  }

  checkReadable({ entry }: ReadFile): void {
    refuseUnreadable(entry, this.#snapshot.view)
  }

  /** The data files that each position delete file names. */
  pathsNamedBy(entries: readonly ManifestEntry[]): Promise<Map<ManifestEntry, Set<string>>> {
    return withSignals([this.options.signal], async signal => {
      const reading = { view: this.#snapshot.view, stats: noStats(), signal }
      const named = new Map<ManifestEntry, Set<string>>()
      const read = async (entry: ManifestEntry): Promise<unknown> =>
        named.set(entry, new Set((await readPositions([entry], reading)).keys()))
      for await (const _ of mapAhead(entries, FILES_AT_ONCE, read));
      return named
    })
  }

  #scan(table: Table, filter?: Predicate): Scan {
    const scan = Scan.of<Record<string, unknown>>(table, this.options)
    return filter === undefined ? scan : scan.where(filter)
  }

  /** True of the rows for which the filter is false or null. */
  #notTrue(filter: Predicate): Predicate {
    const { limits } = this.#snapshot
    // As in a scan, plain tests come first and a null ends the row's turn, so that they guard a function that can fail.
    const operands = (filter.op === 'and' ? filter.operands : [filter])
      .toSorted((a, b) => Number(isComputed(a, limits)) - Number(isComputed(b, limits)))
      .map(conjunct => callTerm('coalesce', termOf(conjunct, limits), literalTerm(false)))
    return { op: 'expression', term: callTerm('not', { op: 'call', name: 'and', operands }) }
  }

  #extend(file: ReadFile, number: number): DataFile {
    this.checkReadable(file)
    const { dataFile, entry } = file
    const constants = [
      constantField(FILE, String(number)),
      constantField(FIRST_ROW_ID, entry.firstRowId?.toString() ?? null),
      constantField(SEQUENCE_NUMBER, String(entry.sequenceNumber)),
    ]
    const isMapped = ({ id }: Field): boolean => id !== undefined
    return {
      ...dataFile,
      summary: undefined,
      fieldsOf: (parquet, touched) => [...dataFile.fieldsOf(parquet, touched.filter(isMapped)), ...constants],
    }
  }

  /** One scan counts them all. It gives the positions of the files that have such rows, with their counts. */
  async #countIn(files: readonly ReadFile[], filter: Predicate | undefined): Promise<[number, number][]> {
    if (files.length === 0) return []
    const dataFiles = files.map((file, i) => this.#extend(file, i))
    const table: Table = {
      ...this.#extended,
      async *list({ query }) {
        for (const dataFile of dataFiles) yield { dataFile, filter: query.filter }
      },
    }
    const groups = await this.#scan(table, filter).aggregate({ rows: count() }, { groupBy: [[FILE.name]] })
    return groups.map(group => [group[FILE.name] as number, group.rows])
  }
}
