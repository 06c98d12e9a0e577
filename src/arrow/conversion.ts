// Fixes a scan's Arrow schema before its first row, and turns its batches into arrays.

import type { Schema } from '@uwdata/flechette'
import { invalidArgument, type OptionCheck, oneOf, optionsOf } from '../base/arguments.js'
import { locate, UnsupportedError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import type { FileMetadata } from '../format/metadata.js'
import { baseOf, rowsKeptBy, sourcesIn } from '../scan/lineage.js'
import { int96UnitsOf, sortedCategoriesOf } from '../scan/preview.js'
import type { Scan } from '../scan/scan.js'
import { FILES_AT_ONCE } from '../scan/table.js'
import type { Field } from '../schema/field.js'
import { fieldAt } from '../schema/lookup.js'
import { formatPath } from '../schema/path.js'
import { prune } from '../schema/prune.js'
import type { StoredField } from '../schema/stored-field.js'
import type { Batch } from '../vector/batch.js'
import { isEnumKey } from '../vector/categories.js'
import { nullVector } from '../vector/vector.js'
import type { ArrowArray, Dictionaries } from './arrays.js'
import { columnOf } from './columns.js'
import type { Settings } from './scalars.js'

/** Chooses how a scan's columns become Arrow's. Of the `values` options of `open`, `binary`, `time`, `invalidText` and `int96Zone` apply too. */
export interface ArrowOptions {
  /**
   * Which text columns are `Dictionary<Int32, Utf8>`: all, none, or by default `'auto'`. With `'auto'`, categoricals and partition
   * columns are dictionaries, and so is other stored text unless the first file's first row group has none for it. Computed text is
   * plain. The choice never depends on the rows that a scan keeps.
   *
   * A dictionary holds each text that rows use, once. A categorical's also holds its unused categories, in their order, with those
   * of later files last. Under a filter or a slice it does not, and an ordered categorical or a Polars enum becomes unordered, so
   * that nothing is given away about the rows that are left out. Under `orderBy`, an ordered one stays so, for which its column is read
   * once more, and an unordered one has only the categories that rows use.
   *
   * A table has one dictionary for each column. In a stream, each batch replaces the last one's. Arrow's file format does not
   * allow that, and flechette's `tableToIPC` keeps only the first, so pass `false` for a stream that will be written out again.
   */
  readonly dictionaries?: boolean | 'auto'
  /**
   * The unit of INT96 timestamps, which are rounded down to it. `'nanos'` holds only the years 1677 to 2262, and a value that does
   * not fit is an `InvalidArgumentError`. By default such columns are read once before the first batch. Each then gets `'nanos'`, or
   * `'micros'` if only those hold all its values exactly, and is an error if neither does.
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
  if (typeof (scan as Scan | null)?.lentBatches !== 'function')
    throw invalidArgument('the scan', 'the result of dataset.scan()', scan)
  checkArrowOptions('options', options)
}

interface Footer {
  readonly metadata: FileMetadata
  /** How it stores the columns that the scan copies. */
  readonly fields: readonly StoredField[]
}

/** The paths of the leaves of some fields. */
const leafPaths = (fields: readonly Field[], parents: readonly string[] = []): string[][] =>
  fields.flatMap(({ name, children }) =>
    children.length > 0 ? leafPaths(children, [...parents, name]) : [[...parents, name]],
  )

/** Reads the footers of a scan's files, as many ahead as it is asked to. */
function footersOf(scan: Scan<unknown, unknown>, ahead: number, signal?: AbortSignal): AsyncIterable<Footer> {
  const picks = leafPaths(scan.output.fields)
    .map(sourcesIn(scan))
    .flatMap(names => (names ? { names, whole: true } : []))
  const copied = prune(baseOf(scan.description).fields, picks)
  return mapAhead(scan.files(), ahead, async ({ dataFile }) => {
    const file = await dataFile.open(signal)
    return { metadata: file.metadata, fields: dataFile.fieldsOf(file, copied) }
  })
}

async function firstFooterOf(scan: Scan<unknown, unknown>): Promise<Footer | undefined> {
  for await (const footer of footersOf(scan, 1)) return footer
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

/** The formatted paths of the copied fields whose claims hold of all the files that the scan lists. */
async function upheldClaims(scan: Scan<unknown, unknown>, signal?: AbortSignal): Promise<Set<string>> {
  const [rowsKept, sourceOf] = [rowsKeptBy(scan), sourcesIn(scan)]
  type Claim = { field: StoredField; path: string[]; source: readonly string[] }
  function claimsIn(field: StoredField, path: string[]): Claim[] {
    // An order cannot be told without the categories of rows that are left out.
    const source = claimOf(field) !== undefined && (rowsKept !== 'some' || field.type.kind === 'list') && sourceOf(path)
    const inner = field.children.flatMap(child => claimsIn(child, [...path, child.name]))
    return source ? [{ field, path, source }, ...inner] : inner
  }
  let claims = scan.output.fields.flatMap(field => claimsIn(field as StoredField, [field.name]))
  if (claims.length === 0) return new Set()
  for await (const footer of footersOf(scan, FILES_AT_ONCE, signal)) {
    claims = claims.filter(({ field, source }) => {
      const own = fieldAt(footer.fields, source)
      return (
        !own ||
        own.type.kind === 'null' ||
        (claimOf(own) === claimOf(field) && !(own.type.kind === 'list' && beliesFixedSize(footer, source)))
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
  await scan.ready()
  const { table, fields } = scan.output
  const first = dictionaries === 'auto' ? await firstFooterOf(scan) : undefined
  const sourceOf = sourcesIn(scan)
  const upheld = await upheldClaims(scan, cancelled)
  const units = int96Unit ? undefined : await int96UnitsOf(scan, ['NANOS', 'MICROS'], cancelled)
  const sorted = await sortedCategoriesOf(scan, cancelled)
  const settings: Settings = {
    values: table.values,
    hasFileDictionaries: rowsKeptBy(scan) === 'all',
    categoriesOf: path => sorted.get(formatPath(path)) ?? [],
    int96UnitOf: path => units?.get(formatPath(path)) ?? INT96_UNITS[int96Unit ?? 'nanos'],
    hasFixedSize: path => upheld.has(formatPath(path)),
    hasOrder: path => upheld.has(formatPath(path)),
    hasDictionary(path, field) {
      if (typeof dictionaries === 'boolean') return dictionaries
      const source = sourceOf(path)
      return isCategorical(field) || Boolean(first && source && storesDictionary(first, source))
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
