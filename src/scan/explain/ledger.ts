// Books each file, row group, page and byte either to the mechanism that skips it, or as read.

import { mapAhead } from '../../base/look-ahead.js'
import { countRows, type RowRanges } from '../../base/row-ranges.js'
import { columnsIn } from '../../expr/expression.js'
import { dataPageCount } from '../../format/chunk-location.js'
import { bytesHolding, pagesHolding } from '../../format/indexes.js'
import { columnsOf, type StoredColumn } from '../../schema/stored-field.js'
import { storedPartOf } from '../plan/build-task.js'
import type { Planning, PlanObserver } from '../plan/row-group.js'
import { type RowGroupView, rowGroupsOf } from '../plan/row-group.js'
import type { Mechanism } from '../pushdown.js'
import { fieldsReadBy, type Query } from '../query.js'
import { type DataFile, FILES_AT_ONCE, type ListedFile } from '../table.js'
import { type Amount, type Explanation, MECHANISMS } from './explanation.js'

/** What is still to be read of a row group. */
interface Remainder {
  readonly rows: RowRanges
  readonly columns: readonly StoredColumn[]
}

/** A mechanism leaves only these rows, or only these columns. */
export type Step = Partial<Remainder> & { readonly by: Mechanism }

/** Hears all the steps that a row group has taken, in their order. */
export type StepListener = (group: RowGroupView, steps: readonly Step[]) => void

/** Unknown counts are NaN until the end, so that they spread through sums. */
type Sums = Record<keyof Amount, number>

const noSums = (): Sums => ({ files: 0, rowGroups: 0, pages: 0, bytes: 0 })

const known = (count: number): number | null => (Number.isNaN(count) ? null : count)

function amountOf({ files, rowGroups, pages, bytes }: Sums): Amount {
  return { files: known(files), rowGroups: known(rowGroups), pages: known(pages), bytes: known(bytes) }
}

type SizedFile = Pick<DataFile, 'size'>

async function sizeOf(group: RowGroupView, { rows, columns }: Remainder): Promise<{ pages: number; bytes: number }> {
  const size = { pages: 0, bytes: 0 }
  const { parquet, planning } = group.file
  const isPartial = countRows(rows) < group.rowCount && planning.query.pushdown.pageIndex
  for (const column of rows.length > 0 ? columns : []) {
    const { metaData } = parquet.chunkOf(group.index, column)
    const directory = isPartial && (await group.directoryOf(column))
    size.pages += directory
      ? countRows(pagesHolding(rows, directory))
      : ((metaData && dataPageCount(metaData)) ?? Number.NaN)
    size.bytes += directory
      ? countRows(bytesHolding(rows, directory, group.locate(column).start))
      : (metaData?.totalCompressedSize ?? 0)
  }
  return size
}

export class Ledger implements PlanObserver {
  /** The files that the table did not rule out itself. */
  listed: readonly ListedFile[] = []
  #manifests: { read: number; skipped: number } | undefined
  readonly #query: Query
  readonly #isSliced: boolean
  readonly #signal: AbortSignal | undefined
  readonly #skipped = Object.fromEntries(MECHANISMS.map(name => [name, noSums()])) as Record<Mechanism, Sums>
  readonly #read = noSums()
  readonly #unopened = new Map<SizedFile, Mechanism>()
  /** For each file that was opened, one of its row groups, and the steps that each has taken. */
  readonly #opened = new Map<SizedFile, { sample: RowGroupView; steps: Map<number, Step[]>; read: Set<number> }>()

  constructor({ query, signal, locateChosen }: Planning) {
    this.#isSliced = query.slices.length > 0 || locateChosen !== undefined
    this.#signal = signal
    this.#query = query
  }

  fileSkipped(file: SizedFile, by: Mechanism): void {
    this.#unopened.set(file, by)
  }

  manifestMet(isRead: boolean, files = Number.NaN): void {
    this.#manifests ??= { read: 0, skipped: 0 }
    this.#manifests[isRead ? 'read' : 'skipped']++
    if (!isRead && files !== 0) this.#bookUnopened('partitions', files, Number.NaN)
  }

