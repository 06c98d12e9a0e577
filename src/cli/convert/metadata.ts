// Which of a file's key-value metadata is still true of what is written from it.

import type { Dataset, FileSchema, Scan, SchemaElement } from '../../index.js'
import { storedFields } from '../../schema/stored-field.js'
import { elementsOfField } from '../../schema/to-elements.js'
import type { ConvertFlags } from './flags.js'
import { narrowPandasMetadata } from './pandas.js'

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

/** GeoParquet's bounds need only cover the rows, but its columns must be there. */
function hasGeoColumns(text: string, schema: FileSchema): boolean {
  try {
    const columns: Record<string, { covering?: { bbox: { xmin: string[] } } }> = JSON.parse(text).columns
    const needed = Object.entries(columns).flatMap(([name, { covering }]) => [name, covering?.bbox.xmin[0] ?? name])
    return needed.every(name => schema.root.children.some(column => column.name === name))
  } catch {
    return false
  }
}

/** A key of unknown meaning is its owner's to judge, and is kept. */
export async function carriedMetadata(
  input: Dataset,
  scan: Scan,
  schema: FileSchema,
  flags: ConvertFlags,
): Promise<Record<string, string>> {
  if (input.files.length > 1 || flags.metadata === false) return {}
  const { keyValueMetadata = [], schema: elements } = await input.metadata()
  const written = schema.toSchemaElements()
  const isRetyped = elements.some(({ type }) => type === 'INT96')
  const hasSameColumns = !isRetyped && describeColumns(written) === describeColumns(elements)
  const { hasAllRows } = scan

  function staysTrue(key: string, value: string): boolean {
    // Bytes that were not text have been replaced on their way in.
    if (CALENDAR.test(key) || WRITER.test(key) || (key + value).includes('\ufffd')) return false
    if (ROWS.test(key) && !hasAllRows) return false
    if (MODEL.test(key)) return hasSameColumns && hasStandardLayout(schema)
    return hasSameColumns || (key === 'geo' ? hasGeoColumns(value, schema) : !SCHEMA.test(key))
  }
  return Object.fromEntries(
    keyValueMetadata.flatMap(({ key, value = '' }) => {
      const narrowed =
        key === 'pandas' && narrowPandasMetadata(value, storedFields(input.schema), storedFields(schema), hasAllRows)
      return narrowed ? [[key, narrowed]] : staysTrue(key, value) ? [[key, value]] : []
    }),
  )
}
