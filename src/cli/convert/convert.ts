// `marquet convert`. It is loaded only when it is run.

import { InvalidArgumentError } from '../../base/errors.js'
import { Dataset } from '../../dataset/dataset.js'
import type { ScanStats } from '../../index.js'
import { isPlainlyTable, pathIn } from '../../table-formats/recognise.js'
import { loadCompressor } from '../../write/compress/compressors.js'
import { checkEscaping, refuseFlags, type Scannable } from '../flags.js'
import { scanAsArrow } from '../formats.js'
import { exitOnSignals } from '../interrupt.js'
import { printStats } from '../output.js'
import { scanOf, scanOfSql } from '../query.js'
import { Reporter, rowCount } from '../reporter.js'
import { openSources } from '../sources.js'
import { copyOf } from './contents.js'
import { type ConvertFlags, FOLDER_FLAGS, OUTPUT_FORMATS, type OutputFormat, PARQUET_FLAGS } from './flags.js'
import { folderTypesOf } from './folder-columns.js'
import { Guard } from './guard.js'
import { asLines, formatOfName, isArrow, isFolder, partitionKeys, writeChunks, writeParquet } from './outputs.js'

/** A folder gets a slash at its end, by which all that follows knows it. */
function targetOf(operand: string, flags: ConvertFlags): string {
  if (operand === '-') refuseFlags(flags, FOLDER_FLAGS, 'needs a folder as output')
  if ((flags.to ?? formatOfName(operand) ?? 'parquet') !== 'parquet') {
    refuseFlags(flags, FOLDER_FLAGS, 'applies only to Parquet output')
    if (isFolder(operand)) throw new InvalidArgumentError('only Parquet can be written to a folder')
  }
  if (!isFolder(operand) && FOLDER_FLAGS.every(name => flags[name] === undefined)) return operand
  if (operand === '') throw new InvalidArgumentError('the output has no name')
  refuseFlags(flags, ['force'], 'is for one file; for a folder, give --replace or --append')
  return isFolder(operand) ? operand : `${operand}/`
}

function outputFormatOf(target: string, { to }: ConvertFlags): OutputFormat {
  const format = to ?? (isFolder(target) ? 'parquet' : formatOfName(target))
  if (format) return format
  const subject = target === '-' ? 'standard output has no extension to' : `the extension of ${pathIn(target)} does not`
  throw new InvalidArgumentError(`${subject} name a format; give --to with one of ${OUTPUT_FORMATS.join(', ')}`)
}

interface Job {
  readonly inputs: readonly string[]
  readonly target: string
  readonly format: OutputFormat
  readonly flags: ConvertFlags
  readonly reporter: Reporter
  readonly guard: Guard
}

async function checkOutput(target: string, format: OutputFormat, flags: ConvertFlags): Promise<void> {
  checkEscaping(format, flags)
  const isBinary = format === 'parquet' || isArrow(format)
  if (!isBinary) refuseFlags(flags, ['int96Unit'], 'applies only to Parquet and Arrow output')
  if (isBinary && target === '-' && process.stdout.isTTY)
    throw new InvalidArgumentError('the output is binary: send it to a file or a pipe, not a terminal')
  if (format !== 'parquet') refuseFlags(flags, PARQUET_FLAGS, 'applies only to Parquet output')
  // A wrong level should not wait until the input has been read.
  else if (flags.level !== undefined) await loadCompressor(flags.codec ?? 'snappy', flags.level)
}

async function convertScan(source: Scannable, { target, format, flags, reporter }: Job): Promise<number> {
  let figures: ScanStats | undefined
  const scan = await (flags.sql === undefined ? scanOf : scanOfSql)(source, flags, {
    onProgress: ({ rows }) => reporter.progress(() => `Converting: ${rowCount(rows)}`),
    onStats: stats => (figures = stats),
  })
  if (format === 'parquet') {
    const contents = await copyOf(source instanceof Dataset ? source : undefined, scan, flags, schema =>
      isFolder(target) ? partitionKeys(schema, flags) : undefined,
    )
    await writeParquet(target, contents, flags)
  } else
    await writeChunks(target, isArrow(format) ? scanAsArrow(format, scan, flags) : asLines(scan, format, flags), flags)
  reporter.erase()
  if (flags.stats) printStats(figures)
  return figures?.rows ?? 0
}

/** Gives the number of rows written. */
async function run(job: Job): Promise<number> {
  const { inputs, target, flags, guard } = job
  const source = await openSources(inputs, flags, { knownTypes: () => folderTypesOf(target, flags) })
  if (flags.allowLocalFiles || isPlainlyTable(inputs[0])) await guard.checkTable(source, inputs[0])
  return convertScan(source, job)
}

export async function convert(files: readonly string[], { metadata, ...others }: ConvertFlags): Promise<void> {
  // Commander makes this true where its `--no-` flag is absent, which would pass for a flag that was given.
  const flags: ConvertFlags = { ...others, metadata: metadata ? undefined : false }
  if (files.length < 2)
    throw new InvalidArgumentError('convert takes one or more inputs and then the output, which may be -')
  const inputs = files.slice(0, -1)
  const arrow = inputs.map(pathIn).find(input => !flags.from && isArrow(formatOfName(input) ?? 'parquet'))
  if (arrow) throw new InvalidArgumentError(`${arrow}: Arrow can be written, but not read`)
  const target = targetOf(files[files.length - 1], flags)
  const format = outputFormatOf(target, flags)
  await checkOutput(target, format, flags)
  const guard = new Guard(target)
  await (isFolder(target) ? guard.checkFolder(inputs, flags) : guard.check(inputs, flags.force ?? false))

  const reporter = new Reporter(flags.quiet ?? false, target === '-')
  exitOnSignals(reporter)
  try {
    const rows = await run({ inputs, target, format, flags, reporter, guard })
    if (!flags.stats) reporter.finish(`Wrote ${rowCount(rows)} to ${target === '-' ? 'standard output' : target}`)
  } finally {
    reporter.erase()
  }
}
