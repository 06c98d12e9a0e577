// Which of the inputs' key-value metadata is still true of what is written from them.

import { isSameJson } from '../../base/json.js'
import { mapAhead } from '../../base/look-ahead.js'
import { PARTITION_TYPES } from '../../dataset/partition-types.js'
import type { ParquetFile } from '../../file/parquet-file.js'
import type { FileSchema, Scan, SchemaElement } from '../../index.js'
import { type RowsKept, rowsKeptBy, sourcesIn } from '../../scan/lineage.js'
import { FILES_AT_ONCE } from '../../scan/table.js'
import { type StoredField, storedFields } from '../../schema/stored-field.js'
import { elementsOfField } from '../../schema/to-elements.js'
import type { ConvertFlags } from './flags.js'
import { commonGeoMetadata, narrowGeoMetadata } from './geoparquet.js'
import { commonPandasMetadata, narrowPandasMetadata } from './pandas.js'

/** These say that days are Julian, which the values written no longer are. A reader would shift them again. */
const CALENDAR = /^org\.apache\.spark\.(version|legacyDateTime|legacyINT96|timeZone)$/
/** Other systems' accounts of the columns and their types. */
const SCHEMA = /^(pandas|r|huggingface|org\.apache\.spark\.sql\.parquet\.row\.metadata|iceberg\.schema)$/
/** Object models, which also count on the names and levels of their lists. */
const MODEL = /^(writer\.model\.name|avro\.schema|pig\.schema|thrift\.\w+|parquet\.(avro|proto)\..+)$/
/** These may hold a range of row numbers, or attributes of single rows. */
const ROWS = /^(pandas|r)$/
/** What only the first writer could say of its own work. Ours writes its own `ARROW:schema`. */
const WRITER = /^(ARROW:schema|content_defined_chunking|writer\.(time\.zone|date\.proleptic|zone\.conversion\.legacy))$/

function hasStandardLayout(schema: FileSchema): boolean {
  const [, ...stored] = schema.toSchemaElements()
  const standard = storedFields(schema).flatMap(elementsOfField)
  return stored.length === standard.length && stored.every(({ name }, i) => name === standard[i].name)
}

/** Arrow's details and a geometry's annotation may come from the metadata itself, which they then leave true. */
const describeColumns = ([, ...columns]: readonly SchemaElement[]): string =>
  JSON.stringify(columns, (key, value) =>
    key === 'arrow' || (key === 'logicalType' && value?.type.startsWith('GEO')) ? undefined : value,
  )

/** What is written, as far as the inputs' metadata can speak of it. */
interface Written {
  readonly schema: FileSchema
  /** The columns that have the values of the input's columns of their names. */
  readonly copied: readonly StoredField[]
  readonly rowsKept: RowsKept
}

/** What stays true of one input file's. A key of unknown meaning is its owner's to judge, and is kept. */
function metadataOfFile(
  file: ParquetFile,
  { schema, copied, rowsKept }: Written,
  isAlone: boolean,
): Map<string, string> {
  const { keyValueMetadata = [], schema: elements } = file.metadata
  const isChanged = copied.length < schema.root.children.length || elements.some(({ type }) => type === 'INT96')
  const hasSameColumns = !isChanged && describeColumns(schema.toSchemaElements()) === describeColumns(elements)
  const hasSameRows = rowsKept === 'all'

  function staysTrue(key: string): boolean {
    if (CALENDAR.test(key) || WRITER.test(key) || key === PARTITION_TYPES) return false
    if (ROWS.test(key) && !(hasSameRows && isAlone)) return false
    if (MODEL.test(key)) return hasSameColumns && hasStandardLayout(schema)
    return hasSameColumns || !SCHEMA.test(key)
  }
  function carried(key: string, value: string): string | undefined {
    const narrowed = key === 'pandas' && narrowPandasMetadata(value, file.fields, copied, hasSameRows)
    if (narrowed) return narrowed
    // Bytes that were not text have been replaced on their way in.
    if ((key + value).includes('\ufffd')) return undefined
    if (key === 'geo') return narrowGeoMetadata(value, copied, rowsKept !== 'some')
    return staysTrue(key) ? value : undefined
  }
  return new Map(
    keyValueMetadata.flatMap(({ key, value = '' }) => {
      const text = carried(key, value)
      return text === undefined ? [] : [[key, text]]
    }),
  )
}

function commonValue(key: string, first: string, second: string | undefined): string | undefined {
  if (second === undefined) return undefined
  if (key === 'pandas') return commonPandasMetadata(first, second)
  if (key === 'geo') return commonGeoMetadata(first, second)
  return first === second ? first : undefined
}

/** A dataset, as far as its metadata goes. */
export interface InputFiles {
  readonly files: readonly unknown[]
  scan(): Scan<unknown>
}

/** What all the input's files agree on. `partitionKeys` are given for a folder, each of whose files has only some rows. */
export async function carriedMetadata(
  input: InputFiles,
  scan: Scan,
  schema: FileSchema,
  flags: ConvertFlags,
  partitionKeys?: readonly string[],
): Promise<Record<string, string>> {
  if (flags.metadata === false) return {}
  const sourceOf = sourcesIn(scan)
  const copied = storedFields(schema).filter(
    ({ name }) => isSameJson(sourceOf([name]), [name]) && !partitionKeys?.includes(name),
  )
  const written: Written = { schema, copied, rowsKept: partitionKeys ? 'some' : rowsKeptBy(scan) }
  let common: Map<string, string> | undefined
  for await (const file of mapAhead(input.scan().files(), FILES_AT_ONCE, ({ dataFile }) => dataFile.open(undefined))) {
    const own = metadataOfFile(file, written, input.files.length === 1)
    for (const [key, value] of common ?? []) {
      const agreed = commonValue(key, value, own.get(key))
      if (agreed === undefined) common?.delete(key)
      else common?.set(key, agreed)
    }
    common ??= own
    if (common.size === 0) break
  }
  return Object.fromEntries(common ?? [])
}
