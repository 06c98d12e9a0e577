import type { Fate } from '../../src/inspect/skip-map.js'
import type { Amount } from '../../src/scan/explain/explanation.js'
import { el, styled } from '../ui/dom.js'
import { counted, share, size } from '../ui/format.js'
import { describeFate, FATES, fateClass, type Scene } from './fates.js'

const EARLY_STOP = 'An order or a limit can spare more, but only the values tell how much.'

function entryOf(fate: Fate, figures: string): HTMLElement {
  const label = fate === 'read' ? 'read, at most' : describeFate(fate)
  return el('li', `fated ${fateClass(fate)}`, el('b', {}, label), ' ', el('span', 'muted', figures))
}

function figuresOf({ bytes, rowGroups, pages }: Amount, total: number): string {
  const parts = [
    `${size(bytes ?? 0)} (${share(bytes ?? 0, total)})`,
    rowGroups && counted(rowGroups, 'row group'),
    pages && counted(pages, 'page'),
  ]
  return parts.filter(Boolean).join(' · ')
}

/** How the file's bytes divide between the mechanisms, or without a query, what the shades mean. */
export function legendOf({ plan }: Scene, mayStopEarly: boolean): HTMLElement[] {
  if (plan === undefined) {
    const text = 'The stronger the colour, the larger the chunk. Type a filter to see what it reads and what it skips.'
    return [el('p', 'muted', text)]
  }
  if (typeof plan === 'string') return [el('ul', {}, entryOf(plan, 'The file is not opened.'))]
  const { read, skipped } = plan.explanation
  const amounts = FATES.map(fate => ({ fate, amount: fate === 'read' ? read : skipped[fate] })).filter(
    ({ fate, amount }) => fate === 'read' || amount.bytes,
  )
  const total = amounts.reduce((sum, { amount }) => sum + (amount.bytes ?? 0), 0)
  const parts = amounts
    .filter(({ amount }) => amount.bytes)
    .map(({ fate, amount }) => styled(el('i', fateClass(fate)), { flexGrow: String(amount.bytes) }))
  return [
    el('div', { class: 'shares', 'aria-hidden': true }, ...parts),
    el('ul', {}, ...amounts.map(({ fate, amount }) => entryOf(fate, figuresOf(amount, total)))),
    ...(mayStopEarly ? [el('p', 'muted', EARLY_STOP)] : []),
  ]
}
