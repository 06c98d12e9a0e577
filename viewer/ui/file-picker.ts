// Says which of several files a view shows, and steps through them.

import { type FileView, viewFile } from '../data/file-view.js'
import type { SourceFile } from '../data/source.js'
import { button, el } from './dom.js'
import { count } from './format.js'
import { preview } from './value-text.js'
import type { State } from './view.js'

export class FilePicker {
  readonly element: HTMLElement
  readonly #name = el('span', 'file-name')
  #files: readonly SourceFile[] = []
  #position = 0
  #open: { file: SourceFile; view: FileView } | undefined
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

  /** Opens the file that was picked, or else the first that is of interest, or the first of all. Undefined if there is none. */
  async open(
    { source, version, file: picked }: State,
    signal: AbortSignal,
    isOfInterest: (file: SourceFile) => boolean = () => true,
  ): Promise<{ file: SourceFile; view: FileView } | undefined> {
    const files = (await version.files()).filter(({ content }) => content === 'data')
    signal.throwIfAborted()
    this.#files = files
    this.#position = picked ? files.indexOf(picked) : Math.max(files.findIndex(isOfInterest), 0)
    const file = files.at(this.#position)
    this.element.hidden = !source.hasManyFiles || !file
    if (!file) return undefined
    this.#name.textContent = `File ${count(this.#position + 1)} of ${count(files.length)}: ${preview(file.name)}`
    const open = this.#open?.file === file ? this.#open : { file, view: await viewFile(source, file, this.#signal) }
    signal.throwIfAborted()
    this.#open = open
    return open
  }
}
