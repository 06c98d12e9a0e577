import type { ColumnProfile } from '../../src/inspect/index.js'
import { el, styled } from '../ui/dom.js'
import { count, roughly, share } from '../ui/format.js'
import { preview } from '../ui/value-text.js'

const percent = (part: number, whole: number): string => `${whole > 0 ? (100 * part) / whole : 0}%`

export const bar = (part: number, whole: number): HTMLElement =>
  el('span', { class: 'bar', 'aria-hidden': true }, styled(el('i'), { width: percent(part, whole) }))

function histogram(bins: NonNullable<ColumnProfile['histogram']>): HTMLElement {
  const most = Math.max(...bins.map(bin => bin.count))
  const columns = bins.map(bin => {
    const column = el('i', {
      class: bin.count > 0 ? 'some' : undefined,
      title: `from ${preview(bin.from)}: ${count(bin.count)}`,
    })
    return styled(column, { height: percent(bin.count, most) })
  })
  return el('span', 'histogram', ...columns)
}

/** A histogram, a strip of the commonest values, or how many there are: small enough for a line of the tree. */
export function sparkline({
  histogram: bins,
  commonest,
  values,
  nulls,
  distinct,
  isExact,
}: ColumnProfile): HTMLElement {
  if (values === 0) return el('small', {}, nulls > 0 ? 'all null' : '')
  if (bins) return histogram(bins)
  if (distinct === null) return el('small')
  const covered = (commonest ?? []).reduce((sum, common) => sum + common.count, 0)
  if (covered < values / 2) return el('small', {}, `${isExact ? '' : '~'}${roughly(distinct)} distinct`)
  const parts = (commonest ?? []).map(({ value, count }) =>
    styled(el('i', { title: preview(value) }), { width: percent(count, values + nulls) }),
  )
  return el('span', 'strip', ...parts)
}

export function chart({ histogram: bins, commonest, values, isExact, min, max }: ColumnProfile): HTMLElement | false {
  if (bins) {
    const label = `Histogram: ${bins.map(bin => `${count(bin.count)} from ${preview(bin.from)}`).join('; ')}`
    const axis = el('div', 'axis', el('span', {}, preview(min)), el('span', {}, preview(max)))
    return el('div', { class: 'chart', role: 'img', 'aria-label': label }, histogram(bins), axis)
  }
  if (!commonest?.length) return false
  const rows = commonest.map(common =>
    el(
      'tr',
      { title: `${isExact ? '' : 'about '}${count(common.count)}` },
      el('td', {}, preview(common.value) || el('span', 'null', 'empty')),
      el('td', {}, bar(common.count, commonest[0].count)),
      el('td', {}, share(common.count, values)),
    ),
  )
  return el('table', { class: 'commonest', 'aria-label': 'Commonest values' }, ...rows)
}
