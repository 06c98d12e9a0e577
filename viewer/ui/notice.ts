// What stands in a view's place while it is empty, loading or broken, and word of what has just been done.

import { messageFor } from './advice.js'
import { button, type Child, el, fill } from './dom.js'

const CONFIRMATION_MS = 2500

export const emptyNotice = (text: string): HTMLElement => el('p', { class: 'notice', role: 'status' }, text)

export const loadingNotice = (text: string): HTMLElement => el('p', { class: 'notice loading', role: 'status' }, text)

/** Something that the user should know about what is shown, and what can be done about it. */
export const infoNotice = (text: string, ...actions: Child[]): HTMLElement =>
  el('div', { class: 'info', role: 'status' }, el('p', {}, text), ...actions)

/** The advice of an `errorNotice` whose failure may pass. */
export const tryAgain = (retry: () => void): HTMLElement => button('Try again', retry)

export function errorNotice(title: string, error: unknown, ...advice: Child[]): HTMLElement {
  return el(
    'div',
    { class: 'error', role: 'alert' },
    el('strong', {}, title),
    el('pre', {}, messageFor(error)),
    ...advice,
  )
}

/** The page's one place for confirmations. A screen reader only tells of a region that was there before its text. */
export const confirmations = el('div', { class: 'confirmations', role: 'status' })
let confirmationTimer: ReturnType<typeof setTimeout> | undefined

/** Says for a moment that something was done: "Copied 3 rows". */
export function announce(text: string): void {
  clearTimeout(confirmationTimer)
  fill(confirmations, el('p', {}, text))
  confirmationTimer = setTimeout(() => fill(confirmations), Math.max(CONFIRMATION_MS, text.length * 60))
}
