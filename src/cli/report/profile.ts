import { type ColumnProfile, type ContainerProfile, profile as profileOf } from '../../inspect/index.js'
import type { Field } from '../../schema/field.js'
import { lookUp } from '../../schema/lookup.js'
import { withShortFloats } from '../../text/short-floats.js'
import { truncate } from '../terminal-text.js'
import { counted, formatCount, formatPercent, formatValue, sparkline } from './cells.js'
import { BOUNDS } from './columns.js'
import { LIST_SEPARATOR } from './layout.js'
import type { Report } from './report.js'

const SHOWN_VALUES = 4
const VALUE_WIDTH = 20

interface Line extends Pick<ColumnProfile, 'column' | 'type' | 'values' | 'nulls' | 'min' | 'max'> {
  readonly distinct: string
  readonly shape: string
  /** Whether it counts the elements of a list or map, rather than rows. */
  readonly isRepeated: boolean
}

function shapeOf(
  { histogram, commonest, values, distinct, isExact }: ColumnProfile,
  shorten: (value: unknown) => unknown,
): string {
  if (histogram) return sparkline(histogram.map(({ count }) => count))
  if (!commonest || values === 0) return ''
  if (commonest.length === 0) return 'none seems common'
  if (isExact && distinct === values && values > 1) return 'all differ'
  const shareOf = (count: number): string =>
    isExact ? formatPercent(count, values) : `~${formatPercent(Math.min(count, values - 1), values)}`
  return commonest
    .slice(0, SHOWN_VALUES)
    .map(({ value, count }) => `${truncate(formatValue(shorten(value)), VALUE_WIDTH)} (${shareOf(count)})`)
    .join(LIST_SEPARATOR)
}

function lengthsOf({ values, empty, elements, lengths }: ContainerProfile): string {
  if (!lengths || values === 0) return ''
  const range = lengths.min === lengths.max ? lengths.min : `${lengths.min} to ${lengths.max}`
  return [`length ${range}`, `${formatCount(empty)} empty`, counted(elements ?? 0, 'element')].join(LIST_SEPARATOR)
}

/** Each leaf, and before its first leaf each container. */
function linesOf(profiles: readonly ColumnProfile[], fields: readonly Field[]): Line[] {
  const lines = new Map<ContainerProfile | ColumnProfile, Line>()
  for (const leaf of profiles) {
    let isRepeated = false
    for (const container of leaf.containers) {
      const unknown = { min: null, max: null, distinct: formatCount(null) }
      lines.set(container, { ...container, ...unknown, shape: lengthsOf(container), isRepeated })
      isRepeated ||= container.lengths !== null
    }
    const distinct = leaf.isExact
      ? formatCount(leaf.distinct)
      : `~${formatCount(Number(leaf.distinct?.toPrecision(3)))}`
    const field = lookUp(fields, leaf.column, true).at(-1) as Field
    const shorten = (value: unknown): unknown => withShortFloats(value, field)
    lines.set(leaf, {
      ...leaf,
      min: shorten(leaf.min),
      max: shorten(leaf.max),
      distinct,
      shape: shapeOf(leaf, shorten),
      isRepeated,
    })
  }
  return [...lines.values()]
}

function layOut(profiles: readonly ColumnProfile[], { tables, scan }: Report): string {
  const lines = linesOf(profiles, scan.output.fields)
  const table = tables.of<Line>(
    [
      { title: 'column', cell: ({ column }) => column, kind: 'path' },
      { title: 'type', cell: ({ type }) => type, expendable: 1 },
      ...(lines.some(({ isRepeated }) => isRepeated)
        ? [{ title: 'counts', cell: ({ isRepeated }: Line) => (isRepeated ? 'elements' : 'rows') }]
        : []),
      { title: 'values', cell: ({ values }) => formatCount(values), kind: 'figure', expendable: 2 },
      { title: 'nulls', cell: ({ nulls }) => formatCount(nulls), kind: 'figure' },
      { title: 'distinct', cell: ({ distinct }) => distinct, kind: 'figure' },
      ...BOUNDS,
      { title: 'distribution', cell: ({ shape }) => shape, kind: 'list', style: 'cyan', leastWidth: 16 },
    ],
    lines,
  )
  const hasShares = profiles.some(({ commonest, nulls }) => commonest?.length && nulls > 0)
  const notes = [
    ...(profiles.some(({ isExact }) => !isExact) ? ['~ marks an estimate.'] : []),
    ...(hasShares ? ['Shares leave out nulls.'] : []),
  ]
  return notes.length > 0 ? `${table}\n${notes.join('\n')}\n` : table
}

export async function profile(report: Report): Promise<void> {
  const profiles = await profileOf(report.scan)
  await report.whole(profiles, () => layOut(profiles, report))
}
