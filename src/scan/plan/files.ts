// Opens the files that a table lists, and checks their schemas.

import { orAborted, withSignals } from '../../base/abort.js'
import { type Lazy, lazy } from '../../base/lazy.js'
import { mapAhead } from '../../base/map-ahead.js'
import { once } from '../../base/once.js'
import { pace } from '../../base/pace.js'
import { columnsOf } from '../../schema/stored-field.js'
import { touchedFields } from '../query.js'
import { FILES_AT_ONCE, type ListedFile } from '../table.js'
import type { Planning } from './planning.js'
import { projectFields } from './reads.js'
import { type OpenFile, rowGroupsOf } from './row-group.js'

/** Files that were opened to be checked are kept up to this much memory, and the rest opened again in their turn. */
const KEPT_BYTES = 64 << 20

export interface FileOrder {
  readonly isBackwards: boolean
  /** No file is wanted after this many rows. */
  readonly enoughRows: number
}

/** Loaded with the first file that has a filter. */
export const narrowing: Lazy<typeof import('./narrow.js')> = lazy(() => import('./narrow.js'))

const loadIndexReader = once(() => import('./index-reader.js'))

type Entry = ListedFile & { kept?: OpenFile }

async function openFile(
  { dataFile, filter }: ListedFile,
  planning: Planning,
  ahead: AbortController,
): Promise<OpenFile> {
  const { query, keeper, signal } = planning
  const { deletes } = dataFile
  const [parquet, deleted = []] = await withSignals([signal, ahead.signal], either =>
    Promise.all([dataFile.open(either), deletes?.positions(either), filter.length > 0 && narrowing.load()]),
  )
  keeper.countFile(dataFile, parquet.footerBytesRead)
  const touched = touchedFields(query.table, query.checked, deletes?.filter ?? [])
  const fields = dataFile.fieldsOf(parquet, touched)
  const columns = columnsOf(projectFields(fields, touched, parquet.secrecyOf))
  if (parquet.keyOf) await orAborted(parquet.unlock(columns), signal)
  let candidates: readonly number[] | undefined
  function candidateGroups(): readonly number[] {
    candidates ??= rowGroupsOf(file)
      .filter(group => group.liesIn(query.byteRange) && (filter.length === 0 || narrowing.loaded.byStatistics(group)))
      .map(group => group.index)
    return candidates
  }
  let isChecked = false
  function checkExpansion(): void {
    const bounding = filter.length > 0 ? [] : query.slices.filter(({ kind }) => kind !== 'offset')
    if (!isChecked) parquet.checkExpansion(columns, candidateGroups(), Math.min(...bounding.map(({ rows }) => rows)))
    isChecked = true
  }
  const indexes = once(async () => new (await loadIndexReader()).IndexReader(parquet, planning, ahead.signal))
  const file: OpenFile = {
    dataFile,
    parquet,
    fields,
    deleted,
    filter,
    planning,
    indexes,
    ahead,
    candidateGroups,
    checkExpansion,
  }
  return file
}

/** The rows that are known to pass, without a look at any of them. */
function certainRows(file: OpenFile, { query }: Planning): number {
  if (file.filter.length + query.impossible.length > 0) return 0
  return rowGroupsOf(file).reduce((sum, group) => sum + (group.liesIn(query.byteRange) ? group.rowCount : 0), 0)
}

/** How many files may be open once this one is. Where it may be the last that is needed, none is opened after it. */
function widthsFor(order: FileOrder): (file: ListedFile) => number {
  let rows = 0
  return ({ dataFile, filter }) => {
    const { enoughRows } = order
    if (filter.length > 0 || !Number.isFinite(enoughRows)) return FILES_AT_ONCE
    rows += dataFile.summary?.rows ?? enoughRows
    return rows < enoughRows ? FILES_AT_ONCE : 1
  }
}

async function* unsettled(planning: Planning, isBackwards: boolean): AsyncGenerator<ListedFile, void, void> {
  const { query, listed, settles } = planning
  const files = listed ? (isBackwards ? listed.toReversed() : listed) : query.table.list(planning, isBackwards)
  for await (const file of files) if (!settles?.(file)) yield file
}

/** Gives what `begin` makes of each file. It is called as soon as the file is open, which may be ahead of its turn. */
export async function* openFiles<Begun>(
  planning: Planning,
  order: FileOrder,
  ahead: AbortController,
  begin: (file: OpenFile) => Begun,
): AsyncGenerator<Begun, void, void> {
  async function open(entry: Entry): Promise<OpenFile> {
    const { kept } = entry
    entry.kept = undefined
    await pace(planning.signal)
    return kept ?? openFile(entry, planning, ahead)
  }

  async function checkAll(files: AsyncIterable<ListedFile>): Promise<Entry[]> {
    const entries: Entry[] = []
    for await (const file of files) entries.push({ ...file })
    let [position, rows, keptBytes] = [0, 0, 0]
    for await (const file of mapAhead(entries.length > 1 ? entries : [], widthsFor(order), open)) {
      keptBytes += file.parquet.heldBytes
      if (position === 0 || keptBytes <= KEPT_BYTES) entries[position].kept = file
      position++
      if (Number.isFinite(order.enoughRows)) rows += certainRows(file, planning)
      if (rows >= order.enoughRows) break
    }
    return entries
  }

  const files = unsettled(planning, order.isBackwards)
  const entries = planning.query.table.checksLazily ? files : await checkAll(files)
  yield* mapAhead(entries, widthsFor(order), async entry => begin(await open(entry)))
}
