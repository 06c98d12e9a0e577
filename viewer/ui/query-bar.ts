// The columns and the filter. Text that is wrong is told in place, and changes nothing.

import { messageOf } from '../../src/base/errors.js'
import { begin } from '../../src/scan/run.js'
import type { Field } from '../../src/schema/field.js'
import { quoteName } from '../../src/schema/path.js'
import { type Query, resultOf } from '../data/query.js'
import type { Version } from '../data/source.js'
import { el, fill, textInput } from './dom.js'

const TYPING_MS = 300

function exampleFor(fields: readonly Field[]): string {
  const number = fields.find(({ type }) => type.kind === 'integer' || type.kind === 'float')
  const text = fields.find(({ type }) => type.kind === 'string')
  const nameOf = ({ name }: Field): string => (/^[a-z_]\w*$/i.test(name) ? name : quoteName(name))
  const tests = [number && `${nameOf(number)} > 100`, text && `${nameOf(text)} like 'A%'`].filter(Boolean)
  return tests.length > 0 ? `an SQL condition, such as ${tests.join(' and ')}` : 'an SQL condition'
}

export class QueryBar {
  readonly element: HTMLElement
  readonly filter = textInput({ 'aria-label': 'Filter', 'aria-describedby': 'query-fault', 'aria-keyshortcuts': '/' })
  readonly #columns = textInput({
    'aria-label': 'Columns to select',
    'aria-describedby': 'query-fault',
    placeholder: 'all columns',
  })
  readonly #fault = el('pre', { id: 'query-fault', role: 'alert' })
  #version: Version | undefined
  #timer: ReturnType<typeof setTimeout> | undefined

  /** `isTyped` if the query only follows what is being typed. */
  constructor(onQuery: (query: Query, isTyped: boolean) => void) {
    const fields = el(
      'div',
      {},
      el('label', 'select', el('span', {}, 'select'), this.#columns),
      el('label', 'where', el('span', {}, 'where'), this.filter),
    )
    this.element = el('div', { class: 'query', role: 'search' }, fields, this.#fault)
    const apply = async (isTyped: boolean): Promise<void> => {
      clearTimeout(this.#timer)
      const query = this.#version && (await this.queryFor(this.#version))
      if (query) onQuery(query, isTyped)
    }
    this.element.addEventListener('keydown', ({ key }) => key === 'Enter' && apply(false))
    this.element.addEventListener('input', () => {
      clearTimeout(this.#timer)
      this.#timer = setTimeout(() => apply(true), TYPING_MS)
    })
  }

  /** Shows a query from elsewhere. False if it does not fit the version, which is then told in place. */
  async show(version: Version, query: Query): Promise<boolean> {
    this.#columns.value = query.columns?.join(', ') ?? ''
    this.filter.value = query.filter ?? ''
    return (await this.queryFor(version)) !== undefined
  }

  /** Undefined if the text does not fit the version. What is typed next is held to that version too. */
  async queryFor(version: Version): Promise<Query | undefined> {
    if (version !== this.#version) this.filter.placeholder = exampleFor(version.table.fields)
    this.#version = version
    let suspect = this.#columns
    for (const input of [this.#columns, this.filter]) input.removeAttribute('aria-invalid')
    try {
      const text = this.#columns.value.trim()
      const columns = text === '' || text === '*' ? undefined : [text]
      await begin((await resultOf(version, { columns })).description)
      suspect = this.filter
      const query = { columns, filter: this.filter.value.trim() === '' ? undefined : this.filter.value }
      await begin((await resultOf(version, query)).description)
      fill(this.#fault)
      return query
    } catch (error) {
      suspect.setAttribute('aria-invalid', 'true')
      fill(this.#fault, messageOf(error))
      return undefined
    }
  }

  close(): void {
    clearTimeout(this.#timer)
  }
}
