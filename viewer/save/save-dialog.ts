// Takes the result out of the page: as a file, as a command, or as a program.

import { count as countRows } from '../../src/scan/aggregate/functions.js'
import type { ScanStats } from '../../src/scan/stats.js'
import { scanOf } from '../data/query.js'
import { writeClipboard } from '../ui/clipboard.js'
import { button, type Child, el, fill, perFrame } from '../ui/dom.js'
import { count, counted, size } from '../ui/format.js'
import { errorNotice, tryAgain } from '../ui/notice.js'
import type { State } from '../ui/view.js'
import { chooseDestination } from './destination.js'
import { FORMATS, type Format, writeResult } from './formats.js'
import { commandOf, programOf } from './snippets.js'

const DECRYPTED = 'The source is encrypted. The saved file is not: anyone who has it can read it.'
const NO_KEYS = 'Your keys are left out of both.'
const PIPED = 'The source came from standard input, so put a file in the place of -.'
const NO_LOGIN = "The source's headers, login or signed query are left out of both, so add your own."

/** It differs from the source's own, and has only what every file system takes. */
function fileNameOf({ source }: State, format: Format): string {
  const last = source.origin.operands[0].split(/[/\\]/).findLast(name => /^[^*?]*[\p{L}\p{N}][^*?]*$/u.test(name))
  const stem = last?.replace(/(?<=.)\.\w+(\.gz)?$/, '').replace(/[^\p{L}\p{M}\p{N}_]+/gu, '-')
  return `${[...(stem ?? 'marquet')].slice(0, 50).join('')}-result.${format}`.replace(/^-+/, '')
}

function summaryOf({ source, version, query: { sql, columns, filter, order } }: State): string {
  const rows = sql !== undefined ? 'The result of the SQL' : filter === undefined ? 'All rows' : 'All matching rows'
  const ways = [sql === undefined && columns && 'the selected columns', order?.length && 'in the order shown']
  return [`${rows} of ${source.title}`, ...ways, version.label].filter(Boolean).join(' · ')
}

/** Only where metadata has the answer. Otherwise, counting would take about as long as saving. */
async function knownRowCount({ version, query }: State, signal: AbortSignal): Promise<number | undefined> {
  if (query.sql !== undefined || query.filter !== undefined) return undefined
  return Number((await scanOf(version, { signal }).aggregate({ rows: countRows() })).rows)
}

/** Leaving the page would end the save. */
const askFirst = (event: Event): void => event.preventDefault()

class Snippet {
  readonly element: HTMLElement
  readonly #code: HTMLElement
  readonly #status = el('span', { class: 'muted', role: 'status' })

