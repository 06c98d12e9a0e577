// The columns and the filter, or else SQL. Text that is wrong is told in place, and changes nothing.

import { begin } from '../../src/scan/run.js'
import type { Field } from '../../src/schema/field.js'
import { isSameQuery, plannedOf, type Query, TABLE_NAME } from '../data/query.js'
import type { Version } from '../data/source.js'
import { explainedBy, sqlOf, sqlPath } from '../data/sql-text.js'
import { messageFor } from './advice.js'
import { Completion } from './completion.js'
import { button, el, fill, textInput } from './dom.js'
import { Latest } from './latest.js'
import { loadingNotice } from './notice.js'

const TYPING_MS = 300

function exampleFor(fields: readonly Field[]): string {
  const number = fields.find(({ type }) => type.kind === 'integer' || type.kind === 'float')
  const text = fields.find(({ type }) => type.kind === 'string')
  const tests = [number && `${sqlPath(number.name)} > 100`, text && `${sqlPath(text.name)} like 'A%'`].filter(Boolean)
  return tests.length > 0 ? `an SQL condition, such as ${tests.join(' and ')}` : 'an SQL condition'
}

const withoutOrder = (query: Query): Query => ({ ...query, order: undefined })

/** Throws if the query does not fit the version. */
const columnsOf = async (version: Version, query: Query): Promise<readonly Field[]> =>
  (await begin((await plannedOf(version, query)).description)).query.columns

