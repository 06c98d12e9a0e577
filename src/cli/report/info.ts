import { count } from '../../index.js'
import { type DatasetSummary, info as infoOf } from '../../inspect/index.js'
import { counted, formatBytes, formatCodecs, formatCount, formatRatio } from './cells.js'
import { lockedNote } from './columns.js'
import { heading, propertyList } from './layout.js'
import type { Report } from './report.js'

interface Info extends Omit<DatasetSummary, 'columns'> {
  readonly deletedRows: number
  readonly columnCount: number
  readonly leafCount: number
}

function layOut(info: Info): string {
  const { fileCount, firstFile, rows, deletedRows, rowGroupCount, columnCount, leafCount, keyValues } = info
  const isOne = fileCount === 1
  const deleted = deletedRows > 0 ? `, and ${formatCount(deletedRows)} that are deleted` : ''
  const leaves = leafCount === columnCount ? '' : `, with ${counted(leafCount, 'leaf', 'leaves')}`
  const each = rowGroupCount > 1 ? `, of ${counted(Math.round(rows / rowGroupCount), 'row')} on average` : ''
  const footers = `${isOne ? 'the footer takes' : 'footers take'} ${formatBytes(info.footerBytes)}`
  const whole = info.uncompressedBytes
    ? `, or ${formatBytes(info.uncompressedBytes)} uncompressed (${formatRatio(info)})`
    : ''
  const summary = propertyList([
    isOne ? ['File', firstFile ?? '', 'path'] : ['Files', formatCount(fileCount)],
    ['Rows', formatCount(rows - deletedRows) + deleted],
    ['Columns', formatCount(columnCount) + leaves],
    ['Row groups', formatCount(rowGroupCount) + each],
    ['Size', `${formatBytes(info.bytes)}, of which ${footers}`],
    ['Pages', formatBytes(info.storedBytes) + whole],
    ['Codec', formatCodecs(info.codecs) || '–'],
    ['Writer', info.writers.join('; ') || '–'],
    ...(info.isEncrypted ? [['Encrypted', 'yes'] as const] : []),
  ])
  const title = heading(isOne ? 'Key-value metadata' : `Key-value metadata of ${firstFile}`)
  const metadata =
    keyValues.length > 0 ? `\n${title}${propertyList(keyValues.map(({ key, value = '' }) => [key, value]))}` : ''
  return summary + lockedNote(info.lockedColumns) + metadata
}

export async function info(report: Report): Promise<void> {
  const { scan } = report
  const { columns: _, ...summary } = await infoOf(scan)
  const deletedRows = summary.hasDeletes ? summary.rows - Number((await scan.aggregate({ rows: count() })).rows) : 0
  const { root, leaves } = scan.schema
  const value = { ...summary, deletedRows, columnCount: root.children.length, leafCount: leaves.length }
  await report.whole(value, () => layOut(value))
}
