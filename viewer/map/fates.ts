import type { Fate, SkipMap } from '../../src/inspect/skip-map.js'
import { LABELS, MECHANISMS } from '../../src/scan/explain/explanation.js'
import type { FileView } from '../data/file-view.js'
import type { Cell } from '../grid/model.js'
import { preview } from '../ui/value-text.js'

export const FATES: readonly Fate[] = ['read', ...MECHANISMS]

export const describeFate = (fate: Fate): string => (fate === 'read' ? 'read' : `skipped by ${LABELS[fate]}`)

/** The class that gives an element the fate's colour, as `--fate`. */
export const fateClass = (fate: Fate): string => `fate-${fate}`

export const fateCell = (fate: Fate, text = describeFate(fate)): Cell => ({
  text,
  tone: `fated ${fateClass(fate)}`,
  hasSwatch: true,
})

/** A file, and what the query does with it. */
export interface Scene {
  readonly file: FileView
  /** Undefined without a query. A mechanism, where that skips the file unopened. */
  readonly plan: SkipMap | Fate | undefined
}

/** A column by the table's name for it. One that the table lacks says so, since the table may have another of its name. */
export function columnLabel({ file }: Scene, column: number): string {
  const { path, absence } = file.names[column]
  return absence ? `${preview(path)} (${absence})` : preview(path)
}

/** That of the whole chunk, or of the page that holds some of its rows. */
export function fateIn(
  { file, plan }: Scene,
  rowGroup: number,
  column: number,
  start?: number,
  end?: number,
): Fate | undefined {
  return typeof plan === 'object' ? plan.fateOf(rowGroup, file.leaves[column], start, end) : plan
}

export function isPartlyRead(scene: Scene, rowGroup: number, column: number): boolean {
  const { file, plan } = scene
  if (typeof plan !== 'object' || !plan.isPartial(rowGroup)) return false
  return file.layout.rowGroups[rowGroup].chunks[column].hasPageIndex && fateIn(scene, rowGroup, column) === 'read'
}
