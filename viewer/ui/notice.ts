// What stands in a view's place while it is empty, loading or broken.

import { DecryptionError, MarquetError, messageOf } from '../../src/base/errors.js'
import { type Child, el } from './dom.js'

const NO_KEYS = 'The viewer takes no keys. To make a copy that it can read: marquet convert --key-file KEYS IN OUT'

export const emptyNotice = (text: string): HTMLElement => el('p', { class: 'notice', role: 'status' }, text)

export const loadingNotice = (text: string): HTMLElement => el('p', { class: 'notice loading', role: 'status' }, text)

export function errorNotice(title: string, error: unknown, ...advice: Child[]): HTMLElement {
  const message = error instanceof MarquetError ? error.message : `unexpected error: ${messageOf(error)}`
  return el(
    'div',
    { class: 'error', role: 'alert' },
    el('strong', {}, title),
    el('pre', {}, message),
    error instanceof DecryptionError && el('p', {}, NO_KEYS),
    ...advice,
  )
}
