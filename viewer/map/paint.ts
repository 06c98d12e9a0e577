// Draws the part of the map that is in view: a track for each column, cut into row groups and those into pages.

import type { Fate } from '../../src/inspect/skip-map.js'
import { count } from '../ui/format.js'
import type { Position } from '../ui/moves.js'
import { columnLabel, fateIn, isPartlyRead, type Scene } from './fates.js'

export const AXIS_PIXELS = 24
export const TRACK_PIXELS = 24
/** Narrower chunks are drawn whole. */
const PAGES_FROM_PIXELS = 36
const PAGE_GAPS_FROM_PIXELS = 4
/** Row groups that are narrower share a mark. */
const LEAST_MARK_PIXELS = 3
const TICK_PIXELS = 56
const PARTLY_READ_ALPHA = 0.6

export type Palette = Record<Fate | 'text' | 'muted' | 'surface', string>

/** Where a page starts and ends, as shares of its row group's rows. */
export type PageSpan = readonly [start: number, end: number]

export interface Frame {
  readonly scene: Scene
  readonly palette: Palette
  readonly box: DOMRect
  readonly labelPixels: number
  readonly groupPixels: number
  /** Its row is a track, and its column a row group. */
  readonly active: Position
  /** In the active chunk. */
  readonly activePage: PageSpan | undefined
  readonly largestChunk: number
  /** Undefined where a chunk has no index, and until that has been read. */
  pageRows(rowGroup: number, column: number): readonly number[] | undefined
}

type Pen = CanvasRenderingContext2D

const xOf = ({ box, labelPixels, groupPixels }: Frame, rowGroup: number): number =>
  labelPixels + rowGroup * groupPixels - box.left
const yOf = ({ box }: Frame, column: number): number => AXIS_PIXELS + column * TRACK_PIXELS - box.top

function fillTrack(pen: Pen, y: number, from: number, to: number, gap: number): void {
  const left = Math.round(from)
  pen.fillRect(left, y + 2, Math.max(Math.round(to) - left - gap, 1), TRACK_PIXELS - 3)
}

/** What is read is drawn last, so that one page among thousands still shows. */
function paintPages(pen: Pen, frame: Frame, rowGroup: number, column: number, rows: readonly number[]): void {
  const { scene, palette, groupPixels } = frame
  const [x, y] = [xOf(frame, rowGroup), yOf(frame, column)]
  const scale = (groupPixels - 2) / rows[rows.length - 1]
  const gap = groupPixels / rows.length >= PAGE_GAPS_FROM_PIXELS ? 1 : 0
  for (const isRead of [false, true]) {
    for (let page = 0; page + 1 < rows.length; page++) {
      const fate = fateIn(scene, rowGroup, column, rows[page], rows[page + 1]) ?? 'read'
      if ((fate === 'read') !== isRead) continue
      pen.fillStyle = palette[fate]
      fillTrack(pen, y, x + rows[page] * scale, x + rows[page + 1] * scale, gap)
    }
  }
}

/** A mark that stands for several row groups shows the one that is read, or else the largest. */
function paintMark(pen: Pen, frame: Frame, first: number, end: number, column: number): void {
  const { scene, palette, groupPixels, largestChunk } = frame
  const { rowGroups } = scene.file.layout
  let [shown, bytes] = [-1, -1]
  for (let rowGroup = first; rowGroup < end; rowGroup++) {
    const chunk = rowGroups[rowGroup].chunks[column]
    const weight = chunk && (fateIn(scene, rowGroup, column) === 'read' ? Number.POSITIVE_INFINITY : chunk.storedBytes)
    if (weight > bytes) [shown, bytes] = [rowGroup, weight]
  }
  if (shown < 0) return
  const fate = fateIn(scene, shown, column)
  const hasPages = groupPixels >= PAGES_FROM_PIXELS && rowGroups[shown].chunks[column].hasPageIndex
  const rows = hasPages ? frame.pageRows(shown, column) : undefined
  if (!fate) pen.globalAlpha = 0.14 + 0.86 * Math.sqrt(bytes / largestChunk)
  else pen.globalAlpha = !rows && isPartlyRead(scene, shown, column) ? PARTLY_READ_ALPHA : 1
  pen.fillStyle = palette[fate ?? 'read']
  const gap = groupPixels >= PAGES_FROM_PIXELS ? 3 : Number(groupPixels >= 6)
  if (rows) paintPages(pen, frame, shown, column, rows)
  else fillTrack(pen, yOf(frame, column), xOf(frame, first), xOf(frame, end), gap)
}

