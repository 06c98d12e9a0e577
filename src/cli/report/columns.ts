import { type ColumnSummary, info } from '../../inspect/index.js'
import {
  bar,
  formatBytes,
  formatCodecs,
  formatCount,
  formatEncodings,
  formatPercent,
  formatRatio,
  formatValue,
} from './cells.js'
import { paragraph, type ReportColumn } from './layout.js'
import type { Report } from './report.js'

const BAR_WIDTH = 8

export const BOUNDS: readonly ReportColumn<Pick<ColumnSummary, 'min' | 'max'>>[] = [
  { title: 'min', cell: ({ min }) => formatValue(min), kind: 'text', withNext: true },
  { title: 'max', cell: ({ max }) => formatValue(max), kind: 'text' },
]

/** The columns of the tables that show statistics. */
export const STATISTICS: readonly ReportColumn<Pick<ColumnSummary, 'nulls' | 'min' | 'max'>>[] = [
  { title: 'nulls', cell: ({ nulls }) => formatCount(nulls), kind: 'figure', expendable: 3 },
  ...BOUNDS,
]

function layOut(columns: readonly ColumnSummary[], report: Report): string {
  const total = columns.reduce((sum, { storedBytes }) => sum + storedBytes, 0)
  const most = columns[0]?.storedBytes
  return report.tables.of<ColumnSummary>(
    [
      { title: 'column', cell: ({ column }) => column, kind: 'path' },
      { title: 'type', cell: ({ type }) => type, expendable: 4 },
      { title: 'size', cell: ({ storedBytes }) => formatBytes(storedBytes), kind: 'figure' },
      { title: 'share', cell: ({ storedBytes }) => formatPercent(storedBytes, total), kind: 'figure' },
      { title: '', cell: ({ storedBytes }) => bar(storedBytes / most, BAR_WIDTH), style: 'cyan', expendable: 1 },
      { title: 'ratio', cell: formatRatio, kind: 'figure' },
      { title: 'codec', cell: ({ codecs }) => formatCodecs(codecs), expendable: 2 },
      { title: 'encodings', cell: ({ encodings }) => formatEncodings(encodings), kind: 'text', expendable: 2 },
      {
        title: 'dict',
        cell: ({ dictionaryBytes }) => (dictionaryBytes === 0 ? '' : formatBytes(dictionaryBytes)),
        kind: 'figure',
        expendable: 2,
      },
      ...STATISTICS.map(column => ({ ...column, expendable: 5 })),
    ],
    columns,
  )
}

export const lockedNote = (columns: readonly string[]): string =>
  columns.length === 0 ? '' : paragraph(`Encrypted, with no key given: ${columns.join(', ')}`, 'yellow')

/** Ranked by size, over all files. */
export async function columns(report: Report): Promise<void> {
  const { columns, lockedColumns } = await info(report.scan)
  const ranked = columns.toSorted((a, b) => b.storedBytes - a.storedBytes)
  const table = (): string => (ranked.length > 0 ? layOut(ranked, report) : 'There is no column to show.\n')
  await report.whole(ranked, () => table() + lockedNote(lockedColumns))
}
