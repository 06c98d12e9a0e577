// Text that may be too long for its line.

import { copyText } from '../ui/clipboard.js'
import { button, type Child, el } from '../ui/dom.js'
import { count } from '../ui/format.js'
import { preview } from '../ui/value-text.js'

/** As many as a grid's cell shows uncut. */
const SHORT_CHARACTERS = 40
/** Laying out more would freeze the page. */
const MOST_CHARACTERS = 100_000

export const isLong = (text: string): boolean => text.length > SHORT_CHARACTERS || preview(text) !== text

/** Short text as it is, and any other as a line that opens to all of it. `what` names it for Copy: "the value". */
export function longText(text: string, what: string): Child {
  if (!isLong(text)) return text
  const details = el('details', 'long-text', el('summary', {}, preview(text)))
  function expand(): void {
    const rest = text.length - MOST_CHARACTERS
    details.append(
      el('pre', { tabindex: 0 }, text.slice(0, MOST_CHARACTERS)),
      button('Copy', () => copyText(text, what), { 'aria-label': `Copy ${what}` }),
      rest > 0 ? el('span', 'muted', ` Copy includes ${count(rest)} more characters.`) : '',
    )
  }
  details.addEventListener('toggle', expand, { once: true })
  return details
}

export const longPair = ([key, value]: readonly [string, string]): [Child, Child] => [
  longText(key, 'the key'),
  longText(value, 'the value'),
]