  narrowed(group: RowGroupView, rows: RowRanges, by: Mechanism): void {
    this.#stepsOf(group).push({ rows, by })
  }

  /** Only these columns are still wanted. */
  narrowedColumns(group: RowGroupView, columns: readonly StoredColumn[], by: Mechanism): void {
    this.#stepsOf(group).push({ columns, by })
  }

  willRead(group: RowGroupView): void {
    this.#opened.get(group.file.dataFile)?.read.add(group.index)
  }

  async close(onSteps?: StepListener): Promise<Pick<Explanation, 'skipped' | 'read' | 'manifests'>> {
    const files = new Set([...this.#unopened.keys(), ...this.listed.map(({ dataFile }) => dataFile)])
    for await (const _ of mapAhead(files, FILES_AT_ONCE, file => this.#bookFile(file, onSteps)));
    const skipped = Object.fromEntries(MECHANISMS.map(name => [name, amountOf(this.#skipped[name])]))
    return { skipped: skipped as Record<Mechanism, Amount>, read: amountOf(this.#read), manifests: this.#manifests }
  }

  #stepsOf(group: RowGroupView): Step[] {
    const file = this.#opened.get(group.file.dataFile) ?? { sample: group, steps: new Map(), read: new Set() }
    this.#opened.set(group.file.dataFile, file)
    if (!file.steps.has(group.index)) file.steps.set(group.index, [])
    return file.steps.get(group.index)
  }

  #bookUnopened(by: Mechanism, count: number, size: number): void {
    const { files, bytes } = this.#skipped[by]
    this.#skipped[by] = { files: files + count, rowGroups: Number.NaN, pages: Number.NaN, bytes: bytes + size }
  }

  async #bookFile(dataFile: SizedFile, onSteps: StepListener | undefined): Promise<void> {
    const opened = this.#opened.get(dataFile)
    if (!opened) {
      // A file that no mechanism spoke of either lies past the slices, or has no rows.
      const by = this.#unopened.get(dataFile) ?? (this.#isSliced ? 'slices' : 'statistics')
      return this.#bookUnopened(by, 1, await dataFile.size(this.#signal))
    }
    let furthest = 0
    for (const group of rowGroupsOf(opened.sample.file)) {
      const steps = [this.#projectionOf(group), ...(opened.steps.get(group.index) ?? [])]
      if (!opened.read.has(group.index)) steps.push({ rows: [], by: 'slices' })
      onSteps?.(group, steps)
      const by = await this.#bookGroup(group, steps)
      furthest = Math.max(furthest, by ? MECHANISMS.indexOf(by) : MECHANISMS.length)
    }
    const sums = this.#skipped[MECHANISMS[furthest]] ?? this.#read
    sums.files++
  }

  #projectionOf(group: RowGroupView): Step {
    const { outputs, filter } = this.#query
    const touched = fieldsReadBy(
      this.#query,
      outputs,
      columnsIn([...filter, ...(group.file.dataFile.deletes?.filter ?? [])]),
    )
    return { by: 'projection', columns: columnsOf(storedPartOf(group, touched)) }
  }

  /** Returns the mechanism that left nothing of the row group, if one did. */
  async #bookGroup(group: RowGroupView, steps: readonly Step[]): Promise<Mechanism | undefined> {
    let remainder: Remainder = { rows: [0, group.rowCount], columns: columnsOf(group.file.parquet.fields) }
    let size = await sizeOf(group, remainder)
    const book = (sums: Sums, left: typeof size): void => {
      sums.pages += size.pages - left.pages
      sums.bytes += size.bytes - left.bytes
      size = left
    }
    for (const { by, rows = remainder.rows, columns = remainder.columns } of steps) {
      if (countRows(rows) === countRows(remainder.rows) && columns.length === remainder.columns.length) continue
      remainder = { rows, columns }
      book(this.#skipped[by], await sizeOf(group, remainder))
      if (rows.length > 0) continue
      this.#skipped[by].rowGroups++
      return by
    }
    book(this.#read, { pages: 0, bytes: 0 })
    this.#read.rowGroups++
    return undefined
  }
}
