// One value in full. Lists, maps and structs open level by level.

import type { Typed } from '../../src/text/short-floats.js'
import { Fault } from '../data/salvage.js'
import { button, el, fill } from '../ui/dom.js'
import { counted } from '../ui/format.js'
import { errorNotice, loadingNotice } from '../ui/notice.js'
import { isNested, type Member, membersOf, preview, wholeText } from '../ui/value-text.js'

const MEMBERS_AT_ONCE = 100
const MOST_CHARACTERS = 100_000
/** A multiple of three, so that the base64 of these starts that of the whole. */
const MOST_BYTES = 4095
/** A value opens by itself until about this many lines show. */
const OPEN_LINES = 40

function cutText(text: string, leftOut: number, unit: string): HTMLElement {
  const note = leftOut > 0 && el('span', 'muted', ` … and ${counted(leftOut, `more ${unit}`)}, which Copy includes`)
  return el('span', {}, el('bdi', 'text', text), note)
}

function scalarOf(value: unknown, field: Typed | undefined, isInner: boolean): HTMLElement {
  if (value instanceof Uint8Array)
    return cutText(wholeText(value.subarray(0, MOST_BYTES)), value.length - MOST_BYTES, 'byte')
  if (typeof value !== 'string') return el('span', value === null ? 'null' : 'scalar', preview(value, field))
  const text = value.slice(0, MOST_CHARACTERS)
  return cutText(isInner ? `"${text}"` : text, value.length - MOST_CHARACTERS, 'character')
}

function hexOf(bytes: Uint8Array): HTMLElement {
  const pairs = Array.from(bytes.subarray(0, MOST_BYTES), byte => byte.toString(16).padStart(2, '0'))
  const text = pairs.join(' ') + (bytes.length > MOST_BYTES ? ' …' : '')
  return el('details', {}, el('summary', 'muted', 'In hexadecimal'), el('span', 'text', text))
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

function nodeOf([name, value, field]: Member, budget: { lines: number }): HTMLElement {
  const key = el('span', 'key', `${name}: `)
  if (!isNested(value)) return el('div', 'leaf', key, scalarOf(value, field, true))
  const list = el('ul')
  const details = el('details', {}, el('summary', {}, key, el('span', 'muted', preview(value, field))), list)
  details.open = budget.lines > 0
  if (details.open) addMembers(list, membersOf(value, field), budget)
  else details.addEventListener('toggle', () => addMembers(list, membersOf(value, field), { lines: 0 }), { once: true })
  return details
}

function measureOf(value: unknown): string {
  if (value instanceof Uint8Array) return `${counted(value.length, 'byte')}, in base64`
  if (Array.isArray(value)) return counted(value.length, 'element')
  if (value instanceof Map) return counted(value.size, 'key')
  return value === '' ? 'Empty text' : ''
}

function contentOf(value: unknown, field: Typed | undefined): HTMLElement {
  if (value === undefined) return loadingNotice('Reading…')
  if (value instanceof Fault) return errorNotice('This value cannot be read', value.error)
  if (!isNested(value)) return scalarOf(value, field, false)
  const list = el('ul')
  addMembers(list, membersOf(value, field), { lines: OPEN_LINES })
  return list
}

export class ValuePanel {
  readonly element: HTMLElement
  readonly #title = el('h2')
  readonly #body = el('div', { class: 'value', tabindex: 0, role: 'group', 'aria-label': 'Contents' })
  #value: unknown

  constructor(onClose: () => void, onCopy: () => void) {
    const copy = button('Copy', onCopy)
    const head = el('header', {}, this.#title, copy, button('×', onClose, { 'aria-label': 'Close the value' }))
    this.element = el('aside', { class: 'value-panel', 'aria-label': 'Value', hidden: '' }, head, this.#body)
  }

  /** The same value stays as far open as it is. */
  show(title: string, value: unknown, field?: Typed): void {
    if (this.element.hidden || (title === this.#title.textContent && Object.is(value, this.#value))) return
    this.#value = value
    this.#title.textContent = title
    const measure = measureOf(value)
    fill(
      this.#body,
      measure !== '' && el('p', 'muted', measure),
      contentOf(value, field),
      value instanceof Uint8Array && hexOf(value),
    )
  }
}
