import { fileFates, skipMap } from '../../src/inspect/skip-map.js'
import { planningOf } from '../data/query.js'
import type { SourceFile } from '../data/source.js'
import { button, el, fill } from '../ui/dom.js'
import { FilePicker } from '../ui/file-picker.js'
import { counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import type { Position } from '../ui/moves.js'
import { emptyNotice, errorNotice, loadingNotice } from '../ui/notice.js'
import { differ, type State, type View } from '../ui/view.js'
import { ChunkPanel, describeChunk } from './chunk-panel.js'
import { fateIn, type Scene } from './fates.js'
import { legendOf } from './legend.js'
import { MapCanvas } from './map-canvas.js'

interface Planner {
  opens(file: SourceFile): boolean
  planFor(file: SourceFile): Promise<Scene['plan']>
}

/** Undefined without a query. */
async function plannerOf({ version, query }: State, signal: AbortSignal): Promise<Planner | undefined> {
  if (query.filter === undefined && query.columns === undefined) return undefined
  const planning = await planningOf(version, query, { signal })
  const { listed, fateOf } = await fileFates(planning, version.keyOf)
  return {
    opens: ({ key }) => listed.has(key),
    async planFor({ key }) {
      const file = listed.get(key)
      return file ? skipMap(planning, file) : fateOf(key)
    },
  }
}

/** The first chunk that is read, in the active track if that has one. */
function firstRead(scene: Scene, { row }: Position): Position | undefined {
  const { columns, rowGroups } = scene.file.layout
  for (const track of [row, ...columns.keys()]) {
    const rowGroup = rowGroups.findIndex((_, rowGroup) => fateIn(scene, rowGroup, track) === 'read')
    if (rowGroup >= 0) return { row: track, column: rowGroup }
  }
  return undefined
}

export class MapView implements View {
  readonly element: HTMLElement
  readonly #closed = new AbortController()
  readonly #picker: FilePicker
  readonly #canvas: MapCanvas
  readonly #chunk = new ChunkPanel()
  readonly #summary = el('span')
  readonly #legend = el('div', { class: 'legend', role: 'status' })
  readonly #overlay = el('div', 'overlay opaque')
  readonly #body: HTMLElement
  readonly #work = new Latest()
  #scene: Scene | undefined

  constructor(onFile: (file: SourceFile) => void) {
    const { signal } = this.#closed
    this.#picker = new FilePicker(onFile, signal)
    this.#canvas = new MapCanvas(
      {
        onPick: position => this.#scene && this.#chunk.show(this.#scene, position),
        describe: position => (this.#scene ? describeChunk(this.#scene, position) : ''),
      },
      signal,
    )
    const zoom = (text: string, label: string, factor: number): HTMLElement =>
      button(text, () => this.#canvas.zoomBy(factor), { 'aria-label': label, title: label })
    const zooms = [zoom('−', 'Zoom out', 0.5), zoom('+', 'Zoom in', 2), zoom('Fit', 'Fit all row groups', 0)]
    const toolbar = el('div', 'toolbar', this.#picker.element, this.#summary, el('span', 'spacer'), ...zooms)
    this.#body = el('div', 'stack', this.#legend, this.#canvas.element, this.#chunk.element)
    this.element = el('div', 'stack', toolbar, el('div', 'layered', this.#body, this.#overlay))
  }

  show(state: State, before: State | undefined): void {
    if (!differ(state, before, 'version', 'query', 'file')) return
    if (differ(state, before, 'version', 'file')) this.#cover(loadingNotice('Reading the footer…'))
    else fill(this.#legend, loadingNotice('Planning…'))
    this.#work.start(
      signal => this.#load(state, signal),
      error => this.#cover(errorNotice('The file cannot be mapped', error)),
    )
  }

  close(): void {
    this.#work.stop()
    this.#chunk.close()
    this.#closed.abort()
  }

  #cover(notice: HTMLElement | undefined): void {
    fill(this.#overlay, notice)
    this.#body.inert = notice !== undefined
    if (notice) this.#summary.textContent = ''
  }

  async #load(state: State, signal: AbortSignal): Promise<void> {
    const planner = await plannerOf(state, signal)
    const open = await this.#picker.open(state, signal, planner?.opens)
    if (!open) return this.#cover(emptyNotice('There are no data files.'))
    const { rows, rowGroups, columns, bytes } = open.view.layout
    if (rowGroups.length === 0 || columns.length === 0)
      return this.#cover(emptyNotice('The file has no column chunks.'))
    const scene = { file: open.view, plan: await planner?.planFor(open.file) }
    signal.throwIfAborted()
    this.#scene = scene
    this.#cover(undefined)
    const figures = [
      counted(rows, 'row'),
      counted(rowGroups.length, 'row group'),
      counted(columns.length, 'column'),
      size(bytes),
    ]
    this.#summary.textContent = figures.join(' · ')
    fill(this.#legend, ...legendOf(scene))
    this.#canvas.show(scene)
    const { position } = this.#canvas
    const isSkipped = (fateIn(scene, position.column, position.row) ?? 'read') !== 'read'
    this.#canvas.moveTo((isSkipped && firstRead(scene, position)) || position)
  }
}