  constructor(title: string) {
    this.#code = el('pre', { tabindex: 0, role: 'group', 'aria-label': title })
    const copy = button('Copy', () => this.#copy(), { 'aria-label': `Copy: ${title}` })
    this.element = el('section', {}, el('header', {}, el('h2', {}, title), this.#status, copy), this.#code)
  }

  show(text: string): void {
    fill(this.#code, text)
    fill(this.#status)
  }

  /** The page's own confirmations lie under the dialog, where a screen reader does not look. */
  async #copy(): Promise<void> {
    try {
      await writeClipboard(['text/plain'], Promise.resolve({ 'text/plain': this.#code.textContent ?? '' }))
      fill(this.#status, 'Copied')
    } catch {
      getSelection()?.selectAllChildren(this.#code)
      fill(this.#status, 'Selected: copy it with the keyboard')
    }
  }
}

class SaveDialog {
  readonly #dialog = el('dialog', { class: 'save', 'aria-labelledby': 'save-title' })
  readonly #state: State
  readonly #formats = el('fieldset', { 'aria-label': 'Format' })
  readonly #action = button('Save', () => (this.#saving ? this.#saving.abort() : this.#start()), { class: 'primary' })
  readonly #status = el('p', { role: 'status' })
  readonly #progress = el('div', 'progress')
  readonly #trouble = el('div')
  readonly #command = new Snippet('As a command')
  #format: Format = 'parquet'
  #saving: AbortController | undefined

  constructor(state: State) {
    this.#state = state
    const { needsKeys, needsLogin, operands } = state.source.origin
    const cautions = [needsKeys && NO_KEYS, needsLogin && NO_LOGIN, operands.includes('-') && PIPED]
    const program = new Snippet('As TypeScript')
    program.show(programOf(state))
    this.#choose(this.#format)
    fill(this.#formats, ...(Object.keys(FORMATS) as Format[]).map(format => this.#choice(format)))
    const close = button('Close', () => this.#dialog.close())
    fill(
      this.#dialog,
      el(
        'section',
        {},
        el('header', {}, el('h2', { id: 'save-title' }, 'Save the result'), close),
        el('p', 'muted', summaryOf(state)),
        this.#formats,
        needsKeys && el('p', 'caution', DECRYPTED),
        el('div', 'action', this.#action, this.#status, this.#progress),
        this.#trouble,
      ),
      this.#command.element,
      program.element,
      ...cautions.map(text => text && el('p', 'muted', text)),
    )
    // The page's shortcuts are not for what lies over it.
    this.#dialog.addEventListener('keydown', event => event.stopPropagation())
    this.#dialog.addEventListener('close', () => {
      this.#saving?.abort()
      this.#dialog.remove()
    })
  }

  /** Closing it cancels a save, and gives the focus back. */
  open(): void {
    document.body.append(this.#dialog)
    this.#dialog.showModal()
    this.#action.focus()
  }

  #choice(format: Format): Child {
    const { label, hint } = FORMATS[format]
    const input = el('input', { type: 'radio', name: 'format' })
    input.checked = format === this.#format
    input.addEventListener('change', () => this.#choose(format))
    return el('label', {}, input, el('span', {}, label, ' ', el('small', 'muted', hint)))
  }

  #choose(format: Format): void {
    this.#format = format
    this.#command.show(commandOf(this.#state, fileNameOf(this.#state, format)))
  }

  async #start(): Promise<void> {
    this.#action.focus()
    fill(this.#trouble)
    fill(this.#status)
    const saving = new AbortController()
    this.#setSaving(saving)
    try {
      fill(this.#status, await this.#save(saving.signal))
    } catch (error) {
      if (saving.signal.aborted) fill(this.#status, 'Cancelled. Nothing was saved.')
      else
        fill(
          this.#trouble,
          errorNotice(
            'Nothing was saved',
            error,
            tryAgain(() => this.#start()),
          ),
        )
    } finally {
      this.#setSaving(undefined)
    }
  }

  #setSaving(saving: AbortController | undefined): void {
    this.#saving = saving
    this.#formats.disabled = saving !== undefined
    this.#action.classList.toggle('primary', !saving)
    fill(this.#action, saving ? 'Cancel' : 'Save')
    fill(this.#progress)
    if (saving) addEventListener('beforeunload', askFirst)
    else removeEventListener('beforeunload', askFirst)
  }

  /** Gives what to say of the outcome. */
  async #save(signal: AbortSignal): Promise<string> {
    const [state, format] = [this.#state, this.#format]
    const destination = await chooseDestination(fileNameOf(state, format), format, state.source.origin)
    if (!destination) return ''
    const [bar, figures] = [el('progress', { 'aria-label': 'Rows saved' }), el('span', 'muted', 'Starting…')]
    fill(this.#progress, bar, figures)
    let [rows, bytesRead, escaped] = [0, 0, 0]
    await destination.fill(async stream => {
      const total = await knownRowCount(state, signal)
      const draw = perFrame(() => {
        const saved = total ? `${count(rows)} of ${counted(total, 'row')}` : counted(rows, 'row')
        // A sort, or a group, has no row until it has read them all.
        fill(figures, rows > 0 ? saved : `${size(bytesRead)} read`)
        if (total && rows > 0) bar.value = rows / total
      })
      const onProgress = (stats: ScanStats): void => {
        ;({ rows, bytesRead } = stats)
        draw()
      }
      escaped = await writeResult(state, format, stream, { signal, onProgress, onStats: onProgress })
    })
    const note = ` Put ' before ${counted(escaped, 'cell')} that a spreadsheet would run as a formula.`
    return `Saved ${counted(rows, 'row')} as ${destination.name}.${escaped > 0 ? note : ''}`
  }
}

export function saveButton(shown: () => State | undefined): HTMLElement {
  const open = (): void => {
    const state = shown()
    if (state) new SaveDialog(state).open()
  }
  return button('Save…', open, { 'aria-haspopup': 'dialog', title: 'As a file, a command or TypeScript' })
}
