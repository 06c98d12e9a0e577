// The page on which a source is chosen.

import { SourceError } from '../src/base/errors.js'
import { pickedFrom } from './data/dropped.js'
import type { Picked } from './data/open-picked.js'
import { button, type Child, el, textInput } from './ui/dom.js'

const ON_CORS =
  'The server may be out of reach. If it is on another site, it must allow this page by CORS, or else run: marquet view URL'
const ON_MISSING = "Check the URL for a typing mistake. A table's URL ends in / or .metadata.json."
const ON_REFUSAL = 'If the URL is a signed one, it may have expired.'

export function adviceOnUrl(error: unknown): string | undefined {
  if (!(error instanceof SourceError)) return undefined
  if (/no such file|HTTP 4(04|10)/.test(error.message)) return ON_MISSING
  if (/HTTP 40[13]/.test(error.message)) return ON_REFUSAL
  return /HTTP \d/.test(error.message) ? undefined : ON_CORS
}

export interface Openers {
  picked(picked: Picked): void
  url(url: string): void
}

export interface StartOptions {
  /** What the URL field starts with. */
  readonly url?: string
  /** Says why the page is shown. */
  readonly notice?: Child
  /** Leads to what is still open. */
  readonly back?: Child
}

function chooser(text: string, kind: 'multiple' | 'webkitdirectory', open: Openers): HTMLElement[] {
  const input = el('input', { type: 'file', hidden: '', [kind]: '' })
  input.addEventListener('change', () => input.files && open.picked(pickedFrom(input.files)))
  return [button(text, () => input.click(), { class: kind === 'multiple' ? 'primary' : undefined }), input]
}

function urlField(url: string, open: Openers): HTMLElement {
  const input = textInput({
    'aria-label': 'URL',
    inputmode: 'url',
    placeholder: 'https://example.com/trips.parquet',
    value: url,
  })
  function submit(): void {
    if (input.value.trim() !== '') open.url(input.value.trim())
  }
  input.addEventListener('keydown', event => {
    if (event.key !== 'Enter') return
    // Or it would go on to press Cancel, which takes the focus.
    event.preventDefault()
    submit()
  })
  return el('div', 'url', input, button('Open URL', submit))
}

export function startPage(open: Openers, { url = '', notice, back }: StartOptions): HTMLElement {
  const choosers = [
    ...chooser('Choose files', 'multiple', open),
    ...chooser('Choose a folder', 'webkitdirectory', open),
  ]
  const zone = el(
    'div',
    'drop-zone',
    el('h2', {}, 'See inside a Parquet file'),
    el('p', {}, 'Drop Parquet, CSV or JSON files here, or a folder of them, or an Iceberg or Delta table.'),
    el('div', 'choosers', ...choosers),
  )
  const promise = el(
    'p',
    'muted',
    'Nothing is uploaded. This page reads the file itself, and only the parts that you look at.',
  )
  return el('main', 'start', el('div', {}, back, notice, zone, urlField(url, open), promise))
}
