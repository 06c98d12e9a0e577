// The reports that go through each row group: its chunks, their pages and their dictionaries.

import { InvalidArgumentError } from '../../base/errors.js'
import { mapAhead } from '../../base/look-ahead.js'
import {
  type ChunkSummary,
  type FileLayout,
  inspect,
  type PageSummary,
  type RowGroupSummary,
} from '../../inspect/index.js'
import { counted, formatBytes, formatCodecs, formatCount, formatEncodings, formatRatio, formatValue } from './cells.js'
import { lockedNote, STATISTICS } from './columns.js'
import { heading, paragraph } from './layout.js'
import type { Report } from './report.js'

const CHUNKS_AT_ONCE = 8
const SHOWN_ENTRIES = 20

interface Group extends RowGroupSummary {
  readonly file: FileLayout
  /** What a heading calls it. */
  readonly title: string
}

async function* groupsOf({ scan, flags }: Report): AsyncGenerator<Group, void, void> {
  let [files, most] = [0, 0]
  // A file is named only among others, so each is held until the next shows that it is.
  let held: FileLayout | undefined
  function* of(file: FileLayout): Generator<Group> {
    most = Math.max(most, file.rowGroupCount)
    for (const group of file.rowGroups) {
      const title = `${files > 1 ? `${file.name}, row` : 'Row'} group ${group.rowGroup}`
      if ((flags.rowGroup ?? group.rowGroup) === group.rowGroup) yield { ...group, file, title }
    }
  }
  for await (const file of inspect(scan)) {
    files++
    if (held) yield* of(held)
    held = file
  }
  if (held) yield* of(held)
  if (flags.rowGroup !== undefined && flags.rowGroup >= most)
    throw new InvalidArgumentError(`there is no row group ${flags.rowGroup}: they count from 0, and there are ${most}`)
}

/** Gives what `read` makes of each chunk, in order. */
async function* chunksOf<T>(
  report: Report,
  read: (group: Group, chunk: ChunkSummary) => Promise<T>,
): AsyncGenerator<[Group, ChunkSummary, T], void, void> {
  for await (const group of groupsOf(report)) {
    report.reporter.lateProgress(() => `row group ${group.rowGroup}`)
    yield* mapAhead(
      group.chunks,
      CHUNKS_AT_ONCE,
      async (chunk): Promise<[Group, ChunkSummary, T]> => [group, chunk, await read(group, chunk)],
    )
  }
}

export async function rowGroups(report: Report): Promise<void> {
  for await (const { file, title, ...group } of groupsOf(report)) {
    const bytes = group.chunks.reduce((sum, { storedBytes }) => sum + storedBytes, 0)
    const summary = `${title}: ${counted(group.rows, 'row')} from ${formatCount(group.firstRow)}, ${formatBytes(bytes)}`
    await report.part(
      { file: file.name, ...group },
      () =>
        heading(summary) +
        report.tables.of<ChunkSummary>(
          [
            { title: 'column', cell: ({ column }) => column, kind: 'path' },
            { title: 'size', cell: ({ storedBytes }) => formatBytes(storedBytes), kind: 'figure' },
            { title: 'ratio', cell: formatRatio, kind: 'figure', expendable: 4 },
            { title: 'codec', cell: ({ codec }) => formatCodecs([codec]), expendable: 7 },
            { title: 'encodings', cell: ({ encodings }) => formatEncodings(encodings), expendable: 6 },
            { title: 'pages', cell: ({ dataPages }) => formatCount(dataPages), kind: 'figure', expendable: 5 },
            {
              title: 'indexes',
              cell: chunk => [chunk.hasPageIndex && 'page', chunk.hasBloomFilter && 'Bloom'].filter(Boolean).join(', '),
              expendable: 4,
            },
            ...STATISTICS,
          ],
          group.chunks,
        ) +
        lockedNote(file.lockedColumns),
    )
  }
  await report.end('There are no row groups.')
}

const pageName = ({ page, type }: PageSummary): string =>
  String(page ?? (type === 'DICTIONARY_PAGE' ? 'dict' : 'other'))

export async function pages(report: Report): Promise<void> {
  const all = chunksOf(report, ({ file, rowGroup }, { column }) => file.pages(rowGroup, column))
  for await (const [{ file, rowGroup, title }, { column, codec }, pages] of all) {
    const versions = new Set(pages.flatMap(({ page, type }) => (page === null ? [] : type === 'DATA_PAGE' ? 1 : 2)))
    const traits = [
      `version ${[...versions].join(' and ')}`,
      codec === 'UNCOMPRESSED' ? 'uncompressed' : formatCodecs([codec]),
      pages.some(page => page.hasChecksum) ? 'checksums' : 'no checksums',
    ]
    await report.part(
      { file: file.name, rowGroup, column, pages },
      () =>
        heading(`${title}, ${column}: ${traits.join(', ')}`) +
        report.tables.of<PageSummary>(
          [
            { title: 'page', cell: pageName, kind: 'figure' },
            { title: 'encoding', cell: ({ encoding }) => formatEncodings(encoding ? [encoding] : []), expendable: 2 },
            { title: 'offset', cell: ({ offset }) => formatCount(offset), kind: 'figure', expendable: 7 },
            { title: 'size', cell: ({ storedBytes }) => formatBytes(storedBytes), kind: 'figure' },
            { title: 'ratio', cell: formatRatio, kind: 'figure', expendable: 6 },
            { title: 'first row', cell: ({ firstRow }) => formatCount(firstRow), kind: 'figure', expendable: 4 },
            { title: 'values', cell: ({ values }) => formatCount(values), kind: 'figure' },
            ...STATISTICS,
          ],
          pages,
        ),
    )
  }
  await report.end('There are no pages.')
}

export async function dictionary(report: Report): Promise<void> {
  const most = report.flags.entries ?? (report.isJson ? Number.POSITIVE_INFINITY : SHOWN_ENTRIES)
  const all = chunksOf(report, ({ file, rowGroup }, { column }) => file.dictionary(rowGroup, column))
  for await (const [{ file, rowGroup, title }, { column, dictionaryBytes }, entries] of all) {
    if (!entries) continue
    const shown = entries.slice(0, most)
    const size = dictionaryBytes ? `, ${formatBytes(dictionaryBytes)}` : ''
    await report.part(
      {
        file: file.name,
        rowGroup,
        column,
        count: entries.length,
        storedBytes: dictionaryBytes || null,
        entries: shown,
      },
      () =>
        heading(`${title}, ${column}: ${counted(entries.length, 'entry', 'entries')}${size}`) +
        report.tables.of<[number, unknown]>(
          [
            { title: 'index', cell: ([index]) => formatCount(index), kind: 'figure' },
            { title: 'value', cell: ([, value]) => formatValue(value), kind: 'text' },
          ],
          [...shown.entries()],
        ) +
        (shown.length < entries.length
          ? paragraph(`and ${formatCount(entries.length - most)} more; --entries shows any number`, 'dim')
          : ''),
    )
  }
  await report.end('None of these columns has a dictionary.')
}
