// Says how a source is read where that is not plain from its rows, and offers the other ways.

import type { Note, Opening, Source } from '../data/source.js'
import { button, el, fill } from '../ui/dom.js'
import { count } from '../ui/format.js'
import { errorNotice } from '../ui/notice.js'
import { askForKeys } from './keys-dialog.js'
import { askForSettings } from './settings-dialog.js'

const SHOWN_NOTES = 3
const MOST_NOTES = 500

export class SourceBar {
  readonly element = el('section', { class: 'source-bar', 'aria-label': 'How the source is read' })
  readonly #source: Source
  readonly #reopen: (opening: Opening) => void
  readonly #closed = new AbortController()

  constructor(source: Source, reopen: (opening: Opening) => void) {
    this.#source = source
    this.#reopen = change => reopen({ settings: source.origin.settings, keys: source.keys, ...change })
    const { signal } = this.#closed
    this.#show().catch(
      error => signal.aborted || fill(this.element, errorNotice('The files cannot be compared', error)),
    )
  }

  close(): void {
    this.#closed.abort()
  }

  async #show(): Promise<void> {
    const { origin, start, notes: find } = this.#source
    const notes: Note[] = []
    for await (const note of find?.(this.#closed.signal) ?? []) notes.push(note)
    const lines = notes.slice(0, MOST_NOTES).map(note => this.#lineOf(note))
    const more = notes.length - SHOWN_NOTES
    const summary =
      notes.length > MOST_NOTES
        ? `More notes: the first ${MOST_NOTES} of ${count(notes.length)}`
        : `More notes (${more})`
    fill(
      this.element,
      start.table.text !== undefined &&
        el(
          'p',
          {},
          el('span', 'muted', `Read as ${origin.format.toUpperCase()}, with the types that fit all its rows.`),
          button('Change how it is read…', () => this.#changeSettings()),
        ),
      ...lines.slice(0, SHOWN_NOTES),
      more > 0 && el('details', {}, el('summary', {}, summary), ...lines.slice(SHOWN_NOTES)),
    )
  }

  #lineOf({ text, choices = [], locked }: Note): HTMLElement {
    return el(
      'p',
      'remark',
      el(
        'span',
        {},
        text.replace(/^(line|column) /, start => start[0].toUpperCase() + start.slice(1)),
      ),
      ...choices.map(({ label, settings }) => button(label, () => this.#reopen({ settings }))),
      locked && button('Add keys…', () => this.#addKeys(locked)),
    )
  }

  async #changeSettings(): Promise<void> {
    const settings = await askForSettings({ origin: this.#source.origin }, this.#closed.signal)
    if (settings) this.#reopen({ settings })
  }

  async #addKeys(locked: readonly string[]): Promise<void> {
    const keys = await askForKeys(this.#source.keys, { locked }, this.#closed.signal)
    if (keys) this.#reopen({ keys })
  }
}
