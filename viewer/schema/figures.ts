// A profile in words and numbers, each of which says what it is of.

import type { ColumnProfile, ContainerProfile } from '../../src/inspect/index.js'
import type { Field } from '../../src/schema/field.js'
import type { FooterFigures, Profiled } from '../data/profiles.js'
import { type Child, el, propertyList } from '../ui/dom.js'
import { count, counted, share } from '../ui/format.js'
import { preview } from '../ui/value-text.js'
import { charts } from './charts.js'

type Figure = readonly [name: string, value: Child]

const withShare = (part: number, whole: number): string => (part === 0 ? '0' : `${count(part)} (${share(part, whole)})`)

const shown = (value: unknown, field: Field): Child =>
  value !== null && el('span', { title: preview(value, field) }, preview(value, field))

function leafFigures({ distinct, isExact, min, max }: ColumnProfile, field: Field): Figure[] {
  return [
    ['Distinct', distinct !== null && (isExact ? count(distinct) : `about ${count(Number(distinct.toPrecision(3)))}`)],
    ['Minimum', shown(min, field)],
    ['Maximum', shown(max, field)],
  ]
}

function lengthFigures({ values, nulls, empty, elements, lengths }: ContainerProfile): Figure[] {
  if (!lengths || empty === null || elements === null || values === 0) return []
  return [
    ['Empty', withShare(empty, values + nulls)],
    ['Elements', count(elements)],
    ['Shortest', String(lengths.min)],
    ['Longest', String(lengths.max)],
    ['Mean length', (elements / values).toFixed(2)],
  ]
}

const unitBelow = (containers: readonly ContainerProfile[]): string =>
  containers.some(({ lengths }) => lengths) ? 'element' : 'row'

/** Says what a nested field's figures count, and what its containers hide from them. */
function nestingOf({ containers }: Profiled): Child {
  const list = containers.findLast(({ lengths }) => lengths)
  const sentences = containers.flatMap(({ column, nulls, empty, lengths }, depth) => {
    const inUnits = (part: number): string => counted(part, unitBelow(containers.slice(0, depth)))
    const states = [...(nulls ? [`null in ${inUnits(nulls)}`] : []), ...(empty ? [`empty in ${inUnits(empty)}`] : [])]
    const isCounted = !lengths && !containers.slice(depth).some(below => below.lengths)
    return states.length > 0
      ? `${preview(column)} is ${states.join(' and ')}${isCounted ? ', which count as null here' : ''}.`
      : []
  })
  if (list) sentences.unshift(`These figures count the elements of ${preview(list.column)}, not rows.`)
  return sentences.length > 0 && el('p', 'nesting', sentences.join(' '))
}

/** `noun` names one of the rows that were profiled: "matching row". */
export function profileView(profiled: Profiled, field: Field, noun: string): HTMLElement {
  const { profile, containers, rows, isSample } = profiled
  const { values, nulls } = profile
  const unit = unitBelow(containers)
  const figures: Figure[] = [
    ['lengths' in profile ? 'Not null' : 'Values', count(values)],
    [unit === 'row' ? 'Nulls' : 'Null elements', withShare(nulls, values + nulls)],
    ...('lengths' in profile ? lengthFigures(profile) : leafFigures(profile, field)),
  ]
  return el(
    'div',
    isSample ? 'sampled' : '',
    isSample && el('h3', {}, `Sample only: the first ${counted(rows, noun)}`),
    nestingOf(profiled),
    propertyList(figures.map(([name, value]) => [isSample ? `${name} in sample` : name, value])),
    ...charts(profile, field, counted(values + nulls, isSample ? `sampled ${unit}` : unit)),
  )
}

/** A footer's bounds need not be values: long text is cut, NaN is left out, and deleted rows count. */
export function footerView({ nulls, min, max }: FooterFigures, field: Field): Child {
  const figures = propertyList([
    ['Nulls', nulls !== null && `${withShare(nulls.count, nulls.rows)} of ${counted(nulls.rows, 'row')}`],
    ['Lower bound', shown(min, field)],
    ['Upper bound', shown(max, field)],
  ])
  return figures.hasChildNodes() && el('div', {}, el('h3', {}, 'All rows, from the footers'), figures)
}
