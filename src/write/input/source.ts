// What can be written, and what is known of it before its first row.

import { invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError, SchemaIncompatibleError } from '../../base/errors.js'
import { lazy } from '../../base/lazy.js'
import { mapAhead } from '../../base/look-ahead.js'
import type { ParquetFile } from '../../file/parquet-file.js'
import { baseOf, rowsKeptBy, sourcesIn } from '../../scan/lineage.js'
import type { Scan } from '../../scan/scan.js'
import { spatialOf } from '../../schema/field.js'
import { FileSchema } from '../../schema/file-schema.js'
import { fieldAt, namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { SchemaElement } from '../../schema/schema-element.js'
import { storedFields } from '../../schema/stored-field.js'
import { Batch } from '../../vector/batch.js'
import { leavesOf } from '../schema/leaves.js'
import { BUILT_ROWS } from '../values/builder.js'
import { isList, isRecord } from '../values/misfit.js'
import { type ColumnArrays, Columns, holdsTypedArrays } from './columns.js'

/**
 * A `Table` or `RecordBatch` of `apache-arrow`, or a `Table` of flechette, in any version. Its buffers are encoded
 * directly. A `RecordBatchReader` is an iterable of these, and so is a source too.
 *
 * Columns keep their names, types, nullability and field ids. The table's own metadata is not written unless you pass
 * it as `metadata`. These types change:
 *
 * | Arrow | Parquet |
 * | --- | --- |
 * | Times and timestamps in seconds | Milliseconds |
 * | Dates in milliseconds | DATE. One that is not at midnight is an error. |
 * | Intervals | INTERVAL. One that is negative, or finer than a millisecond, is an error. |
 * | A dictionary | The type of its values. One of text or binary is a categorical. |
 * | `arrow.json`, `arrow.uuid` and an unshredded `arrow.parquet.variant` | JSON, UUID and VARIANT |
 * | Unions, list views and run-end encoding | An `UnsupportedError` that names the column |
 */
export interface ArrowInput {
  /** Its fields give the columns their names and types. */
  readonly schema: { readonly fields: readonly unknown[] }
  /** Marquet tells a table from a row by this method. */
  getChildAt(index: number): unknown
}

/** Anything that gives batches as a scan does, such as a stored task's run or a distributed scan. */
export interface BatchSource<Row> {
  /** The schema of the batches. Without one, the first batch gives it. */
  readonly schema?: FileSchema
  /** Gives the batches. The writer calls it once. */
  batches(): AsyncIterable<Batch<Row>>
}

/** One row, some rows, a batch from a scan, columns, or an Arrow table. */
export type Rows<Row> = Row | readonly Row[] | Batch<Row> | Columns | ArrowInput

/**
 * What can be written: a scan, a batch, {@link ColumnArrays}, an Arrow table, or an iterable or async iterable of rows,
 * arrays of rows, batches and Arrow tables. Batches and Arrow tables are encoded without becoming JavaScript values,
 * unless `schema` differs from theirs.
 *
 * A row may hold whatever a scan gives by default, and the other forms below. Nothing is rounded. A value that does not
 * fit, or a key that the schema lacks, is an `InvalidArgumentError` that names its row and column.
 *
 * | Column | Takes |
 * | --- | --- |
 * | Any optional one | `null`, `undefined` or a missing key, for null |
 * | An integer | A whole number or `bigint` in its range. 64 bits take digits as text too, but no number past 2^53. |
 * | DOUBLE | A number |
 * | FLOAT, FLOAT16 | A number that it holds exactly, or the shortest spelling of one, such as 0.1 |
 * | DECIMAL | Text or a number, with no more digits than it has. It takes a `bigint` only at scale 0. |
 * | A string or enum | A string with no lone surrogate |
 * | JSON | Valid JSON text |
 * | Binary | A `Uint8Array` |
 * | UUID | Its text, or 16 bytes |
 * | DATE | ISO text, a `Date` at UTC midnight, or days since 1970 |
 * | TIME | ISO text, or a count of its unit |
 * | TIMESTAMP | A `Timestamp`, a `Date`, a `bigint` of its unit, or ISO text. It takes a number only for milliseconds. |
 * | INTERVAL | `{ months, days, milliseconds }` |
 * | VARIANT | Any value |
 * | GEOMETRY, GEOGRAPHY | WKB or GeoJSON |
 * | A list | An array or a typed array |
 * | A map | A `Map`, an object, or `[key, value]` pairs |
 *
 * No column of numbers takes text such as `'02134'`, which would lose its leading zero.
 *
 * A timestamp's text must have a zone if the column is in UTC, and none if it is not. In a column that is not in UTC, a
 * `Date` stands for its UTC fields, as it does when it is read.
 */
export type RowSource<Row> =
  | Scan<Row, unknown>
  | BatchSource<Row>
  | Batch<Row>
  | Iterable<Rows<Row>>
  | AsyncIterable<Rows<Row>>
  | ColumnArrays
  | Columns
  | ArrowInput

/** Whoever hands an Arrow table to an `Intake` must have loaded this. */
export const arrowInput = lazy(() => import('./arrow/table.js'))

export function isArrow(item: unknown): item is ArrowInput {
  const table = item as Partial<ArrowInput> | undefined
  return typeof table?.getChildAt === 'function' && Array.isArray(table.schema?.fields)
}

const givesBatches = <Row>(source: RowSource<Row>): source is BatchSource<Row> =>
  typeof (source as Partial<BatchSource<Row>> | null)?.batches === 'function'

/** Tells a scan by its shape, not its class, so that a page which only writes does not load the scan engine. */
export function isScan<Row>(source: RowSource<Row>): source is Scan<Row, unknown> {
  return givesBatches(source) && 'description' in source && 'lentBatches' in source
}

/** The schema that a source has before any of it is read. */
export async function schemaOfSource<Row>(source: RowSource<Row>): Promise<FileSchema | undefined> {
  if (isScan(source)) await source.ready()
  return givesBatches(source) && source.schema instanceof FileSchema ? source.schema : undefined
}

/** Whether an item is, or may be, more than one row. */
const holdsRows = (item: unknown): boolean =>
  item instanceof Batch || Array.isArray(item) || item instanceof Columns || isArrow(item) || holdsTypedArrays(item)

/** An array's rows are built faster in slices than one by one. */
function* slicesOf<Row>(items: readonly Rows<Row>[]): Generator<Rows<Row>> {
  for (let start = 0; start < items.length; start += BUILT_ROWS) {
    const slice = items.slice(start, start + BUILT_ROWS)
    if (slice.some(holdsRows)) yield* slice
    else yield slice as Row[]
  }
}

/** A scan's batches are lent: each is valid until the next is asked for. */
export function itemsOf<Row>(source: RowSource<Row>): Iterable<Rows<Row>> | AsyncIterable<Rows<Row>> {
  if (source instanceof Batch || source instanceof Columns || isArrow(source)) return [source]
  if (Array.isArray(source)) return slicesOf(source)
  if (typeof source === 'object' && source !== null) {
    if (isScan(source)) return source.batches({ reuse: true })
    if (Symbol.asyncIterator in source || Symbol.iterator in source) return source as Iterable<Rows<Row>>
    if (givesBatches(source)) return source.batches()
    if (typeof (source as { scan?: unknown }).scan === 'function')
      throw new InvalidArgumentError('the source is a dataset or a table; give a scan of it, with .scan()')
    if (isRecord(source) && Object.values(source).some(isList)) return [new Columns(source)]
  }
  throw invalidArgument('the source', 'a scan, columns, an Arrow table, or an iterable of rows or batches', source)
}

/** A whole copy of imported text, in which a column that few rows have costs nothing for the others. */
export function sparseItemsOf<Row>(source: RowSource<Row>, schema: unknown): AsyncIterable<Rows<Row>> | undefined {
  if (!isScan(source)) return undefined
  const { table, steps, options } = source.description
  const isWhole = table.text && !steps.columns && rowsKeptBy(source) === 'all' && (!schema || schema === source.schema)
  return isWhole ? (table.text.sparseBatches(options) as AsyncIterable<Batch<Row>>) : undefined
}

// Keeps the meaning of oriented polygons in a copy. Only GeoParquet's metadata can say that a ring's direction counts.

const FILES_AT_ONCE = 8

/** What a file's `geo` metadata says of a column, without what may be untrue of other rows. */
function describeColumn({ metadata }: ParquetFile, name: string): object {
  const { columns } = JSON.parse(metadata.keyValueMetadata?.findLast(({ key }) => key === 'geo')?.value as string)
  return { ...columns[name], geometry_types: [], bbox: undefined, covering: undefined }
}

/** The `geo` metadata that a copy of the scan needs, if any. Where there are geographies, it reads every footer. */
export async function orientationOf(scan: Scan<unknown, unknown>): Promise<string | undefined> {
  const curved = scan.output.fields.filter(({ type }) => (spatialOf(type)?.edges ?? 'PLANAR') !== 'PLANAR')
  if (curved.length === 0) return undefined
  const sourceOf = sourcesIn(scan)
  // A computed geography may have the values of any column of its type.
  const copies = curved.flatMap(({ name, type }) => {
    const alike = baseOf(scan.description).fields.filter(field => JSON.stringify(field.type) === JSON.stringify(type))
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

/** The schema with a timestamp for each INT96 that one can hold. Spark refuses nanoseconds, so they come second. */
export async function withInt96Units(
  schema: FileSchema,
  scan: Scan<unknown, unknown>,
  signal?: AbortSignal,
): Promise<FileSchema> {
  if (!schema.leaves.some(({ element }) => element.type === 'INT96')) return schema
  const { int96UnitsOf } = await import('../../scan/preview.js')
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
