// What a new table is to be, from the options of `createTable`, wherever it is then made.

import { checkChoice, invalidArgument, isObject, type OptionCheck } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { batchesOf } from '../../write/input/batches.js'
import { isScan, type RowSource } from '../../write/input/source.js'
import type { TableParts } from '../parts.js'
import type { SchemaJSON } from '../schema/schema.js'
import { APPEND_CHECKS, type AppendOptions, append } from './append.js'
import { storedSchema } from './commit/updates.js'
import { checkFileProperties } from './file-properties.js'
import { parsePartitionSpec } from './partition-spec.js'
import { type SchemaInput, schemaOf } from './table-schema.js'

/** What a new table holds. It takes a `schema`, a `source` or both. The options of `append` are for the source. */
export interface NewTableOptions<Row = Record<string, unknown>> extends AppendOptions {
  /**
   * The table's columns: an Iceberg {@link Schema} or its JSON, a `FileSchema`, or a scan, dataset or table that has
   * one. In JSON, ids may be left out, and a column is optional unless it says `required`.
   *
   * A Parquet schema or a source gives the table its own types, and required columns stay required. Where Iceberg lacks
   * a type, the table gets another:
   *
   * | The source has | The table gets |
   * | --- | --- |
   * | Integers of 8 or 16 bits | `int` |
   * | Unsigned integers of 32 or 64 bits | `long` or `decimal(20, 0)` |
   * | FLOAT16 | `float` |
   * | A time or timestamp in any unit | The same in microseconds. In format version 3, nanosecond timestamps stay so. |
   * | INT96 | `timestamptz` |
   * | A decimal of more than 38 digits | One of 38 |
   * | JSON, an enum, or a column that is always null | `string` |
   * | Arrow's duration | `long`, whose doc names the unit. Later durations are converted to that unit. |
   * | A geometry or geography | In format version 2, `binary` of its WKB, whose doc names the reference system |
   * | An interval, or a variant in format version 2 | An error |
   */
  readonly schema?: SchemaInput
  /**
   * The rows of the first snapshot, as anything that `write` takes. Without a `schema`, it gives that too. A catalog
   * that cannot stage a table creates it empty first, and drops it again if the rows fail.
   */
  readonly source?: RowSource<Row>
  /**
   * Divides the rows among files, by columns or by transforms of them, such as `['day(at)', 'city']`.
   *
   * | Term | Makes a partition for each | Takes |
   * | --- | --- | --- |
   * | `city` | Value | Any primitive but a geometry or geography |
   * | `year(at)`, `month(at)`, `day(at)`, `hour(at)` | Period, in UTC for a `timestamptz` | Timestamps, and dates except for `hour` |
   * | `bucket(16, id)` | Of 16 hashes | The same as `city`, but no booleans or floats |
   * | `truncate(4, code)` | Prefix of 4 characters or bytes, or multiple of 4 in a number's last digit | Text, binary, integers and decimals |
   * | `void(id)` | Nothing, since its value is always null | Any primitive |
   *
   * A column may lie in a struct, as `address.city` does, but not in a list or map. Nulls have a partition of their
   * own. A number that `truncate` would take below the range of its type is an error.
   *
   * Files lie in folders such as `data/at_day=2024-01-31/`, whose values are escaped and cut to 64 characters. Rows may
   * come in any order, and keep that order within each partition.
   */
  readonly partitionBy?: string | readonly string[]
  /**
   * The table's settings, as text. Marquet follows these, whoever created the table:
   *
   * | Property | Default | Sets |
   * | --- | --- | --- |
   * | `format-version` | 2 | The version of a new table: 2 or 3 |
   * | `write.parquet.compression-codec`, `…compression-level` | `snappy` | How data files are compressed |
   * | `write.target-file-size-bytes` | 512 MiB | The size of a full data file |
   * | `write.parquet.row-group-size-bytes`, `…row-group-limit`, `…page-size-bytes`, `…page-row-limit` | As for `write` | The sizes of row groups and pages |
   * | `write.parquet.bloom-filter-enabled.column.NAME`, `…bloom-filter-fpp.column.NAME` | `false`, 0.01 | A column's Bloom filter |
   * | `write.parquet.stats-enabled.column.NAME` | `true` | Whether a column has Parquet's statistics |
   * | `write.data.path` | `data` in the table's folder | Where data files go |
   * | `write.object-storage.enabled`, `…partitioned-paths` | `false`, `true` | Whether their paths have a hash, and then their partition too |
   * | `write.metadata.metrics.default`, `…column.NAME` | `truncate(16)` | What manifests record of a column: also `none`, `counts` or `full` |
   * | `write.metadata.metrics.max-inferred-column-defaults` | 100 | How many columns have metrics, unless a default is set |
   * | `write.metadata.compression-codec` | `none` | Whether metadata files use `gzip` |
   * | `write.metadata.previous-versions-max` | 100 | How many earlier metadata files the log lists |
   * | `write.metadata.delete-after-commit.enabled` | `false` | Whether a file that drops out of that log is deleted. Commits without a catalog must then be able to list `metadata/`. |
   * | `commit.retry.total-timeout-ms`, `…num-retries` | 30 minutes, no limit | How long and how often conflicts are retried |
   * | `commit.manifest-merge.enabled` | `true` | Whether a commit merges neighbouring manifests |
   * | `commit.manifest.min-count-to-merge` | 8 | How many manifests of about one size are merged |
   * | `commit.manifest.target-size-bytes` | 8 MiB | The size of a full manifest |
   *
   * In any mode of metrics, bounds of text and binary keep at most 64 bytes, and what lies in a list or map has only a
   * size. UUIDs have no bounds where readers would order them differently. {@link ExpireOptions} names the properties
   * of expiry.
   */
  readonly properties?: Readonly<Record<string, string>>
}

