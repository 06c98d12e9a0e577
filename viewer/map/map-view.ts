import type { SourceFile } from '../data/source.js'
import { deletesOn } from '../lists/deletes.js'
import { button, el, fill } from '../ui/dom.js'
import { FilePicker, fatesOf } from '../ui/file-picker.js'
import { counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import type { Position } from '../ui/moves.js'
import { emptyNotice, errorNotice, loadingNotice, tryAgain } from '../ui/notice.js'
import { differ, type State, type View } from '../ui/view.js'
import { ChunkPanel, describeChunk } from './chunk-panel.js'
import { fateIn, type Scene } from './fates.js'
import { legendOf } from './legend.js'
import { MapCanvas } from './map-canvas.js'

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
  readonly #chunk = new ChunkPanel(page => this.#canvas.showPage(page))
  readonly #summary = el('span', 'figures')
  readonly #legend = el('div', { class: 'legend', role: 'status' })
  readonly #deletes = el('div', 'map-deletes')
  readonly #overlay = el('div', 'overlay opaque')
  readonly #body: HTMLElement
  readonly #work = new Latest()
  #scene: Scene | undefined

  constructor(onFile: (file: SourceFile) => void) {
    const { signal } = this.#closed
    this.#picker = new FilePicker(onFile, signal)
    this.#canvas = new MapCanvas(
      {
        onPick: (position, at) => this.#scene && this.#chunk.show(this.#scene, position, at),
        onZoom: () => this.#chunk.revealPage(),
        describe: position => (this.#scene ? describeChunk(this.#scene, position) : ''),
      },
      signal,
    )
    const zoom = (text: string, label: string, factor: number): HTMLElement =>
      button(text, () => this.#canvas.zoomBy(factor), { 'aria-label': label, title: label })
    const zooms = [zoom('−', 'Zoom out', 0.5), zoom('+', 'Zoom in', 2), zoom('Fit', 'Fit all row groups', 0)]
    const toolbar = el('div', 'toolbar', this.#picker.element, this.#summary, el('span', 'controls', ...zooms))
    this.#body = el('div', 'stack map-body', this.#legend, this.#deletes, this.#canvas.element, this.#chunk.element)
    this.element = el('div', 'stack', toolbar, el('div', 'layered', this.#body, this.#overlay))
  }

  show(state: State, before: State | undefined): void {
    if (!differ(state, before, 'version', 'query', 'file')) return
    if (differ(state, before, 'version', 'file')) this.#cover(loadingNotice('Reading the footer…'))
    else fill(this.#legend, loadingNotice('Planning…'))
    this.#start(state)
  }

  close(): void {
    this.#work.stop()
    this.#chunk.close()
    this.#closed.abort()
  }

  #start(state: State): void {
    const again = tryAgain(() => this.show(state, undefined))
    this.#work.start(
      signal => this.#load(state, signal),
      error => this.#cover(errorNotice('The file cannot be mapped', error, again)),
    )
  }

  #cover(notice: HTMLElement | undefined): void {
    fill(this.#overlay, notice)
    this.#body.inert = notice !== undefined
    if (notice) this.#summary.textContent = ''
  }

  async #load(state: State, signal: AbortSignal): Promise<void> {
    const fates = await fatesOf(state, signal)
    const open = await this.#picker.open(state, fates, signal)
    if (!open) return this.#cover(emptyNotice('There are no data files.'))
    const { rows, rowGroups, columns, bytes } = open.view.layout
    if (rowGroups.length === 0 || columns.length === 0)
      return this.#cover(emptyNotice('The file has no column chunks.'))
    const scene = { file: open.view, plan: await fates?.mapOf(open.file.key) }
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
    fill(this.#legend, ...legendOf(scene, fates?.mayStopEarly ?? false))
    const deletes = deletesOn(open.file, state.version, fates)
    fill(this.#deletes, deletes && el('details', {}, el('summary', {}, 'Deletes apply to this file'), deletes))
    this.#canvas.show(scene)
    const { position } = this.#canvas
    const isSkipped = (fateIn(scene, position.column, position.row) ?? 'read') !== 'read'
    this.#canvas.moveTo((isSkipped && firstRead(scene, position)) || position)
  }
}
