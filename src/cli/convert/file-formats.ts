// Formats from flags and extensions.

import { InvalidArgumentError } from '../../base/errors.js'
import { isPlainlyTable, pathIn } from '../table-source.js'
import { type ConvertFlags, type InputFormat, OUTPUT_FORMATS, type OutputFormat } from './flags.js'

const EXTENSIONS = new Map<string, OutputFormat>([
  ...OUTPUT_FORMATS.map(format => [format, format] as const),
  ['parq', 'parquet'],
  ['pq', 'parquet'],
  ['tab', 'tsv'],
  ['ndjson', 'jsonl'],
  ['feather', 'arrow'],
])

const formatOfName = (name: string): OutputFormat | undefined =>
  EXTENSIONS.get(/\.(\w+)$/.exec(name)?.[1].toLowerCase() ?? '')

/** Undefined where nothing says. The delimiter of a `.txt` is found as that of a `.csv` is. */
export function inputFormatOf(operand: string, { from, catalog }: ConvertFlags): InputFormat | undefined {
  if (from) return from
  if (catalog !== undefined || isPlainlyTable(operand)) return 'parquet'
  const name = pathIn(operand).replace(/\.gz$/i, '')
  const format = /\.txt$/i.test(name) ? 'csv' : formatOfName(name)
  if (format !== 'arrow' && format !== 'arrows') return format
  throw new InvalidArgumentError(`${name}: Arrow can be written, but not read`)
}

export function outputFormatOf(target: string, { to }: ConvertFlags): OutputFormat {
  const format = to ?? formatOfName(target)
  if (format) return format
  const subject = target === '-' ? 'standard output has no extension to' : `the extension of ${pathIn(target)} does not`
  throw new InvalidArgumentError(`${subject} name a format; give --to with one of ${OUTPUT_FORMATS.join(', ')}`)
}
