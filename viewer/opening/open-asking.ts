// Opens a source, and asks the person for whatever that turns out to take.

import { DecryptionError } from '../../src/base/errors.js'
import type { SurveyProgress } from '../../src/import/options.js'
import { type Opening, Question, type Source } from '../data/source.js'
import { el, fill } from '../ui/dom.js'
import { size } from '../ui/format.js'
import { loadingNotice } from '../ui/notice.js'
import { askForKeys } from './keys-dialog.js'
import { askForSettings } from './settings-dialog.js'

/** Says that a source is being opened, and how far the survey of its text has come. */
export class SurveyMeter {
  readonly element = el('div', 'survey', loadingNotice('Opening…'))
  readonly #bar = el('progress', { 'aria-label': 'Read so far' })
  readonly #amount = el('p', 'muted')

  readonly show = ({ bytesRead, totalBytes }: SurveyProgress): void => {
    if (!this.#bar.isConnected)
      fill(this.element, loadingNotice('Reading every row to find the types…'), this.#bar, this.#amount)
    this.#bar.value = bytesRead / totalBytes
    this.#amount.textContent = `${size(bytesRead)} of ${size(totalBytes)}`
  }
}

/** Undefined if the person gives up. */
export async function openAsking(
  open: (opening: Opening) => Promise<Source>,
  opening: Opening,
  signal: AbortSignal,
): Promise<Source | undefined> {
  try {
    return await open(opening)
  } catch (error) {
    signal.throwIfAborted()
    if (error instanceof Question) {
      const settings = await askForSettings(error, signal)
      return settings && openAsking(open, { ...opening, settings }, signal)
    }
    if (!(error instanceof DecryptionError)) throw error
    const keys = await askForKeys(opening.keys, { error }, signal)
    return keys && openAsking(open, { ...opening, keys }, signal)
  }
}
