// Chooses the file that a view shows, says which of several it is, and steps through them.

import { SourceError } from '../../src/base/errors.js'
import { mapAhead } from '../../src/base/look-ahead.js'
import { type FileFates, fileFates } from '../../src/inspect/skip-map.js'
import { clearColumns } from '../data/clear-columns.js'
import { type FileView, viewFile } from '../data/file-view.js'
import { planningOf } from '../data/query.js'
import type { SourceFile, Version } from '../data/source.js'
import { button, el } from './dom.js'
import { count } from './format.js'
import { preview } from './value-text.js'
import type { State } from './view.js'

const PLANS_AT_ONCE = 4

/** What the query does with each file. Undefined without a query. */
export async function fatesOf({ source, version, query }: State, signal: AbortSignal): Promise<FileFates | undefined> {
  const { columns, filter, order = [], sql } = query
  if ((columns ?? filter ?? sql ?? order[0]) === undefined) return undefined
  // The rows are shown without the columns that are locked.
  const clear = source.origin.format === 'parquet' && !columns && !sql ? await clearColumns(version, signal) : []
  const shown = clear.length > 0 && clear.length < version.table.fields.length ? { ...query, columns: clear } : query
  return fileFates(await planningOf(version, shown, { signal }), version.keyOf)
}

/** The first file of which a page is read, or else the first that is opened. */
async function firstRead(files: readonly SourceFile[], fates: FileFates): Promise<SourceFile | undefined> {
  const opened = files.filter(({ key }) => fates.opened.has(key))
  async function ifRead(file: SourceFile): Promise<SourceFile | undefined> {
    try {
      const map = await fates.mapOf(file.key)
      return typeof map === 'object' && map.explanation.read.bytes ? file : undefined
    } catch (error) {
      if (error instanceof SourceError) throw error
      // The query stops at a damaged file, which makes that the one to look at.
      return file
    }
  }
  for await (const file of mapAhead(opened.length > 1 ? opened : [], PLANS_AT_ONCE, ifRead)) if (file) return file
  return opened[0]
}

interface OpenFile {
  readonly version: Version
  readonly file: SourceFile
  readonly view: FileView
}

export class FilePicker {
  readonly element: HTMLElement
  readonly #name = el('span', 'file-name')
  #files: readonly SourceFile[] = []
  #position = 0
  #open: OpenFile | undefined
  readonly #signal: AbortSignal

  constructor(onPick: (file: SourceFile) => void, signal: AbortSignal) {
    this.#signal = signal
    const step = (by: number) => () => onPick(this.#files.at((this.#position + by) % this.#files.length) as SourceFile)
    const steps = [
      button('‹', step(-1), { 'aria-label': 'Previous file' }),
      button('›', step(1), { 'aria-label': 'Next file' }),
    ]
    this.element = el('span', { class: 'file-picker', hidden: '' }, ...steps, this.#name)
  }

  /** Opens the file that was picked, or else the first that the query reads, or the first of all. Undefined if there is none. */
  async open(
    { source, version, file: picked }: State,
    fates: FileFates | undefined,
    signal: AbortSignal,
  ): Promise<OpenFile | undefined> {
    const files = (await version.files()).filter(({ content }) => content === 'data')
    signal.throwIfAborted()
    this.#files = files
    this.element.hidden = !source.hasManyFiles || files.length === 0
    if (files.length === 0) return undefined
    const file = picked ?? (fates && (await firstRead(files, fates))) ?? files[0]
    signal.throwIfAborted()
    this.#position = files.indexOf(file)
    this.#name.textContent = `File ${count(this.#position + 1)} of ${count(files.length)}: ${preview(file.name)}`
    this.#name.title = preview(file.name)
    const open =
      this.#open?.file === file && this.#open.version === version
        ? this.#open
        : { version, file, view: await viewFile(source, version, file, this.#signal) }
    signal.throwIfAborted()
    this.#open = open
    return open
  }
}