export const checkProperties: OptionCheck = (name, value) => {
  if (!isObject(value)) throw invalidArgument(name, 'an object of strings', value)
  for (const [key, text] of Object.entries(value))
    if (typeof text !== 'string') throw invalidArgument(`${name}['${key}']`, 'text', text)
}

const checkedWhereUsed: OptionCheck = () => {}

export const NEW_TABLE_CHECKS: Record<keyof NewTableOptions, OptionCheck> = {
  schema: checkedWhereUsed,
  source: checkedWhereUsed,
  partitionBy: checkedWhereUsed,
  properties: checkProperties,
  ...APPEND_CHECKS,
}

export interface NewTable {
  readonly formatVersion: number
  readonly schema: SchemaJSON
  readonly lastColumnId: number
  readonly spec: { readonly 'spec-id': number; readonly fields: readonly { readonly 'field-id': number }[] }
  readonly properties: Readonly<Record<string, string>>
  /** Commits the source's rows. Absent without a source. */
  fill?(table: TableParts): Promise<TableParts>
}

function definitionOf(input: SchemaInput, { partitionBy = [], properties: given }: NewTableOptions<unknown>): NewTable {
  const { 'format-version': version = '2', ...properties } = given ?? {}
  const formatVersion = Number(checkChoice("options.properties['format-version']", version, ['2', '3']))
  checkFileProperties(properties)
  const schema = schemaOf(input, formatVersion)
  const fields = parsePartitionSpec(partitionBy, schema).fields.map(field => ({
    name: field.name,
    transform: field.transform,
    'source-id': field.sourceId,
    'field-id': field.fieldId,
  }))
  const spec = { 'spec-id': 0, fields }
  return { formatVersion, schema: storedSchema(schema), lastColumnId: schema.highestFieldId, spec, properties }
}

/** Gives `create` the table's definition, having read as much of the source as that takes. */
export async function withNewTable<Row>(
  options: NewTableOptions<Row>,
  create: (table: NewTable) => Promise<TableParts>,
): Promise<TableParts> {
  const { schema, source, idempotencyKey, threads, onProgress, signal } = options
  const filled = (input: SchemaInput, rows: RowSource<unknown>): Promise<TableParts> =>
    create({
      ...definitionOf(input, options),
      fill: table => append(table, rows, { idempotencyKey, threads, onProgress, signal }),
    })
  if (source === undefined) {
    if (schema === undefined) throw new InvalidArgumentError('a table needs a schema or a source')
    if (idempotencyKey !== undefined) throw new InvalidArgumentError('an idempotencyKey needs a source')
    return create(definitionOf(schema, options))
  }
  if (schema !== undefined) return filled(schema, source)
  if (source && isScan(source)) return source.ready().then(() => filled(source.schema, source))
  const { schema: inferred, batches } = await batchesOf(source, { signal })
  try {
    return await filled(inferred, batches)
  } finally {
    // A source that has stalled must not hold up the error.
    batches.return().catch(() => {})
  }
}
