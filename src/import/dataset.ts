// From sources of text to a dataset: it finds the files, and has them surveyed.

import { InvalidArgumentError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import { Dataset } from '../dataset/dataset.js'
import type { FileMetadata } from '../format/metadata.js'
import { namesOtherKind } from '../io/folder-rules.js'
import { fileFinder, type Source } from '../io/open-source.js'
import { remoteOptionsOf } from '../io/remote/options.js'
import type { FoundFile } from '../io/store.js'
import { FILES_AT_ONCE } from '../scan/table.js'
import { startWorkers } from './batches.js'
import { surveyCsv } from './csv/table.js'
import { isDelimited, type TextFormat, textFormatOf } from './formats.js'
import { surveyJson } from './json/table.js'
import type { ImportOptions, TextInput } from './options.js'
import { notParquet, textTable } from './table.js'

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
export function withoutStrays(files: readonly FoundFile[], formatOf: TextSource['formatOf']): readonly FoundFile[] {
  function isNamedAsData({ name }: FoundFile): boolean {
    const named = textFormatOf(name)
    return named !== undefined && isDelimited(named) === isDelimited(formatOf(name)) && !NOTICE.test(name)
  }
  if (!files.some(isNamedAsData)) return files
  return files.filter(file => isNamedAsData(file) || !namesOtherKind(file) || MAY_HOLD_ROWS.test(file.name))
}

/** A file that has been found, and its format. */
export interface TextFile extends FoundFile {
  readonly format: TextFormat
}

export async function readText<Row = Record<string, unknown>>(
  sources: readonly TextSource[],
  options: ImportOptions,
): Promise<Dataset<Row>> {
  const { signal } = options
  if (sources.length === 0) throw new InvalidArgumentError('the list of sources is empty')
  signal?.throwIfAborted()
  const find = fileFinder({ ...remoteOptionsOf(options), signal, takesAnyFormat: true })
  const files: TextFile[] = []
  for (const { source, formatOf } of sources)
    for (const file of withoutStrays(await find(source), formatOf)) files.push({ ...file, format: formatOf(file.name) })
  return readTextFiles(files, options)
}

/** Reads the files to their end to find the types, so that no later row can contradict them. */
export async function readTextFiles<Row = Record<string, unknown>>(
  files: readonly TextFile[],
  options: ImportOptions,
): Promise<Dataset<Row>> {
  const { signal, warmUp, onProgress } = options
  const inputOf = async ({ name, format, source: reopen }: TextFile): Promise<TextInput> => ({
    name,
    format,
    source: await reopen(signal),
    reopen,
  })
  const inputs: TextInput[] = []
  for await (const input of mapAhead(files, FILES_AT_ONCE, inputOf)) inputs.push(input)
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
    { ...textTable(survey, files, options), files: [] },
    inputs.map(({ name }) => name),
  )
}