/** A path's end says more than its start. */
function fitted(pen: Pen, text: string, width: number): string {
  const characters = [...text]
  let shown = text
  for (let cut = 1; pen.measureText(shown).width > width; cut++) shown = `…${characters.slice(cut).join('')}`
  return shown
}

function paintLabels(pen: Pen, frame: Frame, tracks: readonly number[]): void {
  const { scene, palette, box, labelPixels, active } = frame
  pen.fillStyle = palette.surface
  pen.fillRect(0, 0, labelPixels - 2, box.height)
  pen.textAlign = 'right'
  for (const column of tracks) {
    pen.fillStyle = column === active.row ? palette.text : palette.muted
    const name = fitted(pen, columnLabel(scene, column), labelPixels - 20)
    pen.fillText(name, labelPixels - 10, yOf(frame, column) + TRACK_PIXELS / 2 + 1)
  }
}

function paintAxis(pen: Pen, frame: Frame, first: number, end: number): void {
  const { palette, box, labelPixels, groupPixels } = frame
  pen.fillStyle = palette.surface
  pen.fillRect(0, 0, box.width, AXIS_PIXELS - 1)
  pen.fillStyle = palette.muted
  pen.fillText('row group', labelPixels - 10, AXIS_PIXELS / 2 + 1)
  pen.textAlign = 'left'
  const least = Math.max(TICK_PIXELS / groupPixels, 1)
  const power = 10 ** Math.floor(Math.log10(least))
  const step = power * ([1, 2, 5].find(factor => power * factor >= least) ?? 10)
  for (let rowGroup = Math.ceil(first / step) * step; rowGroup < end; rowGroup += step) {
    const x = xOf(frame, rowGroup)
    const isLeaving = x < labelPixels && x + groupPixels < labelPixels + TICK_PIXELS
    const isCut = x + pen.measureText(count(rowGroup)).width > box.width
    if (!isLeaving && !isCut) pen.fillText(count(rowGroup), Math.max(x, labelPixels), AXIS_PIXELS / 2 + 1)
  }
}

export function paint(pen: Pen, frame: Frame): void {
  const { scene, palette, box, labelPixels, groupPixels, active, activePage } = frame
  const { columns, rowGroups } = scene.file.layout
  const perMark = Math.ceil(LEAST_MARK_PIXELS / groupPixels)
  const first = Math.floor(box.left / groupPixels / perMark) * perMark
  const end = Math.min(Math.ceil((box.right - labelPixels) / groupPixels), rowGroups.length)
  const firstTrack = Math.floor(box.top / TRACK_PIXELS)
  const endTrack = Math.min(Math.ceil((box.bottom - AXIS_PIXELS) / TRACK_PIXELS), columns.length)
  const tracks = Array.from({ length: Math.max(endTrack - firstTrack, 0) }, (_, i) => firstTrack + i)

  for (const column of tracks) {
    for (let rowGroup = first; rowGroup < end; rowGroup += perMark)
      paintMark(pen, frame, rowGroup, Math.min(rowGroup + perMark, rowGroups.length), column)
  }
  Object.assign(pen, { globalAlpha: 1, strokeStyle: palette.text, lineWidth: 2, textBaseline: 'middle' })
  const outline = Math.max(Math.round(groupPixels) - 1, 4)
  pen.strokeRect(Math.round(xOf(frame, active.column)) - 1, yOf(frame, active.row) + 1, outline, TRACK_PIXELS - 1)
  if (activePage && groupPixels >= PAGES_FROM_PIXELS) {
    const [from, to] = activePage.map(share => xOf(frame, active.column) + share * (groupPixels - 2))
    pen.fillStyle = palette.text
    pen.fillRect(from, yOf(frame, active.row) + TRACK_PIXELS - 4, Math.max(to - from - 1, 2), 3)
  }
  paintLabels(pen, frame, tracks)
  paintAxis(pen, frame, first, end)
}
