// One chunk's metadata, and its pages.

import { sleep } from '../../src/base/abort.js'
import type { ChunkSummary, PageSummary } from '../../src/inspect/index.js'
import type { Fate } from '../../src/inspect/skip-map.js'
import type { Field } from '../../src/schema/field.js'
import { Grid } from '../grid/grid.js'
import { type Cell, type ListColumn, listModel } from '../grid/model.js'
import { isLong, longText } from '../lists/long-text.js'
import { type Child, el, fill, propertyList } from '../ui/dom.js'
import { count, counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import type { Position } from '../ui/moves.js'
import { emptyNotice, errorNotice, loadingNotice, tryAgain } from '../ui/notice.js'
import { preview, wholeText } from '../ui/value-text.js'
import { columnLabel, describeFate, fateCell, fateIn, isPartlyRead, type Scene } from './fates.js'
import type { PageSpan } from './paint.js'

/** A key that is held down passes many chunks. */
const SETTLE_MS = 80
const KINDS: Record<string, string | undefined> = { DICTIONARY_PAGE: 'dictionary', INDEX_PAGE: 'index' }

const UNKNOWN: Cell = { text: '–', tone: 'null' }
function known<Value>(value: Value | null, show: (value: Value) => string): Cell {
  return value === null ? UNKNOWN : { text: show(value), value }
}

export function describeChunk(scene: Scene, { row: column, column: rowGroup }: Position): string {
  const { rowGroups } = scene.file.layout
  const chunk: ChunkSummary | undefined = rowGroups[rowGroup].chunks[column]
  const place = `${columnLabel(scene, column)}, row group ${count(rowGroup)}`
  if (!chunk) return place
  const fate = fateIn(scene, rowGroup, column)
  const outcome = fate && (isPartlyRead(scene, rowGroup, column) ? 'partly read' : describeFate(fate))
  return `${place}: ${size(chunk.storedBytes)}${outcome ? `, ${outcome}` : ''}`
}

type Bounded = Pick<ChunkSummary, 'min' | 'max'>

const hasLongBounds = ({ min, max }: Bounded): boolean => [min, max].some(bound => isLong(wholeText(bound)))

const longBounds = ({ min, max }: Bounded): [string, Child][] => [
  ['Minimum', min !== null && longText(wholeText(min), 'the minimum')],
  ['Maximum', max !== null && longText(wholeText(max), 'the maximum')],
]

function boundsOf(chunk: ChunkSummary, field: Field): [string, Child][] {
  const { min, max } = chunk
  if (hasLongBounds(chunk)) return longBounds(chunk)
  return [
    [
      'Bounds',
      min === null && max === null ? 'none' : `${preview(min ?? '?', field)} to ${preview(max ?? '?', field)}`,
    ],
  ]
}

function propertiesOf({ file }: Scene, { row: column, column: rowGroup }: Position): HTMLElement {
  const { firstRow, rows, chunks } = file.layout.rowGroups[rowGroup]
  const [chunk, { path }] = [chunks[column], file.names[column]]
  const { storedBytes, uncompressedBytes, dictionaryBytes, nulls } = chunk
  const indexes = [chunk.hasPageIndex && 'page index', chunk.hasBloomFilter && 'Bloom filter'].filter(Boolean)
  return propertyList([
    ['Column', isLong(path) && longText(path, 'the name')],
    ['Stored as', chunk.column !== path && longText(chunk.column, 'the stored name')],
    ['Rows', `${count(firstRow + 1)} to ${count(firstRow + rows)}`],
    ...boundsOf(chunk, file.fields[column]),
    ['Nulls', nulls !== null && count(nulls)],
    ['Codec', `${chunk.codec}${uncompressedBytes ? `, ${(uncompressedBytes / storedBytes).toFixed(1)}×` : ''}`],
    ['Dictionary', dictionaryBytes !== null && dictionaryBytes > 0 && size(dictionaryBytes)],
    ['Indexes', indexes.join(', ') || 'none'],
  ])
}

const pageColumns = (field: Field): ListColumn<PageSummary>[] => [
  { name: 'Rows', isNumeric: true, cellOf: ({ rows }) => known(rows, count) },
  { name: 'Nulls', isNumeric: true, cellOf: ({ nulls }) => known(nulls, count) },
  { name: 'Minimum', field, cellOf: ({ min }) => known(min, bound => preview(bound, field)) },
  { name: 'Maximum', field, cellOf: ({ max }) => known(max, bound => preview(bound, field)) },
  { name: 'Stored', isNumeric: true, cellOf: ({ storedBytes }) => known(storedBytes, size) },
  { name: 'Uncompressed', isNumeric: true, cellOf: ({ uncompressedBytes }) => known(uncompressedBytes, size) },
  { name: 'Encoding', cellOf: ({ encoding }) => known(encoding, String) },
  { name: 'Values', isNumeric: true, cellOf: ({ values }) => count(values) },
  { name: 'Offset', isNumeric: true, cellOf: ({ offset }) => count(offset) },
]

const PAGE_NAME: ListColumn<PageSummary> = {
  name: 'Page',
  cellOf: ({ page, type }) => (page === null ? (KINDS[type] ?? type) : count(page)),
}

/** A page with its place in the chunk, which only a data page has, and only by an offset index. */
interface PlacedPage extends PageSummary {
  readonly span: PageSpan | undefined
  readonly fate: Fate
}

const OUTCOME: ListColumn<PlacedPage> = { name: 'This query', cellOf: ({ fate }) => fateCell(fate) }

/** Of the data pages that are read, or else of all, the one that is nearest to `at`. */
function pageToShow(pages: readonly PlacedPage[], at: number): number {
  const data = pages.filter(({ page }) => page !== null)
  const read = data.filter(({ fate }) => fate === 'read')
  const distanceOf = ({ span: [start, end] = [0, 1] }: PlacedPage): number => Math.max(start - at, at - end, 0)
  const [nearest] = (read.length > 0 ? read : data).sort((a, b) => distanceOf(a) - distanceOf(b))
  return Math.max(pages.indexOf(nearest), 0)
}

export class ChunkPanel {
  readonly element: HTMLElement
  readonly #title = el('h2', { 'aria-live': 'polite' })
  readonly #properties = el('div', 'chunk-properties')
  readonly #grid: Grid
  readonly #overlay = el('div', 'overlay')
  /** Those of the active page, where its cells cut them. */
  readonly #bounds = el('div', { role: 'group', 'aria-label': "The page's bounds" })
  readonly #work = new Latest()
  #pages: readonly PlacedPage[] = []

  constructor(onPage: (span: PageSpan | undefined) => void) {
    const onMove = ({ row }: Position): void => {
      const page: PlacedPage | undefined = this.#pages[row]
      fill(this.#bounds, page && hasLongBounds(page) && propertyList(longBounds(page)))
      onPage(page?.span)
    }
    this.#grid = new Grid('Pages', { onMove })
    const parts = [
      el('header', {}, this.#title),
      this.#properties,
      el('div', 'layered', this.#grid.element, this.#overlay),
      this.#bounds,
    ]
    this.element = el('section', { class: 'chunk stack', 'aria-label': 'Chunk' }, ...parts)
  }

  /** `at` is the place of interest, as a share of the row group's rows. */
  show(scene: Scene, position: Position, at = 0): void {
    const chunk: ChunkSummary | undefined = scene.file.layout.rowGroups[position.column].chunks[position.row]
    this.#title.textContent = describeChunk(scene, position)
    fill(this.#properties, chunk && propertiesOf(scene, position))
    fill(this.#overlay, chunk ? loadingNotice('Reading page headers…') : emptyNotice('The row group has no rows.'))
    fill(this.#bounds)
    this.#pages = []
    this.#grid.show(listModel([], []))
    const again = tryAgain(() => this.show(scene, position, at))
    this.#work.start(
      async signal => chunk && this.#showPages(scene, position, at, signal),
      error => fill(this.#overlay, errorNotice('Its pages cannot be read', error, again)),
    )
  }

  /** Scrolls the list back to the active page. */
  revealPage(): void {
    if (this.#pages.length > 0) this.#grid.moveTo({})
  }

  close(): void {
    this.#work.stop()
  }

  async #showPages(
    scene: Scene,
    { row: column, column: rowGroup }: Position,
    at: number,
    signal: AbortSignal,
  ): Promise<void> {
    await sleep(SETTLE_MS, signal)
    const { layout, pageRows } = scene.file
    const { rows, chunks } = layout.rowGroups[rowGroup]
    const [pages, starts] = await Promise.all([
      layout.pages(rowGroup, chunks[column].column),
      pageRows(rowGroup, column),
    ])
    signal.throwIfAborted()
    this.#pages = pages.map(summary => {
      const [start, end] = summary.page === null || !starts ? [] : starts.slice(summary.page, summary.page + 2)
      const span = start === undefined || end === undefined ? undefined : ([start / rows, end / rows] as const)
      return { ...summary, span, fate: fateIn(scene, rowGroup, column, start, end) ?? 'read' }
    })
    const outcome = scene.plan === undefined ? [] : [OUTCOME]
    this.#grid.show(listModel(this.#pages, [PAGE_NAME, ...outcome, ...pageColumns(scene.file.fields[column])]))
    this.#title.append(
      el('span', 'muted', ` · ${counted(pages.filter(({ page }) => page !== null).length, 'data page')}`),
    )
    fill(this.#overlay)
    this.#grid.moveTo({ row: pageToShow(this.#pages, at) })
  }
}
