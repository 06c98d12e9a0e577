import { refuseSurplus } from '../base/arguments.js'
import type { Scan } from '../scan/scan.js'
import { ColumnTotals } from './column-totals.js'
import { FileLayout } from './file-layout.js'
import { executionOf, inspectedFiles } from './files.js'
import type { DatasetSummary } from './summaries.js'
import { distinct, sumOf } from './summarise.js'

/** Sums up the files that a scan would open, and each of their columns. It reads their footers. */
export async function info<Row, Whole>(scan: Scan<Row, Whole>): Promise<DatasetSummary> {
  refuseSurplus('info', arguments, 1)
  const sums = { fileCount: 0, rows: 0, hasDeletes: false, rowGroupCount: 0, bytes: 0, footerBytes: 0 }
  const totals = new ColumnTotals()
  const [writers, locked] = [new Set<string>(), new Set<string>()]
  let isEncrypted = false
  let first: FileLayout | undefined
  for await (const file of inspectedFiles(await executionOf(scan))) {
    const layout = new FileLayout(file)
    first ??= layout
    sums.fileCount++
    sums.hasDeletes ||= file.hasDeletes
    for (const name of ['rows', 'rowGroupCount', 'bytes', 'footerBytes'] as const) sums[name] += layout[name]
    isEncrypted ||= layout.isEncrypted
    if (layout.createdBy !== null) writers.add(layout.createdBy)
    for (const column of file.locked) locked.add(column)
    totals.add(file)
  }
  const columns = totals.summaries
  const sizeOf = (name: 'storedBytes' | 'uncompressedBytes'): number | null =>
    locked.size > 0 ? null : sumOf(columns.map(column => column[name]))
  return {
    ...sums,
    storedBytes: sizeOf('storedBytes'),
    uncompressedBytes: sizeOf('uncompressedBytes'),
    codecs: distinct(columns.flatMap(({ codecs }) => codecs)),
    writers: [...writers],
    isEncrypted,
    lockedColumns: [...locked],
    firstFile: first?.name ?? null,
    keyValues: first?.keyValues ?? [],
    columns,
  }
}
