// Fixes a scan's Arrow schema before its first row, and turns its batches into arrays.

import type { Schema } from '@uwdata/flechette'
import { invalidArgument, type OptionCheck, oneOf, optionsOf } from '../base/arguments.js'
import { locate, UnsupportedError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import type { FileMetadata } from '../format/metadata.js'
import { int96UnitsOf } from '../scan/int96-units.js'
import type { Scan } from '../scan/scan.js'
import { FILES_AT_ONCE, type ListedFile } from '../scan/table.js'
import type { Field } from '../schema/field.js'
import { fieldAt } from '../schema/lookup.js'
import { formatPath } from '../schema/path.js'
import type { StoredField } from '../schema/stored-field.js'
import type { Batch } from '../vector/batch.js'
import { isEnumKey } from '../vector/categories.js'
import { nullVector } from '../vector/vector.js'
import type { ArrowArray, Dictionaries } from './arrays.js'
import { columnOf } from './columns.js'
import type { Settings } from './scalars.js'

/** How a scan's columns become Arrow's. */
export interface ArrowOptions {
  /**
   * Which text columns are `Dictionary<Int32, Utf8>`: all, none, or by default categoricals and those that the
   * dataset's first row group stores with a dictionary. It never depends on the rows that a scan keeps.
   */
  readonly dictionaries?: boolean | 'auto'
  /**
   * The unit of INT96 timestamps, which are rounded down to it. By default they are read first, and a column gets `'nanos'`
   * unless a value lies outside the years 1677 to 2262 and `'micros'` holds them all exactly.
   */
  readonly int96Unit?: 'millis' | 'micros' | 'nanos'
}

const checkArrowOptions: OptionCheck = optionsOf<ArrowOptions>({
  dictionaries: oneOf(true, false, 'auto'),
  int96Unit: oneOf('millis', 'micros', 'nanos'),
})

const INT96_UNITS = { millis: 'MILLIS', micros: 'MICROS', nanos: 'NANOS' } as const

export interface Conversion {
  readonly schema: Schema
  arraysOf(batch: Batch<unknown>, dictionaries: Dictionaries): ArrowArray[]
  /** An array of no rows for each column. */
  empty(dictionaries?: Dictionaries): ArrowArray[]
}

export function checkArguments(scan: unknown, options: ArrowOptions): void {
  if (typeof (scan as Scan | null)?.encoded !== 'function')
    throw invalidArgument('the scan', 'the result of dataset.scan()', scan)
  checkArrowOptions('options', options)
}

interface Footer {
  readonly metadata: FileMetadata
  /** How it stores the scan's columns. */
  readonly fields: readonly StoredField[]
}

async function footerOf({ dataFile }: ListedFile, output: readonly Field[], signal?: AbortSignal): Promise<Footer> {
  const file = await dataFile.open(signal)
  return { metadata: file.metadata, fields: dataFile.fieldsOf(file, output) }
}

async function firstFooterOf(
  listing: AsyncIterable<ListedFile>,
  output: readonly Field[],
): Promise<Footer | undefined> {
  for await (const file of listing) return footerOf(file, output)
  return undefined
}

/** A column that the file does not store is constant or null there, which suits a dictionary. */
function storesDictionary({ metadata, fields }: Footer, path: readonly string[]): boolean {
  const column = fieldAt(fields, path)?.column
  if (!column) return true
  const encodings = metadata.rowGroups[0]?.columns[column.index]?.metaData?.encodings ?? []
  return encodings.includes('RLE_DICTIONARY') || encodings.includes('PLAIN_DICTIONARY')
}

/** Whether the footer's counts belie the size of a list. They can tell only of a leaf below no list of varying size. */
function beliesFixedSize({ metadata, fields }: Footer, path: readonly string[]): boolean {
  const chain = path.map((_, i) => fieldAt(fields, path.slice(0, i + 1)))
  while (chain.at(-1)?.children.length) chain.push(chain.at(-1)?.children[0])
  const column = chain.at(-1)?.column
  const lists = chain.filter(field => field?.type.kind === 'list' || field?.type.kind === 'map')
  const perRow = lists.reduce((product, list) => product * (list?.arrow?.listSize ?? Number.NaN), 1)
  if (!column || !(perRow > 0)) return false
  return metadata.rowGroups.some(({ numRows, columns }) => {
    const { numValues = numRows * perRow, statistics } = columns[column.index]?.metaData ?? {}
    // A null list takes one slot in place of all its elements'.
    const missing = numRows * perRow - numValues
    const fitsNulls = missing <= (statistics?.nullCount ?? numRows) * (perRow - 1)
    return missing !== 0 && (missing < 0 || !fitsNulls || (lists.length === 1 && missing % (perRow - 1) !== 0))
  })
}

const isCategorical = (field: Field): boolean => (field as StoredField).arrow?.dictionary !== undefined

/** What a field's Arrow type would demand of every file: the size of its lists, or the order of its categories. */
function claimOf({ arrow: details = {} }: StoredField): number | string | boolean | undefined {
  const { listSize, metadata, dictionary } = details
  return listSize ?? metadata?.find(([key]) => isEnumKey(key))?.[1] ?? (dictionary?.ordered || undefined)
}

/** The formatted paths of the fields whose claims hold of all the files that the scan lists. */
async function upheldClaims<Row, Whole>(scan: Scan<Row, Whole>, signal?: AbortSignal): Promise<Set<string>> {
  const { fields } = scan.output
  const claimsIn = (field: StoredField, path: string[]): { field: StoredField; path: string[] }[] => [
    // An order cannot be told without the categories of rows that are left out.
    ...(claimOf(field) !== undefined && (scan.hasAllRows || field.type.kind === 'list') ? [{ field, path }] : []),
    ...field.children.flatMap(child => claimsIn(child, [...path, child.name])),
  ]
  let claims = fields.flatMap(field => claimsIn(field as StoredField, [field.name]))
  if (claims.length === 0) return new Set()
  for await (const footer of mapAhead(scan.files(), FILES_AT_ONCE, file => footerOf(file, fields, signal))) {
    claims = claims.filter(({ field, path }) => {
      const own = fieldAt(footer.fields, path)
      return (
        !own ||
        own.type.kind === 'null' ||
        (claimOf(own) === claimOf(field) && !(own.type.kind === 'list' && beliesFixedSize(footer, path)))
      )
    })
  }
  return new Set(claims.map(({ path }) => formatPath(path)))
}

export interface ConversionOptions extends Omit<ArrowOptions, 'dictionaries'> {
  readonly dictionaries?: ArrowOptions['dictionaries'] | 'categoricals'
}

export async function conversionOf<Row, Whole>(
  scan: Scan<Row, Whole>,
  options: ConversionOptions,
  cancelled?: AbortSignal,
): Promise<Conversion> {
  const { dictionaries = 'auto', int96Unit } = options
  const { table, fields } = scan.output
  const first = dictionaries === 'auto' ? await firstFooterOf(scan.files(), fields) : undefined
  const upheld = await upheldClaims(scan, cancelled)
  const units = int96Unit ? undefined : await int96UnitsOf(scan, ['NANOS', 'MICROS'], cancelled)
  const settings: Settings = {
    values: table.values,
    hasAllRows: scan.hasAllRows,
    int96UnitOf: path => units?.get(formatPath(path)) ?? INT96_UNITS[int96Unit ?? 'nanos'],
    hasFixedSize: path => upheld.has(formatPath(path)),
    hasOrder: path => upheld.has(formatPath(path)),
    hasDictionary(path, field) {
      if (typeof dictionaries === 'boolean') return dictionaries
      return isCategorical(field) || (dictionaries === 'auto' && first !== undefined && storesDictionary(first, path))
    },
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
    empty: (shared = new Map()) => columns.map(column => column.toArray(nullVector(0), shared)),
  }
}
