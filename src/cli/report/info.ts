import { type FileLayout, inspect } from '../../inspect/index.js'
import { sumOf } from '../../inspect/summarise.js'
import { counted, formatBytes, formatCodecs, formatCount, formatRatio } from './cells.js'
import { facts, heading } from './layout.js'
import type { Report } from './report.js'

class Totals {
  files = 0
  rows = 0
  rowGroups = 0
  bytes = 0
  footerBytes = 0
  storedBytes = 0
  uncompressedBytes: number | null = 0
  readonly codecs = new Set<string>()
  readonly writers = new Set<string>()
  isEncrypted = false
  first: FileLayout | undefined

  add(file: FileLayout): void {
    this.first ??= file
    this.files++
    this.rows += file.rows
    this.rowGroups += file.rowGroupCount
    this.bytes += file.bytes
    this.footerBytes += file.footerBytes
    this.isEncrypted ||= file.isEncrypted
    if (file.createdBy !== null) this.writers.add(file.createdBy)
    if (file.lockedColumns.length > 0) this.uncompressedBytes = null
    for (const { storedBytes, uncompressedBytes, codecs } of file.columns) {
      this.storedBytes += storedBytes
      this.uncompressedBytes = sumOf([this.uncompressedBytes, uncompressedBytes])
      for (const codec of codecs) this.codecs.add(codec)
    }
  }
}

function layOut(totals: Totals, columns: number, leaves: number): string {
  const { files, rows, rowGroups, first } = totals
  const each = rowGroups > 1 ? `, of ${formatCount(Math.round(rows / rowGroups))} rows on average` : ''
  const ratio = totals.uncompressedBytes ? ` (${formatRatio(totals)})` : ''
  const summary = facts([
    files === 1 && first ? ['File', first.name] : ['Files', formatCount(files)],
    ['Rows', formatCount(rows)],
    ['Columns', formatCount(columns) + (leaves === columns ? '' : `, with ${counted(leaves, 'leaf', 'leaves')}`)],
    ['Row groups', formatCount(rowGroups) + each],
    [
      'Size',
      `${formatBytes(totals.bytes)}, of which ${files === 1 ? 'the footer takes' : 'footers take'} ${formatBytes(totals.footerBytes)}`,
    ],
    ['Uncompressed', formatBytes(totals.uncompressedBytes) + ratio],
    ['Codec', formatCodecs([...totals.codecs]) || '–'],
    ['Writer', [...totals.writers].join('; ') || '–'],
    ...(totals.isEncrypted ? [['Encrypted', 'yes'] as const] : []),
  ])
  if (!first?.keyValues.length) return summary
  const title = heading(files === 1 ? 'Key-value metadata' : `Key-value metadata of ${first.name}`)
  return `${summary}\n${title}${facts(first.keyValues.map(({ key, value = '' }) => [key, value]))}`
}

export async function info(report: Report): Promise<void> {
  const totals = new Totals()
  for await (const file of inspect(report.scan)) totals.add(file)
  const { root, leaves } = report.scan.schema
  const { first, codecs, writers, storedBytes: _, ...figures } = totals
  const keyValues = Object.fromEntries(first?.keyValues.map(({ key, value = null }) => [key, value]) ?? [])
  const value = {
    ...figures,
    columns: root.children.length,
    leafColumns: leaves.length,
    codecs: [...codecs],
    writers: [...writers],
    keyValues,
  }
  await report.whole(value, () => layOut(totals, root.children.length, leaves.length))
}