export class QueryBar {
  readonly element: HTMLElement
  readonly #columns = textInput({
    'aria-label': 'Columns to select',
    'aria-describedby': 'query-fault',
    placeholder: 'all columns',
  })
  readonly #filter = textInput({ 'aria-label': 'Filter', 'aria-describedby': 'query-fault', 'aria-keyshortcuts': '/' })
  readonly #sql = el('textarea', {
    'aria-label': 'SQL query',
    'aria-describedby': 'query-fault sql-hint',
    rows: 4,
    wrap: 'off',
    spellcheck: false,
    autocapitalize: 'off',
  })
  readonly #completions = [this.#columns, this.#filter, this.#sql].map(input => new Completion(input))
  readonly #fields: HTMLElement
  readonly #editor: HTMLElement
  readonly #switch = button('SQL', () => this.#switchMode(), { class: 'mode' })
  readonly #fault = el('pre', { id: 'query-fault', role: 'alert' })
  readonly #plan = el('div', { class: 'plan', role: 'status' })
  readonly #stale = el('p', { class: 'muted', hidden: '' }, 'What is shown below is still of the last query that ran.')
  readonly #checking = new Latest()
  readonly #onQuery: (query: Query, isTyped: boolean) => void
  readonly #onLeave: () => void
  #version: Version | undefined
  /** The last one that it was shown, or has sent. */
  #query: Query = {}
  #timer: ReturnType<typeof setTimeout> | undefined

  /** `isTyped` if the query only follows what is being typed. `onLeave` gives the focus back to the result. */
  constructor(onQuery: (query: Query, isTyped: boolean) => void, onLeave: () => void) {
    this.#onQuery = onQuery
    this.#onLeave = onLeave
    const [columns, filter, sql] = this.#completions.map(({ element }) => element)
    this.#fields = el(
      'div',
      'fields',
      el('label', 'select', el('span', {}, 'select'), columns),
      el('label', 'where', el('span', {}, 'where'), filter),
    )
    const run = button('Run', () => this.#apply(false), { class: 'primary', 'aria-keyshortcuts': 'Control+Enter' })
    const hint = `The table is called ${TABLE_NAME}. Ctrl+Enter runs, and Ctrl+Space lists the columns.`
    this.#editor = el('div', 'editor', sql, el('p', {}, run, el('small', { id: 'sql-hint' }, hint)))
    const form = el('div', 'form', this.#fields, this.#editor, this.#switch)
    this.element = el('div', { class: 'query', role: 'search' }, form, this.#fault, this.#plan, this.#stale)
    this.#setMode(false)
    this.element.addEventListener('keydown', event => this.#onKey(event))
    this.#fields.addEventListener('input', () => {
      this.close()
      this.#timer = setTimeout(() => this.#apply(true), TYPING_MS)
    })
  }

  /**
   * False if the query does not fit the version, which is then told in place. What is typed next is held to that version
   * too. A change of the sort alone leaves a draft as it is.
   */
  async show(version: Version, query: Query): Promise<boolean> {
    const isSameVersion = version === this.#version
    const isSameText = isSameQuery(withoutOrder(query), withoutOrder(this.#query))
    this.#version = version
    this.#query = query
    const hasDraft = !isSameQuery(this.#read(), withoutOrder(query))
    if (isSameVersion && isSameText && hasDraft) return columnsOf(version, query).then(Boolean, () => false)
    this.#filter.placeholder = exampleFor(version.table.fields)
    for (const completion of this.#completions) completion.fields = version.table.fields
    if (!isSameText || (hasDraft && !this.#isSql)) this.#write(query)
    return this.#fits(version, query)
  }

  focus(): void {
    ;(this.#isSql ? this.#sql : this.#filter).focus()
  }

  close(): void {
    clearTimeout(this.#timer)
    this.#checking.stop()
  }

  get #isSql(): boolean {
    return this.#fields.hidden === true
  }

  #setMode(isSql: boolean): void {
    const hadFocus = (isSql ? this.#fields : this.#editor).contains(document.activeElement)
    this.#fields.hidden = isSql
    this.#editor.hidden = !isSql
    this.#switch.setAttribute('aria-pressed', String(isSql))
    if (hadFocus) this.focus()
  }

  /** SQL starts from the query that is shown. The way back is to the columns and the filter as they were left. */
  #switchMode(): void {
    if (!this.#version) return
    this.close()
    this.#clear()
    this.#setMode(!this.#isSql)
    if (this.#isSql) this.#sql.value = this.#query.sql ?? sqlOf(this.#version, this.#query)
    else this.#apply(false)
    this.focus()
  }

  #write({ columns, filter, sql }: Query): void {
    this.close()
    this.#setMode(sql !== undefined)
    if (sql !== undefined) this.#sql.value = sql
    else [this.#columns.value, this.#filter.value] = [columns?.join(', ') ?? '', filter ?? '']
  }

  #read(): Query {
    if (this.#isSql) return { sql: this.#sql.value }
    const [columns, filter] = [this.#columns.value.trim(), this.#filter.value]
    return {
      columns: columns === '' || columns === '*' ? undefined : [columns],
      filter: filter.trim() === '' ? undefined : filter,
    }
  }

  #onKey(event: KeyboardEvent): void {
    const { key, ctrlKey, metaKey, target, isComposing } = event
    const isField = target === this.#columns || target === this.#filter
    if (isComposing) return
    if (key === 'Escape') this.#onLeave()
    else if (key === 'Enter' && isField) this.#apply(false, this.#onLeave)
    else if (key === 'Enter' && (ctrlKey || metaKey)) this.#apply(false)
    else return
    event.preventDefault()
  }

  /** Columns and a filter keep the sort of the columns that remain. SQL says its own. */
  #apply(isTyped: boolean, onApplied?: () => void): void {
    this.close()
    const version = this.#version
    if (!version) return
    const written = this.#read()
    this.#checking.start(
      async signal => {
        const fits = await this.#fits(version, written, signal)
        signal.throwIfAborted()
        this.#stale.hidden = fits
        if (!fits) return
        const names = (await columnsOf(version, written)).map(({ name }) => name)
        signal.throwIfAborted()
        const order = this.#isSql ? [] : (this.#query.order ?? []).filter(({ column }) => names.includes(column))
        this.#query = order.length > 0 ? { ...written, order } : written
        this.#onQuery(this.#query, isTyped)
        onApplied?.()
      },
      error => this.#tell(error, this.#filter),
    )
  }

  /** Tells why not, if it does not. EXPLAIN has no rows to show, so its plan is told instead. */
  async #fits(version: Version, query: Query, signal?: AbortSignal): Promise<boolean> {
    let suspect = query.sql === undefined ? this.#columns : this.#sql
    this.#clear()
    try {
      const explained = query.sql && explainedBy(query.sql)
      if (explained) {
        await this.#explain(version, explained, signal)
        return false
      }
      await columnsOf(version, { columns: query.columns, sql: query.sql })
      if (query.sql === undefined) suspect = this.#filter
      await columnsOf(version, query)
      return true
    } catch (error) {
      if (!signal?.aborted) this.#tell(error, suspect)
      return false
    }
  }

  async #explain(version: Version, sql: string, signal: AbortSignal | undefined): Promise<void> {
    const close = (text: string): HTMLElement =>
      button(text, () => {
        this.focus()
        this.close()
        this.#clear()
      })
    fill(this.#plan, loadingNotice('Planning…'), close('Cancel'))
    const plan = await (await plannedOf(version, { sql }, { signal })).explain()
    signal?.throwIfAborted()
    fill(this.#plan, el('pre', { role: 'region', 'aria-label': 'Plan', tabindex: 0 }, String(plan)), close('Close'))
  }

  /** In the editor, the caret goes to the character that the message names. */
  #tell(error: unknown, suspect: HTMLElement): void {
    const message = messageFor(error)
    this.#clear()
    suspect.setAttribute('aria-invalid', 'true')
    fill(this.#fault, message)
    const place = /^cannot read the query at character (\d+)/.exec(message)?.[1]
    if (suspect !== this.#sql || !place || !this.element.contains(document.activeElement)) return
    const { length } = [...this.#sql.value].slice(0, Number(place) - 1).join('')
    this.#sql.focus()
    this.#sql.setSelectionRange(length, length)
  }

  #clear(): void {
    for (const input of [this.#columns, this.#filter, this.#sql]) input.removeAttribute('aria-invalid')
    fill(this.#fault)
    fill(this.#plan)
    this.#stale.hidden = true
  }
}
