import { orAborted } from '../base/abort.js'
import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { SchemaIncompatibleError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import { pace } from '../base/pace.js'
import type { ParquetFile } from '../file/parquet-file.js'
import { baseOf, sourcesIn } from '../scan/lineage.js'
import type { Scan } from '../scan/scan.js'
import { spatialOf } from '../schema/field.js'
import { FileSchema } from '../schema/file-schema.js'
import { fieldAt, namesOf } from '../schema/lookup.js'
import { formatPath } from '../schema/path.js'
import { SchemaElement } from '../schema/schema-element.js'
import { storedFields } from '../schema/stored-field.js'
import { Batch } from '../vector/batch.js'
import type { WriteSummary } from './file-encoder.js'
import { BUILT_ROWS } from './intake.js'
import { COPY, checkWriteOptions, type WriteOptions } from './options.js'
import { leavesOf } from './schema/leaves.js'
import { openSink, type Target } from './sinks/open-sink.js'
import { MemorySink, type Sink } from './sinks/sink.js'
import { type Rows, Writer } from './writer.js'

// Keeps the meaning of oriented polygons in a copy. Only GeoParquet's metadata can say that a ring's direction counts.

const FILES_AT_ONCE = 8

/** What a file's `geo` metadata says of a column, without what may be untrue of other rows. */
function describeColumn({ metadata }: ParquetFile, name: string): object {
  const { columns } = JSON.parse(metadata.keyValueMetadata?.findLast(({ key }) => key === 'geo')?.value as string)
  return { ...columns[name], geometry_types: [], bbox: undefined, covering: undefined }
}

/** The `geo` metadata that a copy of the scan needs, if any. Where there are geographies, it reads every footer. */
async function orientationOf(scan: Scan<unknown, unknown>): Promise<string | undefined> {
  const curved = scan.output.fields.filter(({ type }) => (spatialOf(type)?.edges ?? 'PLANAR') !== 'PLANAR')
  if (curved.length === 0) return undefined
  const sourceOf = sourcesIn(scan)
  // A computed geography may have the values of any column of its type.
  const copies = curved.flatMap(({ name, type }) => {
    const alike = baseOf(scan).description.table.fields.filter(
      field => JSON.stringify(field.type) === JSON.stringify(type),
    )
    const path = sourceOf([name])
    return (path ? [path] : alike.map(field => [field.name])).map(source => ({ name, source }))
  })
  const oriented = new Map<string, { file: ParquetFile; column: string }>()
  const unoriented = new Map<string, string>()
  for await (const file of mapAhead(scan.files(), FILES_AT_ONCE, ({ dataFile }) => dataFile.open(scan.signal))) {
    for (const { name, source } of copies) {
      const field = fieldAt(file.fields, source)
      if (field?.isOriented) oriented.set(name, { file, column: field.name })
      else if (field) unoriented.set(name, file.name)
      if (!oriented.has(name) || !unoriented.has(name)) continue
      const reason = `its polygons have no orientation, but those of ${oriented.get(name)?.file.name} have; copy the two kinds apart`
      throw new SchemaIncompatibleError(reason, { file: unoriented.get(name), column: name })
    }
  }
  if (oriented.size === 0) return undefined
  const columns = Array.from(oriented, ([name, { file, column }]) => [name, describeColumn(file, column)])
  return JSON.stringify({ version: '1.1.0', primary_column: columns[0][0], columns: Object.fromEntries(columns) })
}

/** A scan, or rows, arrays of rows and batches in any mix. */
export type RowSource<Row> = Scan<Row, unknown> | Batch<Row> | Iterable<Rows<Row>> | AsyncIterable<Rows<Row>>

/** Between so many rows that are at hand, the event loop and the target get their turn. */
const ROWS_BETWEEN_PAUSES = 1024

/** Tells a scan by its shape, not its class, so that a page which only writes does not load the scan engine. */
function isScan<Row>(source: RowSource<Row>): source is Scan<Row, unknown> {
  const { batches } = source as Partial<Scan>
  return typeof batches === 'function' && (source as Scan).schema instanceof FileSchema
}

const holdsRows = (item: unknown): boolean => item instanceof Batch || Array.isArray(item)

/** The writer takes an array's rows faster in slices than one by one. */
function* slicesOf<Row>(items: readonly Rows<Row>[]): Generator<Rows<Row>> {
  for (let start = 0; start < items.length; start += BUILT_ROWS) {
    const slice = items.slice(start, start + BUILT_ROWS)
    if (slice.some(holdsRows)) yield* slice
    else yield slice as Row[]
  }
}

function itemsOf<Row>(source: RowSource<Row>): Iterable<Rows<Row>> | AsyncIterable<Rows<Row>> {
  if (source instanceof Batch) return [source]
  if (Array.isArray(source)) return slicesOf(source)
  if (typeof source === 'object' && source !== null) {
    if (isScan(source)) return source.batches({ reuse: true })
    if (Symbol.asyncIterator in source || Symbol.iterator in source) return source
  }
  throw invalidArgument('the source', 'a scan, or an iterable of rows or batches', source)
}

const writeItem = <Row>(writer: Writer<Row>, item: Rows<Row>): Promise<void> =>
  item instanceof Batch ? writer.writePaced(item) : writer.write(item)

async function copyAtHand<Row>(items: Iterable<Rows<Row>>, writer: Writer<Row>): Promise<void> {
  let count = 0
  let last: Promise<void> | undefined
  for (const item of items) {
    const written = writeItem(writer, item)
    // The promise stays the same until there are bytes to wait for, or a failure.
    if (written !== last) await written
    last = written
    if (++count % ROWS_BETWEEN_PAUSES === 0 || holdsRows(item)) await pace(writer.failed)
  }
}

async function copyAwaited<Row>(items: AsyncIterable<Rows<Row>>, writer: Writer<Row>): Promise<void> {
  let count = 0
  for await (const item of items) {
    await writeItem(writer, item)
    if (++count % ROWS_BETWEEN_PAUSES === 0) await pace(writer.failed)
  }
}

/** The schema with a timestamp for each INT96 that one can hold. Spark refuses nanoseconds, so they come second. */
async function withInt96Units(
  schema: FileSchema,
  scan: Scan<unknown, unknown>,
  signal?: AbortSignal,
): Promise<FileSchema> {
  if (!schema.leaves.some(({ element }) => element.type === 'INT96')) return schema
  const { int96UnitsOf } = await import('../scan/preview.js')
  const units = await int96UnitsOf(scan, ['MICROS', 'NANOS'], signal)
  const elements = schema.toSchemaElements()
  for (const { chain, column } of leavesOf(storedFields(schema), {})) {
    const unit = column.physicalType === 'INT96' && units.get(formatPath(namesOf(chain)))
    if (!unit) continue
    const { element } = schema.leaves[column.index]
    const logicalType = { type: 'TIMESTAMP', unit, isAdjustedToUTC: true } as const
    elements[elements.indexOf(element)] = new SchemaElement({ ...element, type: 'INT64', logicalType })
  }
  return FileSchema.fromFooter(elements)
}

async function copy<Row>(
  open: () => Promise<Sink>,
  source: RowSource<Row>,
  options: WriteOptions,
): Promise<WriteSummary> {
  checkWriteOptions('options', options)
  const items = itemsOf(source)
  const schema = options.schema ?? (isScan(source) ? source.schema : undefined)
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

/** Starts a file at a path or on a stream. */
export async function createWriter<Row = Record<string, unknown>>(
  target: Target,
  options: WriteOptions = {},
): Promise<Writer<Row>> {
  refuseSurplus('createWriter', arguments, 2)
  return Writer.open(() => openSink(target, { overwrite: options.overwrite ?? true }), options)
}

/** Writes a whole file to a path or a stream. */
export async function write<Row>(
  target: Target,
  source: RowSource<Row>,
  options: WriteOptions = {},
): Promise<WriteSummary> {
  refuseSurplus('write', arguments, 3)
  return copy(() => openSink(target, { overwrite: options.overwrite ?? true }), source, options)
}

/** Writes a whole file to memory. */
export async function writeBytes<Row>(
  source: RowSource<Row>,
  options: WriteOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  refuseSurplus('writeBytes', arguments, 2)
  const sink = new MemorySink()
  await copy(async () => sink, source, options)
  return sink.bytes()
}
