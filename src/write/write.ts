import { orAborted } from '../base/abort.js'
import { refuseSurplus } from '../base/arguments.js'
import { pace } from '../base/pace.js'
import type { WriteSummary } from './file-encoder.js'
import {
  arrowInput,
  isScan,
  itemsOf,
  orientationOf,
  type RowSource,
  type Rows,
  schemaOfSource,
  sparseItemsOf,
  withInt96Units,
} from './input/source.js'
import { COPY, checkFolderOptions, checkWriteOptions, type FolderOptions, type WriteOptions } from './options.js'
import { openSink, type Target } from './sinks/open-sink.js'
import { MemorySink, type Sink } from './sinks/sink.js'
import { Writer } from './writer.js'

/** Between so many rows that are at hand, the event loop and the target get their turn. */
const ROWS_BETWEEN_PAUSES = 1024

async function copyAtHand<Row>(items: Iterable<Rows<Row>>, writer: Writer<Row>): Promise<void> {
  let count = 0
  let last: Promise<void> | undefined
  for (const item of items) {
    const written = writer.writePaced(item)
    // The promise stays the same until there are bytes to wait for, or a failure.
    if (written !== last) await written
    last = written
    if (++count % ROWS_BETWEEN_PAUSES === 0 || Array.isArray(item)) await pace(writer.failed)
  }
}

async function copyAwaited<Row>(items: AsyncIterable<Rows<Row>>, writer: Writer<Row>): Promise<void> {
  let count = 0
  for await (const item of items) {
    await writer.writePaced(item)
    if (++count % ROWS_BETWEEN_PAUSES === 0) await pace(writer.failed)
  }
}

async function copy<Row>(
  open: () => Promise<Sink>,
  source: RowSource<Row>,
  options: WriteOptions,
): Promise<WriteSummary> {
  checkWriteOptions('options', options)
  const items = sparseItemsOf(source, options.schema) ?? itemsOf(source)
  const schema = options.schema ?? (await schemaOfSource(source))
  const scan = options[COPY]?.scan ?? (isScan(source) ? source : undefined)
  const choosesUnits = scan && schema && !options.int96Unit
  const writer = await Writer.open<Row>(
    open,
    { ...options, schema, [COPY]: { ...options[COPY], scan, isVerbatim: scan === source } },
    choosesUnits ? () => withInt96Units(schema, scan, options.signal) : undefined,
  )
  try {
    const geo = scan && !options.metadata?.geo && (await orientationOf(scan))
    if (geo) writer.setMetadata('geo', geo)
    // A source that has stalled must not hold up an abort.
    await orAborted(
      Symbol.asyncIterator in items ? copyAwaited(items, writer) : copyAtHand(items, writer),
      writer.failed,
    )
    return await writer.close()
  } catch (error) {
    await writer.abort(error)
    throw error
  }
}

/**
 * Starts a file to which you add rows as they arrive. Call {@link Writer.close} to finish it. If you already have a
 * scan, an array or an iterable, {@link write} is simpler.
 */
export async function createWriter<Row = Record<string, unknown>>(
  target: Target,
  options: WriteOptions = {},
): Promise<Writer<Row>> {
  refuseSurplus('createWriter', arguments, 2)
  // `Writer.write` takes its rows at once, so it could not wait for this.
  const loadArrow = (): Promise<undefined> => arrowInput.load().then(() => undefined)
  return Writer.open(() => openSink(target, options), options, loadArrow)
}

function isFolder(target: Target, { partitionBy, maxFileBytes, existing }: FolderOptions): boolean {
  const endsInSlash = (typeof target === 'string' || target instanceof URL) && String(target).endsWith('/')
  return endsInSlash || (partitionBy ?? maxFileBytes ?? existing) !== undefined
}

/**
 * Writes all of a source as one Parquet file, or with {@link FolderOptions} as a folder of them. It lets the event loop
 * turn after each page.
 *
 * Files have version 1 data pages with checksums, the page index, column orders, and counts of nulls and NaNs. They are
 * not encrypted. The row groups of an ordered scan name its keys as `sorting_columns`, up to the first key that is not
 * a written column of the same type, or is an INT96, a geometry or a float that may be NaN.
 *
 * pyarrow, pandas and Polars record what Parquet's types cannot say in the footer's `ARROW:schema`. A copy of their
 * data keeps those details, at any depth, where the written rows bear them out. A file gets an `ARROW:schema` only if
 * it has such a detail or a FLOAT16. Here a whole scan is one without a filter or a slice:
 *
 * | Detail | Kept |
 * | --- | --- |
 * | A duration's unit, a zone's name, large and view layouts, a decimal's width, a field's metadata | Always. Durations in another unit than the file's are an error. |
 * | A categorical | Unless its `encoding` rules out a dictionary. Row groups share one list of categories, up to 32 MB. An unordered one stops sharing after a row group that has fewer values than a list of over 64 KB. |
 * | The order of its categories | From a whole scan whose dictionaries agree on the order and hold every value |
 * | Categories that no row uses | From a whole scan, and under `orderBy` only if the categorical is ordered. A column of only nulls has none. |
 * | A Polars enum | From a whole scan, if its list holds every value. Otherwise it becomes a categorical. |
 * | A fixed-size list | If every list has that size and none is null. Otherwise it becomes a list. |
 * | An extension type | Unless its column is pruned or widened |
 *
 * With `mergeSchema`, a detail on which the files disagree is left out, so two zones become UTC.
 */
export async function write<Row>(
  target: Target,
  source: RowSource<Row>,
  options: WriteOptions & FolderOptions = {},
): Promise<WriteSummary> {
  refuseSurplus('write', arguments, 3)
  checkFolderOptions('options', options)
  if (isFolder(target, options)) return (await import('./partitioned/folder.js')).writeFolder(target, source, options)
  return copy(() => openSink(target, options), source, options)
}

/** Writes a file as {@link write} does, but in memory, and gives its bytes. */
export async function writeBytes<Row>(
  source: RowSource<Row>,
  options: WriteOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  refuseSurplus('writeBytes', arguments, 2)
  const sink = new MemorySink()
  await copy(async () => sink, source, options)
  return sink.bytes()
}
