import type { FileFates } from '../../src/inspect/skip-map.js'
import type { SourceFile } from '../data/source.js'
import { Grid } from '../grid/grid.js'
import { type Cell, type ListColumn, listModel } from '../grid/model.js'
import { fateCell } from '../map/fates.js'
import { el, fill, propertyList } from '../ui/dom.js'
import { fatesOf } from '../ui/file-picker.js'
import { count, counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import type { Position } from '../ui/moves.js'
import { emptyNotice, errorNotice, loadingNotice, tryAgain } from '../ui/notice.js'
import { preview } from '../ui/value-text.js'
import { differ, type State, type View } from '../ui/view.js'
import { byDeleteFile, CONTENTS, deletesOn, deletesRead, fileList } from './deletes.js'
import { longText } from './long-text.js'

/** What the list shows. The maps go from a delete file's key to its data files. */
interface Listing {
  readonly state: State
  readonly files: readonly SourceFile[]
  readonly fates: FileFates | undefined
  readonly targets: ReadonlyMap<string, readonly SourceFile[]>
  readonly targetsRead: ReadonlyMap<string, readonly SourceFile[]>
  readonly columns: readonly ListColumn<SourceFile>[]
}

const figure = (value: number | undefined, show: (value: number) => string): string =>
  value === undefined ? '' : show(value)

const PATH: ListColumn<SourceFile> = {
  name: 'File',
  mostCharacters: 90,
  cellOf: ({ name }) => ({ text: preview(name), value: name }),
}
const SIZE: ListColumn<SourceFile> = {
  name: 'Size',
  isNumeric: true,
  cellOf: ({ bytes }) => ({ text: figure(bytes, size), value: bytes }),
}
/** Each is shown if the table's metadata has it for some file. */
const FROM_TABLES: readonly ListColumn<SourceFile>[] = [
  { name: 'Rows', isNumeric: true, cellOf: ({ rows }) => figure(rows, count) },
  { name: 'Deleted rows', isNumeric: true, cellOf: ({ deletedRows }) => figure(deletedRows, count) },
  { name: 'Content', cellOf: ({ content }) => CONTENTS[content] },
  { name: 'Sequence', isNumeric: true, cellOf: ({ sequenceNumber }) => figure(sequenceNumber, String) },
]
const DELETES = 'Deletes'

function deletesCell({ key, content, deletes = [] }: SourceFile, targets: Listing['targets']): string {
  if (content === 'data') return deletes.length > 0 ? `has ${counted(deletes.length, 'delete file')}` : ''
  const { length } = targets.get(key) ?? []
  return `applies to ${length > 0 ? counted(length, 'data file') : 'no data file'}`
}

function outcomeOf({ key, content }: SourceFile, fates: FileFates, targetsRead: Listing['targetsRead']): Cell {
  if (content === 'data') return fates.opened.has(key) ? fateCell('read', 'opened') : fateCell(fates.fateOf(key))
  const { length } = targetsRead.get(key) ?? []
  return length > 0
    ? fateCell('deletes', `applied to ${counted(length, 'data file')}`)
    : fateCell('projection', 'not needed')
}

async function listingOf(state: State, signal: AbortSignal): Promise<Listing> {
  const { source, version } = state
  const all = await version.files()
  const fates = await fatesOf(state, signal)
  const targets = byDeleteFile(all, ({ deletes = [] }) => deletes.map(({ key }) => key))
  const targetsRead = byDeleteFile(all, file => (fates ? deletesRead(file, version, fates) : []))
  const isOpened = ({ key }: SourceFile): number => Number(fates?.opened.has(key) ?? false)
  const outcome = fates && { name: 'This query', cellOf: (file: SourceFile) => outcomeOf(file, fates, targetsRead) }
  const deletes = { name: DELETES, cellOf: (file: SourceFile) => deletesCell(file, targets) }
  const stated = source.history
    ? [...FROM_TABLES, deletes].filter(({ cellOf }) => all.some(file => cellOf(file) !== ''))
    : []
  const columns = [PATH, ...(outcome ? [outcome] : []), SIZE, ...stated]
  return { state, files: all.toSorted((a, b) => isOpened(b) - isOpened(a)), fates, targets, targetsRead, columns }
}

function summaryOf({ state: { query }, files, fates }: Listing): string {
  const data = files.filter(({ content }) => content === 'data')
  const bytes = files.reduce((sum, { bytes = Number.NaN }) => sum + bytes, 0)
  const subject = query.sql === undefined && query.filter !== undefined ? 'filter' : 'query'
  const parts = [
    counted(data.length, 'data file'),
    data.length < files.length && counted(files.length - data.length, 'delete file'),
    bytes > 0 && size(bytes),
    fates && `the ${subject} opens ${fates.mayStopEarly ? 'at most ' : ''}${count(fates.opened.size)}`,
  ]
  return parts.filter(Boolean).join(' · ')
}

function detailsOf(file: SourceFile, { state, fates, targets }: Listing): HTMLElement {
  const applies = targets.get(file.key)
  return propertyList([
    ['Name', longText(file.name, 'the name')],
    [DELETES, deletesOn(file, state.version, fates)],
    ['Applies to', file.content !== 'data' && (applies ? fileList(applies) : 'no data file of this snapshot')],
  ])
}

export class FilesView implements View {
  readonly element: HTMLElement
  readonly #grid: Grid
  readonly #summary = el('span', { class: 'figures', role: 'status' })
  readonly #overlay = el('div', 'overlay opaque')
  readonly #details = el('section', { class: 'details file-details', 'aria-label': "The file's details", tabindex: 0 })
  readonly #work = new Latest()
  #listing: Listing | undefined

  constructor(onFile: (file: SourceFile) => void) {
    const onChoose = ({ row, column }: Position): void => {
      const { files = [], columns = [] } = this.#listing ?? {}
      // A click on a file's deletes asks which they are, and the details tell.
      if (files[row]?.content === 'data' && columns[column].name !== DELETES) onFile(files[row])
    }
    this.#grid = new Grid('Files', { onChoose, onMove: ({ row }) => this.#describe(row) })
    const hint = el('span', 'muted', 'Pick a data file to see its map.')
    const toolbar = el('div', 'toolbar', this.#summary, el('span', 'spacer'), hint)
    const choices = el('div', 'layered choices', this.#grid.element, this.#overlay)
    this.element = el('div', 'stack', toolbar, choices, this.#details)
  }

  show(state: State, before: State | undefined): void {
    if (differ(state, before, 'version', 'query')) this.#start(state)
  }

  close(): void {
    this.#work.stop()
  }

  #start(state: State): void {
    this.#listing = undefined
    fill(this.#summary)
    fill(this.#details)
    fill(this.#overlay, loadingNotice('Listing the files…'))
    const again = tryAgain(() => this.#start(state))
    this.#work.start(
      signal => this.#load(state, signal),
      error => fill(this.#overlay, errorNotice('The files cannot be listed', error, again)),
    )
  }

  async #load(state: State, signal: AbortSignal): Promise<void> {
    const listing = await listingOf(state, signal)
    signal.throwIfAborted()
    this.#listing = listing
    this.#grid.show(listModel(listing.files, listing.columns))
    this.#summary.textContent = summaryOf(listing)
    fill(this.#overlay, listing.files.length === 0 && emptyNotice('There are no data files.'))
    this.#describe(0)
  }

  #describe(row: number): void {
    const listing = this.#listing
    fill(this.#details, listing?.files[row] && detailsOf(listing.files[row], listing))
  }
}
