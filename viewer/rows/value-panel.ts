// One value in full. Lists, maps and structs open level by level.

import { stringify } from '../../src/vector/stringify.js'
import { Fault } from '../data/salvage.js'
import { button, el, fill } from '../ui/dom.js'
import { count, counted } from '../ui/format.js'
import { errorNotice, loadingNotice } from '../ui/notice.js'
import { hex, isNested, type Member, membersOf, preview } from '../ui/value-text.js'

const MEMBERS_AT_ONCE = 100
const MOST_CHARACTERS = 100_000
const MOST_BYTES = 4096
/** A value opens by itself until about this many lines show. */
const OPEN_LINES = 40

export function textToCopy(value: unknown): string {
  if (value instanceof Uint8Array) return hex(value)
  return isNested(value) ? stringify(value) : String(value)
}

function scalarOf(value: unknown, isInner: boolean): HTMLElement {
  const isBytes = value instanceof Uint8Array
  if (typeof value !== 'string' && !isBytes) return el('span', value === null ? 'null' : 'scalar', preview(value))
  const most = isBytes ? MOST_BYTES : MOST_CHARACTERS
  const text = isBytes ? hex(value.subarray(0, most)).replace(/..(?!$)/g, '$& ') : value.slice(0, most)
  const isCut = value.length > most
  const note = isCut ? ` … and ${count(value.length - most)} more, which Copy includes` : ''
  return el('span', {}, el('bdi', 'text', isInner && !isBytes ? `"${text}"` : text), isCut && el('span', 'muted', note))
}

function addMembers(list: HTMLElement, members: Iterator<Member>, budget: { lines: number }): void {
  for (let added = 0; added < MEMBERS_AT_ONCE; added++) {
    const { done, value } = members.next()
    if (done) return
    budget.lines--
    list.append(el('li', {}, nodeOf(value, budget)))
  }
  const more = el('li')
  function showMore(): void {
    addMembers(list, members, { lines: 0 })
    const next = more.nextElementSibling
    next?.setAttribute('tabindex', '-1')
    if (next instanceof HTMLElement) next.focus()
    more.remove()
  }
  more.append(button('Show more', showMore))
  list.append(more)
}

function nodeOf([name, value]: Member, budget: { lines: number }): HTMLElement {
  const key = el('span', 'key', `${name}: `)
  if (!isNested(value)) return el('div', 'leaf', key, scalarOf(value, true))
  const list = el('ul')
  const details = el('details', {}, el('summary', {}, key, el('span', 'muted', preview(value))), list)
  details.open = budget.lines > 0
  if (details.open) addMembers(list, membersOf(value), budget)
  else details.addEventListener('toggle', () => addMembers(list, membersOf(value), { lines: 0 }), { once: true })
  return details
}

function measureOf(value: unknown): string {
  if (value instanceof Uint8Array) return counted(value.length, 'byte')
  if (Array.isArray(value)) return counted(value.length, 'element')
  if (value instanceof Map) return counted(value.size, 'key')
  return value === '' ? 'Empty text' : ''
}

function contentOf(value: unknown): HTMLElement {
  if (value === undefined) return loadingNotice('Reading…')
  if (value instanceof Fault) return errorNotice('This value cannot be read', value.error)
  if (!isNested(value)) return scalarOf(value, false)
  const list = el('ul')
  addMembers(list, membersOf(value), { lines: OPEN_LINES })
  return list
}

export class ValuePanel {
  readonly element: HTMLElement
  readonly #title = el('h2')
  readonly #body = el('div', { class: 'value', tabindex: 0, role: 'group', 'aria-label': 'Contents' })
  #value: unknown

  constructor(onClose: () => void) {
    const copy = button('Copy', () => void navigator.clipboard?.writeText(textToCopy(this.#value)))
    const head = el('header', {}, this.#title, copy, button('×', onClose, { 'aria-label': 'Close the value' }))
    this.element = el('aside', { class: 'value-panel', 'aria-label': 'Value', hidden: '' }, head, this.#body)
  }

  /** The same value stays as far open as it is. */
  show(title: string, value: unknown): void {
    if (this.element.hidden || (title === this.#title.textContent && Object.is(value, this.#value))) return
    this.#value = value
    this.#title.textContent = title
    const measure = measureOf(value)
    fill(this.#body, measure !== '' && el('p', 'muted', measure), contentOf(value))
  }
}
