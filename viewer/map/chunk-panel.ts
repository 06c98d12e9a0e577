// One chunk's metadata, and its pages.

import { sleep } from '../../src/base/abort.js'
import type { ChunkSummary, PageSummary } from '../../src/inspect/index.js'
import { Grid } from '../grid/grid.js'
import { type Cell, type ListColumn, listModel } from '../grid/model.js'
import { el, fill, propertyList } from '../ui/dom.js'
import { count, counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import type { Position } from '../ui/moves.js'
import { emptyNotice, errorNotice, loadingNotice } from '../ui/notice.js'
import { preview } from '../ui/value-text.js'
import { describeFate, fateCell, fateIn, isPartlyRead, type Scene } from './fates.js'

/** A key that is held down passes many chunks. */
const SETTLE_MS = 80
const KINDS: Record<string, string | undefined> = { DICTIONARY_PAGE: 'dictionary', INDEX_PAGE: 'index' }

const UNKNOWN: Cell = { text: '–', tone: 'null' }
const known = <Value>(value: Value | null, show: (value: Value) => string): Cell | string =>
  value === null ? UNKNOWN : show(value)

export function describeChunk(scene: Scene, { row: column, column: rowGroup }: Position): string {
  const { columns, rowGroups } = scene.file.layout
  const chunk: ChunkSummary | undefined = rowGroups[rowGroup].chunks[column]
  const place = `${preview(columns[column].column)}, row group ${count(rowGroup)}`
  if (!chunk) return place
  const fate = fateIn(scene, rowGroup, column)
  const outcome = fate && (isPartlyRead(scene, rowGroup, column) ? 'partly read' : describeFate(fate))
  return `${place}: ${size(chunk.storedBytes)}${outcome ? `, ${outcome}` : ''}`
}

function propertiesOf(chunk: ChunkSummary, firstRow: number, rows: number): HTMLElement {
  const { storedBytes, uncompressedBytes, dictionaryBytes, nulls, min, max } = chunk
  const indexes = [chunk.hasPageIndex && 'page index', chunk.hasBloomFilter && 'Bloom filter'].filter(Boolean)
  return propertyList([
    ['Rows', `${count(firstRow + 1)} to ${count(firstRow + rows)}`],
    ['Bounds', min === null && max === null ? 'none' : `${preview(min ?? '?')} to ${preview(max ?? '?')}`],
    ['Nulls', nulls !== null && count(nulls)],
    ['Codec', `${chunk.codec}${uncompressedBytes ? `, ${(uncompressedBytes / storedBytes).toFixed(1)}×` : ''}`],
    ['Dictionary', dictionaryBytes !== null && dictionaryBytes > 0 && size(dictionaryBytes)],
    ['Indexes', indexes.join(', ') || 'none'],
  ])
}

const PAGE_COLUMNS: readonly ListColumn<PageSummary>[] = [
  { name: 'Rows', isNumeric: true, cellOf: ({ rows }) => known(rows, count) },
  { name: 'Nulls', isNumeric: true, cellOf: ({ nulls }) => known(nulls, count) },
  { name: 'Minimum', cellOf: ({ min }) => known(min, preview) },
  { name: 'Maximum', cellOf: ({ max }) => known(max, preview) },
  { name: 'Stored', isNumeric: true, cellOf: ({ storedBytes }) => size(storedBytes) },
  { name: 'Uncompressed', isNumeric: true, cellOf: ({ uncompressedBytes }) => known(uncompressedBytes, size) },
  { name: 'Encoding', cellOf: ({ encoding }) => known(encoding, String) },
  { name: 'Values', isNumeric: true, cellOf: ({ values }) => count(values) },
  { name: 'Offset', isNumeric: true, cellOf: ({ offset }) => count(offset) },
]

const PAGE_NAME: ListColumn<PageSummary> = {
  name: 'Page',
  cellOf: ({ page, type }) => (page === null ? (KINDS[type] ?? type) : count(page)),
}

export class ChunkPanel {
  readonly element: HTMLElement
  readonly #title = el('h2', { 'aria-live': 'polite' })
  readonly #properties = el('div')
  readonly #grid = new Grid('Pages')
  readonly #overlay = el('div', 'overlay')
  readonly #work = new Latest()

  constructor() {
    const parts = [
      el('header', {}, this.#title),
      this.#properties,
      el('div', 'layered', this.#grid.element, this.#overlay),
    ]
    this.element = el('section', { class: 'chunk stack', 'aria-label': 'Chunk' }, ...parts)
  }

  show(scene: Scene, position: Position): void {
    const { firstRow, rows, chunks } = scene.file.layout.rowGroups[position.column]
    const chunk: ChunkSummary | undefined = chunks[position.row]
    this.#title.textContent = describeChunk(scene, position)
    fill(this.#properties, chunk && propertiesOf(chunk, firstRow, rows))
    fill(this.#overlay, chunk ? loadingNotice('Reading page headers…') : emptyNotice('The row group has no rows.'))
    this.#grid.show(listModel([], []))
    this.#work.start(
      async signal => chunk && this.#showPages(scene, position, chunk, signal),
      error => fill(this.#overlay, errorNotice('Its pages cannot be read', error)),
    )
  }

  close(): void {
    this.#work.stop()
  }

  async #showPages(
    scene: Scene,
    { row: column, column: rowGroup }: Position,
    chunk: ChunkSummary,
    signal: AbortSignal,
  ): Promise<void> {
    await sleep(SETTLE_MS, signal)
    const { layout, pageRows } = scene.file
    const [pages, rows] = await Promise.all([layout.pages(rowGroup, chunk.column), pageRows(rowGroup, column)])
    signal.throwIfAborted()
    function outcomeOf({ page }: PageSummary): Cell {
      const [start, end] = page === null || !rows ? [] : rows.slice(page, page + 2)
      return fateCell(fateIn(scene, rowGroup, column, start, end) ?? 'read')
    }
    const outcome = scene.plan === undefined ? [] : [{ name: 'This query', cellOf: outcomeOf }]
    const model = listModel(pages, [PAGE_NAME, ...outcome, ...PAGE_COLUMNS])
    this.#grid.show(model)
    this.#title.append(
      el('span', 'muted', ` · ${counted(pages.filter(({ page }) => page !== null).length, 'data page')}`),
    )
    fill(this.#overlay)
  }
}
