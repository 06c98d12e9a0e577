// Offers the names of columns for the word at the caret of a text field, as a combobox.

import { describeType, type Field } from '../../src/schema/field.js'
import { TABLE_NAME } from '../data/query.js'
import { sqlPath } from '../data/sql-text.js'
import { el, fill, styled } from './dom.js'
import { count } from './format.js'

const MOST_OFFERS = 50
const NAME = String.raw`[\p{L}\p{M}\p{N}_$]`
/** Text, a comment, or a path, any of which may be unfinished. */
const PIECE = new RegExp(String.raw`'(?:[^']|'')*'?|--.*|/\*[^]*?(?:\*/|$)|((?:"(?:[^"]|"")*"?|${NAME}|\.)+)`, 'gu')
const REST_OF_WORD = new RegExp(`^${NAME}*`, 'u')

interface Offer {
  readonly names: readonly string[]
  readonly detail: string
}

/** The path that is being typed. The ends are places in the text. */
interface Word {
  readonly start: number
  readonly end: number
  readonly typed: string
}

/** SQL has paths into structs, but not into lists and maps. */
const offersOf = (fields: readonly Field[], parents: readonly string[] = []): Offer[] =>
  fields.flatMap(({ name, type, children }) => {
    const names = [...parents, name]
    return [{ names, detail: describeType(type) }, ...(type.kind === 'struct' ? offersOf(children, names) : [])]
  })

/** Undefined in text and in comments. */
function wordAt(text: string, caret: number): Word | undefined {
  const last = [...text.slice(0, caret).matchAll(PIECE)].at(-1)
  if (!last || last.index + last[0].length < caret) return { start: caret, end: caret, typed: '' }
  const [, typed] = last
  if (typed === undefined) return undefined
  const isInQuotes = typed.split('"').length % 2 === 0
  const rest = (isInQuotes ? /^(?:[^"\n,]*"(?![\p{L}\p{N}_]))?/u : REST_OF_WORD).exec(text.slice(caret))?.[0] ?? ''
  return { start: last.index, end: caret + rest.length, typed }
}

/** Those that start with what was typed come first. */
function matching(offers: readonly Offer[], typed: string): Offer[] {
  const folded = (text: string): string => text.replaceAll('"', '').toLowerCase()
  const wanted = folded(typed)
  const places = offers.map(({ names }) => folded(names.join('.')).indexOf(wanted))
  return [...offers.filter((_, i) => places[i] === 0), ...offers.filter((_, i) => places[i] > 0)]
}

let lists = 0

export class Completion {
  /** The field, and the list that opens over what is below it. */
  readonly element: HTMLElement
  fields: readonly Field[] = []
  readonly #input: HTMLInputElement | HTMLTextAreaElement
  readonly #list = el('ul', { role: 'listbox', id: `completion-${lists++}`, 'aria-label': 'Names', tabindex: -1 })
  #open: { readonly word: Word; readonly texts: readonly string[] } | undefined
  /** None at first, so that Enter keeps its meaning until an arrow has been pressed. */
  #active = -1

  constructor(input: HTMLInputElement | HTMLTextAreaElement) {
    this.#input = input
    this.element = el('div', 'completing', input, this.#list)
    input.setAttribute('role', 'combobox')
    input.setAttribute('aria-autocomplete', 'list')
    input.setAttribute('aria-controls', this.#list.id)
    this.close()
    const field: HTMLElement = input
    field.addEventListener('input', () => this.#offer(false))
    field.addEventListener('keydown', event => {
      if (event.isComposing || !this.#onKey(event)) return
      event.preventDefault()
      event.stopPropagation()
    })
    for (const name of ['blur', 'pointerdown']) field.addEventListener(name, () => this.close())
    // The focus stays in the field.
    this.#list.addEventListener('mousedown', event => event.preventDefault())
  }

  close(): void {
    this.#open = undefined
    this.#list.hidden = true
    this.#input.setAttribute('aria-expanded', 'false')
    this.#activate(-1)
  }

  /** Unasked, it offers nothing for a number, for no word, or for a name that is already whole. */
  #offer(isAsked: boolean): void {
    this.close()
    const { value, selectionStart, scrollLeft, scrollTop } = this.#input
    const word = wordAt(value, selectionStart ?? 0)
    if (!word || (!isAsked && /^(\d|\.|$)/.test(word.typed))) return
    const before = value.slice(0, word.start)
    const isTable = this.#input instanceof HTMLTextAreaElement && /\bfrom\s+$/i.test(before)
    const all = matching(isTable ? [{ names: [TABLE_NAME], detail: 'table' }] : offersOf(this.fields), word.typed)
    const texts = all.slice(0, MOST_OFFERS).map(({ names }) => sqlPath(...names))
    if (texts.length === 0 || (!isAsked && texts.includes(word.typed))) return
    const options = texts.map((text, i) => {
      const looks = { role: 'option', id: `${this.#list.id}-${i}` }
      const option = el('li', looks, el('bdi', {}, text), ' ', el('small', {}, all[i].detail))
      option.addEventListener('click', () => this.#accept(i))
      return option
    })
    const more = all.length - texts.length
    fill(this.#list, ...options, more > 0 && el('li', { role: 'none', class: 'muted' }, `and ${count(more)} more`))
    const lines = before.split('\n')
    styled(this.#list, {
      left: `clamp(0px, ${lines[lines.length - 1].length}ch - ${scrollLeft}px, 100% - var(--list-width))`,
      top: `min(${lines.length}lh + 10px - ${scrollTop}px, 100%)`,
    })
    this.#open = { word, texts }
    this.#list.hidden = false
    this.#list.scrollTop = 0
    this.#input.setAttribute('aria-expanded', 'true')
    this.#activate(isAsked ? 0 : -1)
  }

  #activate(position: number): void {
    this.#active = position
    const options = [...this.#list.querySelectorAll('[role=option]')]
    for (const [i, option] of options.entries()) option.setAttribute('aria-selected', String(i === position))
    options[position]?.scrollIntoView({ block: 'nearest' })
    if (position < 0) this.#input.removeAttribute('aria-activedescendant')
    else this.#input.setAttribute('aria-activedescendant', options[position].id)
  }

  #accept(position: number): void {
    if (!this.#open) return
    const { word, texts } = this.#open
    this.#input.setSelectionRange(word.start, word.end)
    // No other way to change the text keeps the field's undo history.
    document.execCommand('insertText', false, texts[position])
    this.close()
  }

  /** Whether the key was the list's. */
  #onKey({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): boolean {
    const isAsking = (ctrlKey && key === ' ') || (key === 'ArrowDown' && this.#input instanceof HTMLInputElement)
    if (!this.#open) {
      if (isAsking) this.#offer(true)
      return isAsking
    }
    const { length } = this.#open.texts
    const isPlain = !(ctrlKey || metaKey || shiftKey)
    if (key === 'ArrowDown') this.#activate((this.#active + 1) % length)
    else if (key === 'ArrowUp') this.#activate((this.#active < 1 ? length : this.#active) - 1)
    else if (key === 'Escape') this.close()
    else if (isPlain && (key === 'Tab' || (key === 'Enter' && this.#active >= 0)))
      this.#accept(Math.max(this.#active, 0))
    else {
      if (/^(Enter|Arrow|Home|End|Page)/.test(key)) this.close()
      return false
    }
    return true
  }
}
