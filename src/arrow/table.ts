import type { ExtractionOptions, Table } from '@uwdata/flechette'
import { aBoolean, optionsOf, refuseSurplus } from '../base/arguments.js'
import type { Scan } from '../scan/scan.js'
import type { ArrowArray, Dictionaries } from './arrays.js'
import { checkArguments, conversionOf } from './conversion.js'
import { flechetteTable } from './flechette-table.js'
import type { ArrowOptions } from './options.js'

const checkExtraction = optionsOf<ExtractionOptions>({
  useDate: aBoolean,
  useDecimalInt: aBoolean,
  useBigInt: aBoolean,
  useBigIntTimestamp: aBoolean,
  useGeoJSON: aBoolean,
  useMap: aBoolean,
  useProxy: aBoolean,
})

/** Reads a whole scan into a flechette table. `extraction` is flechette's own choice of the values that it gives. */
export async function toArrowTable<Row, Whole>(
  scan: Scan<Row, Whole>,
  options: ArrowOptions = {},
  extraction: ExtractionOptions = {},
): Promise<Table> {
  refuseSurplus('toArrowTable', arguments, 3)
  checkArguments(scan, options)
  checkExtraction('extraction', extraction)
  const conversion = await conversionOf(scan, options)
  // One for each whole column: flechette's `tableToIPC` writes only the dictionary of the first batch.
  const dictionaries: Dictionaries = new Map()
  const batches: ArrowArray[][] = []
  for await (const batch of scan.batches()) batches.push(conversion.arraysOf(batch, dictionaries))
  return flechetteTable(conversion.schema, batches.length > 0 ? batches : [conversion.empty()], extraction)
}
