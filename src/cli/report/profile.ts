import { type ColumnProfile, profile as profileOf } from '../../inspect/index.js'
import { truncate } from '../terminal-text.js'
import { formatCount, formatPercent, formatValue, sparkline } from './cells.js'
import { BOUNDS } from './columns.js'
import { LIST_SEPARATOR } from './layout.js'
import type { Report } from './report.js'

const SHOWN_VALUES = 4
const VALUE_WIDTH = 20

function shapeOf({ histogram, commonest, values, distinct, isExact }: ColumnProfile): string {
  if (histogram) return sparkline(histogram.map(({ count }) => count))
  if (!commonest || values === 0) return ''
  if (commonest.length === 0) return 'none is common'
  if (isExact && distinct === values && values > 1) return 'all differ'
  const shown = commonest.slice(0, SHOWN_VALUES)
  return shown
    .map(({ value, count }) => `${truncate(formatValue(value), VALUE_WIDTH)} (${formatPercent(count, values)})`)
    .join(LIST_SEPARATOR)
}

export async function profile(report: Report): Promise<void> {
  const profiles = await profileOf(report.scan)
  await report.whole(profiles, () =>
    report.tables.of<ColumnProfile>(
      [
        { title: 'column', cell: ({ column }) => column, kind: 'path' },
        { title: 'type', cell: ({ type }) => type, expendable: 1 },
        { title: 'values', cell: ({ values }) => formatCount(values), kind: 'figure', expendable: 2 },
        { title: 'nulls', cell: ({ nulls }) => formatCount(nulls), kind: 'figure' },
        {
          title: 'distinct',
          cell: ({ distinct, isExact }) =>
            isExact ? formatCount(distinct) : `~${formatCount(Number(distinct?.toPrecision(3)))}`,
          kind: 'figure',
        },
        ...BOUNDS,
        { title: 'distribution', cell: shapeOf, kind: 'list', style: 'cyan', leastWidth: 16 },
      ],
      profiles,
    ),
  )
}
