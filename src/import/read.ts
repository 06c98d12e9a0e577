// `readCsv` and `readJson`. The importer loads at the first call, so that it is no part of a page's first download.

import {
  aBoolean,
  aFunction,
  anAbortSignal,
  checkInteger,
  integerFrom,
  invalidArgument,
  isObject,
  type OptionCheck,
  oneOf,
  optionsOf,
  refuseSurplus,
} from '../base/arguments.js'
import { checkLimits } from '../base/limits.js'
import type { Dataset } from '../dataset/dataset.js'
import { checkPartitions } from '../dataset/options.js'
import type { Source } from '../io/open-source.js'
import { REMOTE_CHECKS } from '../io/remote/options.js'
import { checkValueOptions } from '../vector/value-options.js'
import type { KeepsTypes, Retyped } from '../vector/value-types.js'
import type { TextSource } from './dataset.js'
import { textFormatOf } from './formats.js'
import type { ReadCsvOptions, ReadTextOptions } from './options.js'
import { typesNamed } from './values/column-type.js'

const isText = (value: unknown): value is string => typeof value === 'string'

const TEXT_CHECKS: Record<keyof ReadTextOptions, OptionCheck> = {
  types(name, types) {
    if (!isObject(types) || types instanceof Map || !Object.values(types).every(isText))
      throw invalidArgument(name, "a plain object such as { zip: 'string' }", types)
  },
  nulls(name, nulls) {
    if (!Array.isArray(nulls) || !nulls.every(isText)) throw invalidArgument(name, 'an array of strings', nulls)
  },
  decimalMark: oneOf('.', ','),
  dateOrder: oneOf('dmy', 'mdy', 'ymd'),
  encoding(name, label) {
    try {
      new TextDecoder(label as string)
    } catch {
      throw invalidArgument(name, 'an encoding such as utf-8, utf-16le, windows-1252 or shift_jis', label)
    }
  },
  partitions: checkPartitions,
  values: checkValueOptions,
  caseSensitive: aBoolean,
  limits: checkLimits,
  signal: anAbortSignal,
  onNote: aFunction,
  onProgress: aFunction,
  ...REMOTE_CHECKS,
}

const checkJsonOptions = optionsOf<ReadTextOptions>(TEXT_CHECKS)

export const checkCsvOptions: OptionCheck = optionsOf<ReadCsvOptions>({
  delimiter(name, delimiter) {
    if (!isText(delimiter) || !/^[^"\r\n\p{Surrogate}]$/u.test(delimiter) || delimiter.length > 1)
      throw invalidArgument(name, 'one character other than a quote or a line break', delimiter)
  },
  quotes: aBoolean,
  backslashEscapes: aBoolean,
  headerLine: (name, line) => line === 'none' || checkInteger(`${name}, unless it is 'none',`, line, 1),
  skipLast: integerFrom(0),
  keepBlankRows: aBoolean,
  mergeSchema: aBoolean,
  ...TEXT_CHECKS,
})

async function read<Row>(
  source: Source | readonly Source[],
  formatOf: TextSource['formatOf'],
  { types = {}, ...options }: ReadCsvOptions,
): Promise<Dataset<Row>> {
  const sources: readonly Source[] = Array.isArray(source) ? source : [source]
  const parsed = typesNamed(Object.entries(types), 'options.types')
  const texts = sources.map(each => ({ source: each, formatOf }))
  const { readText } = await import('./dataset.js')
  return readText(texts, { ...options, types: parsed })
}

/**
 * Reads CSV or TSV as a dataset, which is scanned as one of Parquet files is. The source is a path, a folder, a glob, a URL, an
 * address in a bucket, bytes, a `Blob`, or a list of those. Any file may be gzipped.
 *
 * It first surveys every row, so that each column gets a type that holds all its values. It keeps only where the rows lie, and a
 * scan reads again those that it needs. A scan fails with a `SourceError` if the text has changed since. What needs Parquet itself
 * is refused with an `UnsupportedError`: `metadata`, `byteRange`, `plan`, and all of `marquet/inspect` but `profile`.
 * `Row` types the rows, and is not checked against the files.
 */
export function readCsv<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options?: ReadCsvOptions & KeepsTypes,
): Promise<Dataset<Row>>
/** The same, with `values` options that may change the types of numbers. */
export function readCsv<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options?: ReadCsvOptions,
): Promise<Dataset<Row & Retyped>>
export async function readCsv<Row>(
  source: Source | readonly Source[],
  options: ReadCsvOptions = {},
): Promise<Dataset<Row>> {
  refuseSurplus('readCsv', arguments, 2)
  checkCsvOptions('options', options)
  return read(source, file => (textFormatOf(file) === 'tsv' ? 'tsv' : 'csv'), options)
}

/**
 * Reads JSON objects as a dataset, with a column for every key that any of them has. They may be in an array, or follow each
 * other as in JSON Lines. Sources, the survey and scans are as for {@link readCsv}.
 */
export function readJson<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options?: ReadTextOptions & KeepsTypes,
): Promise<Dataset<Row>>
/** The same, with `values` options that may change the types of numbers. */
export function readJson<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options?: ReadTextOptions,
): Promise<Dataset<Row & Retyped>>
export async function readJson<Row>(
  source: Source | readonly Source[],
  options: ReadTextOptions = {},
): Promise<Dataset<Row>> {
  refuseSurplus('readJson', arguments, 2)
  checkJsonOptions('options', options)
  return read(source, () => 'json', options)
}
