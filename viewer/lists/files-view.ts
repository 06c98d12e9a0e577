import { type FileFates, fileFates } from '../../src/inspect/skip-map.js'
import { planningOf } from '../data/query.js'
import type { SourceFile } from '../data/source.js'
import { Grid } from '../grid/grid.js'
import { type Cell, type ListColumn, listModel } from '../grid/model.js'
import { fateCell } from '../map/fates.js'
import { el, fill } from '../ui/dom.js'
import { count, counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { emptyNotice, errorNotice, loadingNotice } from '../ui/notice.js'
import { preview } from '../ui/value-text.js'
import { differ, type State, type View } from '../ui/view.js'

const CONTENTS = { data: 'data', positions: 'position deletes', equality: 'equality deletes' }

const figure = (value: number | undefined, show: (value: number) => string): string =>
  value === undefined ? '' : show(value)

const PATH: ListColumn<SourceFile> = { name: 'File', mostCharacters: 90, cellOf: ({ name }) => preview(name) }
const SIZE: ListColumn<SourceFile> = { name: 'Size', isNumeric: true, cellOf: ({ bytes }) => figure(bytes, size) }
/** Each is shown if the table's metadata has it for some file. */
const FROM_TABLES: readonly ListColumn<SourceFile>[] = [
  { name: 'Rows', isNumeric: true, cellOf: ({ rows }) => figure(rows, count) },
  { name: 'Deleted rows', isNumeric: true, cellOf: ({ deletedRows }) => figure(deletedRows, count) },
  { name: 'Content', cellOf: ({ content }) => CONTENTS[content] },
  { name: 'Sequence', isNumeric: true, cellOf: ({ sequenceNumber }) => figure(sequenceNumber, String) },
]

function outcomeOf({ key, content }: SourceFile, fates: FileFates): Cell | string {
  if (content !== 'data') return ''
  return fates.listed.has(key) ? fateCell('read', 'opened') : fateCell(fates.fateOf(key))
}

function summaryOf(files: readonly SourceFile[], fates: FileFates | undefined): string {
  const data = files.filter(({ content }) => content === 'data')
  const bytes = files.reduce((sum, { bytes = Number.NaN }) => sum + bytes, 0)
  const parts = [
    counted(data.length, 'data file'),
    data.length < files.length && counted(files.length - data.length, 'delete file'),
    bytes > 0 && size(bytes),
    fates && `the filter opens ${count(fates.listed.size)}`,
  ]
  return parts.filter(Boolean).join(' · ')
}

export class FilesView implements View {
  readonly element: HTMLElement
  readonly #grid: Grid
  readonly #summary = el('span', { role: 'status' })
  readonly #overlay = el('div', 'overlay opaque')
  readonly #work = new Latest()
  #files: readonly SourceFile[] = []

  constructor(onFile: (file: SourceFile) => void) {
    this.#grid = new Grid('Files', {
      onChoose: ({ row }) => this.#files[row].content === 'data' && onFile(this.#files[row]),
    })
    const toolbar = el(
      'div',
      'toolbar',
      this.#summary,
      el('span', 'spacer'),
      el('span', 'muted', 'Pick a data file to see its map.'),
    )
    this.element = el('div', 'stack', toolbar, el('div', 'layered choices', this.#grid.element, this.#overlay))
  }

  show(state: State, before: State | undefined): void {
    if (!differ(state, before, 'version', 'query')) return
    fill(this.#summary)
    fill(this.#overlay, loadingNotice('Listing the files…'))
    this.#work.start(
      signal => this.#load(state, signal),
      error => fill(this.#overlay, errorNotice('The files cannot be listed', error)),
    )
  }

  close(): void {
    this.#work.stop()
  }

  async #load({ source, version, query }: State, signal: AbortSignal): Promise<void> {
    const files = await version.files()
    const planning = await planningOf(version, query, { signal })
    const fates = query.filter === undefined ? undefined : await fileFates(planning, version.keyOf)
    signal.throwIfAborted()
    const outcome = fates ? [{ name: 'This query', cellOf: (file: SourceFile) => outcomeOf(file, fates) }] : []
    const isOpened = ({ key }: SourceFile): number => Number(fates?.listed.has(key) ?? false)
    this.#files = files.toSorted((a, b) => isOpened(b) - isOpened(a))
    const stated = source.history ? FROM_TABLES.filter(({ cellOf }) => files.some(file => cellOf(file) !== '')) : []
    this.#grid.show(listModel(this.#files, [PATH, ...outcome, SIZE, ...stated]))
    this.#summary.textContent = summaryOf(files, fates)
    fill(this.#overlay, files.length === 0 && emptyNotice('There are no data files.'))
  }
}
