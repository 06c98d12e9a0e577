// The flags that only `convert` has. Every command loads this file, so it imports next to nothing.

import { type Command, InvalidArgumentError as InvalidFlagError, Option } from 'commander'
import { CODECS, type Codec } from '../../write/compress/compressor.js'
import type { WriteOptions } from '../../write/options.js'
import { countFrom, join } from '../flag-groups.js'
import type { Flags } from '../flags.js'
import { choice, INPUT_FORMATS, type TextFlags, withTextFlags } from '../text-flags.js'

export const OUTPUT_FORMATS = [...INPUT_FORMATS, 'arrow', 'arrows'] as const
export type OutputFormat = (typeof OUTPUT_FORMATS)[number]

export const FOLDER_FLAGS = ['partitionBy', 'maxFileBytes', 'append', 'replace'] as const
export const PARQUET_FLAGS = [
  'codec',
  'level',
  'parquetEncoding',
  'rowGroupRows',
  'rowGroupBytes',
  'bloomFilter',
  'metadata',
] as const

export interface ConvertFlags
  extends Flags,
    TextFlags,
    Pick<WriteOptions, 'rowGroupRows' | 'rowGroupBytes' | 'int96Unit'> {
  readonly to?: OutputFormat
  readonly force?: boolean
  readonly codec?: Codec
  readonly level?: number
  readonly parquetEncoding?: WriteOptions['encoding']
  readonly bloomFilter?: string
  readonly metadata?: boolean
  readonly arrowDictionaries?: boolean
  readonly partitionBy?: string
  readonly maxFileBytes?: number
  readonly append?: boolean
  readonly replace?: boolean
}

export function byteCount(text: string): number {
  const [, digits, unit] = /^([1-9]\d{0,9}) ?([kmg]?)i?b?$/i.exec(text) ?? []
  if (!digits) throw new InvalidFlagError('It must be a size such as 64MB.')
  return Number(digits) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase())
}

/** Those that `append` has too. */
export function withInputFlags(command: Command): Command {
  return withTextFlags(command)
    .optionsGroup('Sources:')
    .option('--no-merge-schema', "hold all files to the first one's columns, in place of merging their schemas")
}

export function withConvertFlags(command: Command): Command {
  return withInputFlags(command)
    .optionsGroup('Query:')
    .option('--sql <query>', "or run a SELECT, such as 'select sum(tip) from t'")
    .optionsGroup('Parquet output:')
    .addOption(choice('--codec <codec>', 'snappy unless given', CODECS))
    .option('--level <level>', 'how hard zstd, gzip or brotli tries', countFrom(0))
    .addOption(
      choice('--parquet-encoding <choice>', 'auto unless given; not every reader takes smallest', ['auto', 'smallest']),
    )
    .option('--row-group-rows <rows>', 'the most rows in a row group; 1048576 unless given', countFrom(1))
    .option(
      '--row-group-bytes <size>',
      'about the most that a row group takes before compression; 128MB unless given',
      byteCount,
    )
    .option('--bloom-filter <paths>', 'write Bloom filters for these columns', join)
    .option('--no-metadata', "leave out the input's key-value metadata")
    .optionsGroup('A folder of Parquet files as output, such as out/:')
    .option('--partition-by <columns>', 'put rows in key=value folders by these columns, such as day,city', join)
    .option('--max-file-bytes <size>', 'start another file before one is larger; 512MB unless given', byteCount)
    .addOption(new Option('--append', 'add to the files that the folder has').conflicts('replace'))
    .option('--replace', 'delete the old files of each partition that is written')
    .optionsGroup('Output:')
    .addOption(choice('--to <format>', "the output's; arrow is Arrow's file format, arrows its stream", OUTPUT_FORMATS))
    .option('--force', 'replace the output if it exists')
    .option('-q, --quiet', 'print no progress and no notes')
}
