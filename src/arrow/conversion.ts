// Fixes a scan's Arrow schema before its first row, and turns its batches into arrays.

import type { Schema } from '@uwdata/flechette'
import { invalidArgument } from '../base/arguments.js'
import { locate, UnsupportedError } from '../base/errors.js'
import type { Scan } from '../scan/scan.js'
import type { ListedFile } from '../scan/table.js'
import type { Field } from '../schema/field.js'
import { fieldAt } from '../schema/lookup.js'
import type { Batch } from '../vector/batch.js'
import { nullVector } from '../vector/vector.js'
import type { ArrowArray, Dictionaries } from './arrays.js'
import { columnOf } from './columns.js'
import { type ArrowOptions, checkArrowOptions } from './options.js'
import type { Settings } from './scalars.js'

const INT96_UNITS = { millis: 'MILLIS', micros: 'MICROS', nanos: 'NANOS' } as const

export interface Conversion {
  readonly schema: Schema
  arraysOf(batch: Batch<unknown>, dictionaries: Dictionaries): ArrowArray[]
  /** An array of no rows for each column. */
  empty(): ArrowArray[]
}

export function checkArguments(scan: unknown, options: ArrowOptions): void {
  if (typeof (scan as Scan | null)?.encoded !== 'function')
    throw invalidArgument('the scan', 'the result of dataset.scan()', scan)
  checkArrowOptions('options', options)
}

/** A column that the first file does not store is constant or null there, which suits a dictionary. */
async function storedDictionaries(
  listing: AsyncIterable<ListedFile>,
  output: readonly Field[],
): Promise<Settings['hasDictionary']> {
  for await (const { dataFile } of listing) {
    const file = await dataFile.open(undefined)
    const fields = dataFile.fieldsOf(file, output)
    return path => {
      const column = fieldAt(fields, path)?.column
      if (!column) return true
      const encodings = file.metadata.rowGroups[0]?.columns[column.index]?.metaData?.encodings ?? []
      return encodings.includes('RLE_DICTIONARY') || encodings.includes('PLAIN_DICTIONARY')
    }
  }
  return () => false
}

export async function conversionOf<Row, Whole>(scan: Scan<Row, Whole>, options: ArrowOptions): Promise<Conversion> {
  const { dictionaries = 'auto', int96Unit = 'nanos' } = options
  const { table, fields } = scan.output
  const settings: Settings = {
    values: table.values,
    int96Unit: INT96_UNITS[int96Unit],
    hasDictionary: dictionaries === 'auto' ? await storedDictionaries(scan.files(), fields) : () => dictionaries,
  }
  const columns = fields.map(field => columnOf(field, [], settings))
  return {
    schema: { fields: columns.map(column => column.field) },
    arraysOf({ contents: { vectors, origin } }, shared) {
      if (columns.length === 0) throw new UnsupportedError('rows without columns cannot be written as Arrow', origin)
      try {
        return columns.map((column, i) => column.toArray(vectors[i], shared))
      } catch (error) {
        throw locate(error, origin)
      }
    },
    empty: () => columns.map(column => column.toArray(nullVector(0), new Map())),
  }
}
