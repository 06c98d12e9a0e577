import { type FileLayout, inspect } from '../../inspect/index.js'
import { formatBytes, formatCount } from './cells.js'
import { propertyList } from './layout.js'
import type { Report } from './report.js'

type Footer = FileLayout['footer']
type Chunk = Footer['rowGroups'][number]['columns'][number] & { readonly rowGroup: number }

const offsetOf = (offset: number | undefined): string => (offset ? formatCount(offset) : '')
const rangeOf = (offset: number | undefined, length: number | undefined): string =>
  offsetOf(offset) + (offset && length ? ` +${formatCount(length)}` : '')

function layOut(file: FileLayout, footer: Footer, { tables }: Report): string {
  const chunks = footer.rowGroups.flatMap(({ columns }, rowGroup) => columns.map(chunk => ({ ...chunk, rowGroup })))
  const sorting = footer.rowGroups[0]?.sortingColumns?.map(
    ({ columnIdx = -1, descending }) =>
      `${file.schema.leaves[columnIdx]?.path.join('.') ?? '?'}${descending ? ' descending' : ''}`,
  )
  const summary = propertyList([
    ['File', file.name, 'path'],
    ['Footer', `${formatBytes(file.footerBytes)} at offset ${formatCount(file.bytes - file.footerBytes - 8)}`],
    ['Version', formatCount(footer.version)],
    ['Rows', formatCount(footer.numRows)],
    ['Row groups', formatCount(footer.rowGroups.length)],
    ['Schema elements', formatCount(footer.schema.length)],
    ['Column orders', [...new Set(footer.columnOrders)].join(', ') || 'none'],
    ['Sorted by', sorting?.join(', ') || '–'],
    ['Writer', footer.createdBy ?? '–'],
    ['Metadata keys', file.keyValues.map(({ key }) => key).join(', ') || 'none'],
  ])
  const offsets = tables.of<Chunk>(
    [
      { title: 'group', cell: ({ rowGroup }) => formatCount(rowGroup), kind: 'figure' },
      { title: 'column', cell: ({ column }) => column, kind: 'path' },
      {
        title: 'dictionary',
        cell: ({ metaData }) => offsetOf(metaData?.dictionaryPageOffset),
        kind: 'figure',
        expendable: 1,
      },
      { title: 'data', cell: ({ metaData }) => offsetOf(metaData?.dataPageOffset), kind: 'figure' },
      { title: 'bytes', cell: ({ metaData }) => formatCount(metaData?.totalCompressedSize), kind: 'figure' },
      { title: 'values', cell: ({ metaData }) => formatCount(metaData?.numValues), kind: 'figure', expendable: 5 },
      {
        title: 'column index',
        cell: chunk => rangeOf(chunk.columnIndexOffset, chunk.columnIndexLength),
        kind: 'figure',
        expendable: 2,
      },
      {
        title: 'offset index',
        cell: chunk => rangeOf(chunk.offsetIndexOffset, chunk.offsetIndexLength),
        kind: 'figure',
        expendable: 3,
      },
      {
        title: 'Bloom filter',
        cell: ({ metaData }) => rangeOf(metaData?.bloomFilterOffset, metaData?.bloomFilterLength),
        kind: 'figure',
        expendable: 4,
      },
    ],
    chunks,
  )
  return chunks.length > 0 ? `${summary}\n${offsets}` : summary
}

export async function footer(report: Report): Promise<void> {
  for await (const file of inspect(report.scan)) {
    const { footer } = file
    await report.part({ file: file.name, ...footer }, () => layOut(file, footer, report))
  }
  await report.end('There are no files.')
}
