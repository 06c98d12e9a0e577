// `readCsv` and `readJson`: from sources to a dataset.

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
import { InvalidArgumentError } from '../base/errors.js'
import { checkLimits } from '../base/limits.js'
import { mapAhead } from '../base/look-ahead.js'
import { Dataset } from '../dataset/dataset.js'
import type { FileMetadata } from '../format/metadata.js'
import { namesOtherKind } from '../io/folder-rules.js'
import { fileFinder, type Source } from '../io/open-source.js'
import { REMOTE_CHECKS, remoteOptionsOf } from '../io/remote/options.js'
import type { FoundFile } from '../io/store.js'
import { FILES_AT_ONCE } from '../scan/table.js'
import { checkValueOptions } from '../vector/value-options.js'
import type { KeepsTypes, Retyped } from '../vector/value-types.js'
import { startWorkers } from './batches.js'
import { surveyCsv } from './csv/table.js'
import { isDelimited, type TextFormat, textFormatOf } from './formats.js'
import { surveyJson } from './json/table.js'
import type { ImportOptions, ReadCsvOptions, ReadTextOptions, TextInput } from './options.js'
import { notParquet, textTable } from './table.js'
import { typeNamed } from './values/column-type.js'

/** A source, and the format of its files. */
export interface TextSource {
  readonly source: Source
  formatOf(file: string): TextFormat
}

class TextDataset<Row> extends Dataset<Row> {
  override async metadata(): Promise<FileMetadata> {
    throw notParquet(this.files[0])
  }
}

/** A log or an archive may hold rows, so it is read or refused, and never passed over. */
const MAY_HOLD_ROWS = /\.(log(\.gz)?|zip|tar(\.gz)?|tgz|bz2|xz|zst)$/i
const NOTICE = /\b(readme|licen[cs]e)\.txt$/i

/** Leaves out what lies beside the data in a folder, such as a README, if any file is named for the format that is read. */
function withoutStrays(files: FoundFile[], formatOf: TextSource['formatOf']): FoundFile[] {
  function isNamedAsData({ name }: FoundFile): boolean {
    const named = textFormatOf(name)
    return named !== undefined && isDelimited(named) === isDelimited(formatOf(name)) && !NOTICE.test(name)
  }
  if (!files.some(isNamedAsData)) return files
  return files.filter(file => isNamedAsData(file) || !namesOtherKind(file) || MAY_HOLD_ROWS.test(file.name))
}

async function findInputs(sources: readonly TextSource[], options: ImportOptions): Promise<TextInput[]> {
  const { signal } = options
  const find = fileFinder({ ...remoteOptionsOf(options), signal, takesAnyFormat: true })
  const inputs: TextInput[] = []
  for (const { source, formatOf } of sources) {
    const inputOf = async ({ name, source: reopen }: FoundFile): Promise<TextInput> => ({
      name,
      format: formatOf(name),
      source: await reopen(signal),
      reopen,
    })
    const files = withoutStrays(await find(source), formatOf)
    for await (const input of mapAhead(files, FILES_AT_ONCE, inputOf)) inputs.push(input)
  }
  return inputs
}

/** Reads the sources to their end to find the types, so that no later row can contradict them. */
export async function readText<Row = Record<string, unknown>>(
  sources: readonly TextSource[],
  options: ImportOptions,
): Promise<Dataset<Row>> {
  const { signal, warmUp, onProgress } = options
  if (sources.length === 0) throw new InvalidArgumentError('the list of sources is empty')
  signal?.throwIfAborted()
  const inputs = await findInputs(sources, options)
  const isCsv = isDelimited(inputs[0].format)
  if (inputs.some(({ format }) => isDelimited(format) !== isCsv))
    throw new InvalidArgumentError('CSV and JSON cannot be read together')
  const totalBytes = inputs.reduce((sum, { source }) => sum + source.size, 0)
  if (warmUp) startWorkers(totalBytes, warmUp.threads)
  let bytesRead = 0
  function onBytes(count: number): void {
    bytesRead += count
    onProgress?.({ bytesRead, totalBytes })
  }
  const survey = await (isCsv ? surveyCsv : surveyJson)(inputs, { ...options, onBytes })
  return new TextDataset(
    { ...textTable(survey, options), files: [] },
    inputs.map(({ name }) => name),
  )
}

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
  values: checkValueOptions,
  caseSensitive: aBoolean,
  limits: checkLimits,
  signal: anAbortSignal,
  onNote: aFunction,
  onProgress: aFunction,
  ...REMOTE_CHECKS,
}

const checkJsonOptions = optionsOf<ReadTextOptions>(TEXT_CHECKS)

const checkCsvOptions = optionsOf<ReadCsvOptions>({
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

function read<Row>(
  source: Source | readonly Source[],
  formatOf: TextSource['formatOf'],
  { types = {}, ...options }: ReadCsvOptions,
): Promise<Dataset<Row>> {
  const sources: readonly Source[] = Array.isArray(source) ? source : [source]
  const parsed = Object.entries(types).map(([key, name]) => [key, typeNamed(name, 'options.types')] as const)
  return readText(
    sources.map(each => ({ source: each, formatOf })),
    { ...options, types: new Map(parsed) },
  )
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
