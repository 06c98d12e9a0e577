// Wraps arrays in flechette's classes, without a copy.

import {
  Batch,
  batchType,
  Column,
  type DataType,
  type DictionaryType,
  type ExtractionOptions,
  type Field,
  type Schema,
  Table,
} from '@uwdata/flechette'
import { aBoolean, optionsOf, refuseSurplus } from '../base/arguments.js'
import type { Scan } from '../scan/scan.js'
import type { ArrowArray, Dictionaries } from './arrays.js'
import { type ArrowOptions, checkArguments, conversionOf } from './conversion.js'
import type { TextDictionary } from './dictionary.js'

type AnyBatch = Batch<unknown>
type BatchClass = new (parts: ConstructorParameters<typeof Batch>[0]) => AnyBatch
type DictionaryBatch = AnyBatch & { setDictionary(entries: Column<unknown>): AnyBatch }

/** flechette's encoder wants a buffer even where nothing is null. */
const NO_BITMAP = new Uint8Array(0)

/** Without `extraction` the table can only be encoded, and its dictionaries are spared being read as strings. */
export function flechetteTable(
  schema: Schema,
  batches: readonly (readonly ArrowArray[])[],
  extraction?: ExtractionOptions,
): Table {
  const dictionaries = new Map<TextDictionary, Column<unknown>>()

  function batchOf(array: ArrowArray, { type }: Pick<Field, 'type'>): AnyBatch {
    const { length, nullCount, validity = NO_BITMAP, values, offsets, dictionary } = array
    const children = array.children?.map((child, i) => batchOf(child, (type as { children: Field[] }).children[i]))
    const Class = (extraction ? batchType(type, extraction) : Batch) as BatchClass
    const batch = new Class({ length, nullCount, type, validity, values, offsets, children })
    if (!dictionary) return batch
    const entries = columnOfEntries(dictionary, (type as DictionaryType).dictionary)
    return extraction
      ? (batch as DictionaryBatch).setDictionary(entries)
      : Object.assign(batch, { dictionary: entries })
  }

  function columnOfEntries(dictionary: TextDictionary, type: DataType): Column<unknown> {
    const column = dictionaries.get(dictionary) ?? new Column([batchOf(dictionary.entries, { type })], type)
    dictionaries.set(dictionary, column)
    return column
  }

  const columns = schema.fields.map(
    (field, i) =>
      new Column(
        batches.map(arrays => batchOf(arrays[i], field)),
        field.type,
      ),
  )
  return new Table(schema, columns, extraction?.useProxy)
}

const checkExtraction = optionsOf<ExtractionOptions>({
  useDate: aBoolean,
  useDecimalInt: aBoolean,
  useBigInt: aBoolean,
  useBigIntTimestamp: aBoolean,
  useGeoJSON: aBoolean,
  useMap: aBoolean,
  useProxy: aBoolean,
})

/**
 * Reads a whole scan into a `Table` of `@uwdata/flechette`, in memory. Its types are those of {@link toArrowStream}.
 *
 * `extraction` takes the options of flechette's `tableFromIPC`. Without them, flechette gives decimals, timestamps and 64-bit integers
 * as numbers, though its buffers are exact. Its `toArray()` makes a struct column named `__proto__` the row's prototype, and its
 * type declarations need `skipLibCheck` in a strict project.
 */
export async function toArrowTable<Row, Whole>(
  scan: Scan<Row, Whole>,
  options: ArrowOptions = {},
  extraction: ExtractionOptions = {},
): Promise<Table> {
  refuseSurplus('toArrowTable', arguments, 3)
  checkArguments(scan, options)
  checkExtraction('extraction', extraction)
  const conversion = await conversionOf(scan, options)
  // Each column has one dictionary for all its batches: flechette's `tableToIPC` writes only the dictionary of the first batch.
  const dictionaries: Dictionaries = new Map()
  const batches: ArrowArray[][] = []
  for await (const batch of scan.batches()) batches.push(conversion.arraysOf(batch, dictionaries))
  return flechetteTable(conversion.schema, batches.length > 0 ? batches : [conversion.empty()], extraction)
}
