// Draws profiles: small in a line of the tree, and large in the panel.

import type { ColumnProfile, ContainerProfile } from '../../src/inspect/index.js'
import type { HistogramBin, ValueProfile } from '../../src/inspect/summaries.js'
import type { Field } from '../../src/schema/field.js'
import { type Child, el, styled } from '../ui/dom.js'
import { count, counted, roughly, share } from '../ui/format.js'
import { preview } from '../ui/value-text.js'

type Profile = ColumnProfile | ContainerProfile

const percent = (part: number, whole: number): string => `${whole > 0 ? (100 * part) / whole : 0}%`

const sumOf = (parts: readonly { readonly count: number }[]): number => parts.reduce((sum, { count }) => sum + count, 0)

/** What there is to draw besides the nulls: a leaf's values, or the lengths of a list or map. */
const spreadOf = (profile: Profile): ValueProfile | null => ('lengths' in profile ? profile.lengths : profile)

export const bar = (part: number, whole: number, looks = ''): HTMLElement =>
  el(
    'span',
    { class: `bar ${looks}`, 'aria-hidden': true },
    part > 0 && styled(el('i'), { width: percent(part, whole) }),
  )

const rangeOf = ({ from, to }: HistogramBin, field: Field): string => `${preview(from, field)} to ${preview(to, field)}`

function histogram(bins: readonly HistogramBin[], field: Field): HTMLElement {
  const most = Math.max(...bins.map(bin => bin.count))
  const columns = bins.map(bin =>
    el(
      'span',
      { title: `${rangeOf(bin, field)}: ${count(bin.count)}` },
      bin.count > 0 && styled(el('i'), { height: percent(bin.count, most) }),
    ),
  )
  return el('span', 'histogram', ...columns)
}

/** Some parts of the values from the left, and the nulls from the right. */
function strip(
  { values, nulls }: Profile,
  parts: readonly { readonly count: number }[] = [{ count: values }],
): HTMLElement {
  const piece = (size: number, looks = ''): Child =>
    size > 0 && styled(el('i', looks), { width: percent(size, values + nulls) })
  return el('span', 'strip', ...parts.map(({ count }) => piece(count)), piece(nulls, 'nulls'))
}

/** A histogram, a strip of the commonest values, or how many there are, and below it the share of nulls. */
export function sparkline(profile: Profile, field: Field, isSample: boolean): Child[] {
  const { values, nulls } = profile
  const spread = spreadOf(profile)
  const caption = nulls > 0 && el('small', {}, `${isSample ? '~' : ''}${share(nulls, values + nulls)} null`)
  if (values === 0 || !spread || spread.distinct === null) return [nulls > 0 && strip(profile), caption]
  const { histogram: bins, commonest, distinct, isExact } = spread
  if (bins) return [histogram(bins, field), nulls > 0 && strip(profile), caption]
  if (commonest && sumOf(commonest) >= values / 2) return [strip(profile, commonest), caption]
  const distinctText = `${isExact || isSample ? '' : '~'}${roughly(distinct)}${isSample ? '+' : ''} distinct`
  return [el('small', {}, distinctText), nulls > 0 && strip(profile), caption]
}

function nullsChart(profile: Profile): HTMLElement {
  const { values, nulls } = profile
  const [present, absent] = [values, nulls].map(part => share(part, values + nulls))
  const axis = el('div', 'axis', el('span', {}, `${present} not null`), el('span', {}, `${absent} null`))
  return el('div', 'chart', strip(profile), axis)
}

function histogramChart(bins: readonly HistogramBin[], values: number, field: Field): Child[] {
  const ends = [bins[0].from, bins[bins.length - 1].to].map(end => el('span', {}, preview(end, field)))
  const rows = bins.map(bin =>
    el('tr', {}, el('td', { title: rangeOf(bin, field) }, rangeOf(bin, field)), el('td', {}, count(bin.count))),
  )
  const unbinned = values - sumOf(bins)
  return [
    el(
      'div',
      { class: 'chart', role: 'img', 'aria-label': 'Histogram' },
      histogram(bins, field),
      el('div', 'axis', ...ends),
    ),
    unbinned > 0 && el('p', 'caption', `It leaves out ${counted(unbinned, 'value')}: NaN or infinite.`),
    el(
      'details',
      'bins',
      el('summary', 'caption', 'Count in each bin'),
      el('table', { class: 'tally', 'aria-label': 'Bins' }, ...rows),
    ),
  ]
}

function commonestTable(
  { commonest, values, nulls, isExact }: ValueProfile,
  field: Field,
  heading: string,
): HTMLElement {
  const about = isExact ? '' : '~'
  const others = values - sumOf(commonest ?? [])
  const lines = [
    ...(commonest ?? []).map(({ value, count }) => ({
      label: preview(value, field) || el('span', 'null', 'empty'),
      count,
      about,
      looks: '',
    })),
    { label: el('span', 'null', 'all others'), count: others, about, looks: 'others' },
    { label: el('span', 'null', 'null'), count: nulls, about: '', looks: 'nulls' },
  ].filter(({ count }) => count > 0)
  const rows = lines.map(line =>
    el(
      'tr',
      { title: line.about + count(line.count) },
      el('td', {}, line.label),
      el('td', {}, bar(line.count, values + nulls, line.looks)),
      el('td', {}, line.about + share(line.count, values + nulls)),
    ),
  )
  return el('table', { class: 'tally', 'aria-label': 'Commonest values' }, el('caption', 'caption', heading), ...rows)
}

/** `whole` names all that the profile counts, nulls included: "400 rows". */
export function charts(profile: Profile, field: Field, whole: string): Child[] {
  const spread = spreadOf(profile)
  const isLengths = spread !== profile
  if (spread?.commonest?.length)
    return [commonestTable(spread, field, `${isLengths ? 'Lengths' : 'Commonest values'}, as shares of ${whole}`)]
  return [
    profile.nulls > 0 && el('p', 'caption', `Nulls, as a share of ${whole}`),
    profile.nulls > 0 && nullsChart(profile),
    isLengths && Boolean(spread?.histogram) && el('p', 'caption', 'Lengths'),
    ...(spread?.histogram ? histogramChart(spread.histogram, spread.values, field) : []),
  ]
}
