// The flags that say how CSV and JSON are read. Every command loads this file, so it imports next to nothing.

import { type Command, InvalidArgumentError as InvalidFlagError, Option } from 'commander'
import { TEXT_FORMATS } from '../import/formats.js'
import type { ReadCsvOptions } from '../import/options.js'
import { collect, countFrom, join } from './flag-groups.js'
import { withNotes } from './manual.js'

export const INPUT_FORMATS = ['parquet', ...TEXT_FORMATS] as const
export type InputFormat = (typeof INPUT_FORMATS)[number]

export const CSV_FLAGS = ['delimiter', 'quotes', 'backslashEscapes', 'headerLine', 'skipLast', 'keepBlankRows'] as const
export const TEXT_FLAGS = [...CSV_FLAGS, 'encoding', 'types', 'null', 'decimalMark', 'dateOrder'] as const

export interface TextFlags
  extends Pick<ReadCsvOptions, (typeof CSV_FLAGS)[number] | 'encoding' | 'decimalMark' | 'dateOrder'> {
  readonly from?: InputFormat
  readonly types?: string
  readonly null?: readonly string[]
  readonly quiet?: boolean
}

function delimiter(text: string): string {
  if (text === 'tab' || text === '\\t') return '\t'
  if (/^[^"\r\n]$/.test(text)) return text
  throw new InvalidFlagError('It must be one character other than a quote, or tab.')
}

function encoding(label: string): string {
  try {
    return new TextDecoder(label).encoding
  } catch {
    throw new InvalidFlagError('It must be an encoding such as utf-8, utf-16le, windows-1252 or shift_jis.')
  }
}

const headerLine = (text: string): number | 'none' => (text === 'none' ? text : countFrom(1)(text))

export const choice = (flags: string, description: string, choices: readonly string[]): Option =>
  new Option(flags, description).choices(choices)

export function withTextFlags(command: Command): Command {
  command
    .optionsGroup('Text input:')
    .addOption(choice('--from <format>', "the sources' format, if their extensions do not say", INPUT_FORMATS))
    .option('--types <types>', "types to use, such as 'zip:string,price:decimal(9,2)'; * is every other column", join)
    .option('--null <text>', 'read this text as null, such as NA; may be repeated', collect)
    .addOption(choice('--decimal-mark <mark>', 'what comes before a fraction', ['.', ',']))
    .addOption(choice('--date-order <order>', 'how to read 03/04/2024 and 03/04/24', ['dmy', 'mdy', 'ymd']))
    .option('--encoding <name>', 'such as windows-1252 or shift_jis; UTF-8 or UTF-16 unless given', encoding)
    .option('--delimiter <character>', 'a comma, semicolon, tab or | unless given', delimiter)
    .option('--no-quotes', 'read " as a character like any other')
    .option('--backslash-escapes', 'between quotes, read \\" as a quote and \\\\ as a backslash, as Spark writes them')
    .option('--header-line <line>', 'the line that has the names, from 1, or none', headerLine)
    .option('--skip-last <rows>', 'leave out this many rows at the end of each file, such as a total', countFrom(0))
    .option('--keep-blank-rows', 'make a row of nulls of each row that has only delimiters')
  // Commander makes this true where its `--no-` flag is absent, which would pass for a flag that was given.
  command.setOptionValue('quotes', undefined)
  return withNotes(command, {
    '--from':
      'A name that ends in `.csv`, `.txt`, `.tsv`, `.tab`, `.json`, `.jsonl` or `.ndjson`, with or without `.gz`, is [read as text](text-formats.md). Any other source is taken for Parquet, so text in a folder or on standard input needs this flag. A flag that does not apply to the format is wrong usage.',
    '--types':
      'The types are `string`, `json`, `boolean`, `int8` to `int64`, `uint8` to `uint64`, `double`, `decimal(P,S)`, `date`, `time`, `timestamp` and `timestamptz`. What is nested in JSON is named as `driver.name` or `tags.element`. A value that does not fit exactly is an error.',
    '--date-order': 'Only with this flag is `1/31/24` a date, in the years 1969 to 2068.',
    '--encoding': 'A file that is plainly UTF-16, or has a byte-order mark, is read as such whatever this says.',
  })
}
