#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command, CommanderError, InvalidArgumentError as InvalidFlagError, Option } from 'commander'
import { InvalidArgumentError, MarquetError, messageOf } from '../base/errors.js'
import { agg, cat, schema } from './commands.js'
import { FORMATS } from './formats.js'
import { exitWhenOutputFails, reportError } from './output.js'

const FAILURE = 1
const WRONG_USAGE = 2

function rowCount(text: string): number {
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text)
  throw new InvalidFlagError('It must be a whole number, 0 or more.')
}

const { version } = createRequire(import.meta.url)('../package.json') as { version: string }

const program = new Command('marquet')
  .description('Read Parquet files, fast and exactly.')
  .version(version)
  .showHelpAfterError('(add --help for usage)')
  .exitOverride()
  .addHelpText(
    'after',
    `
Examples:
  marquet cat trips.parquet --limit 10
  marquet cat trips.parquet --format csv > trips.csv
  marquet agg trips.parquet --select 'count(*)'
  gunzip < trips.parquet.gz | marquet schema -

Exit status: 0 on success, 1 on failure, 2 for wrong usage.`,
  )

function sourceCommand(name: string, description: string): Command {
  return program.command(name).description(description).argument('<source>', 'a Parquet file, or - for standard input')
}

function scanCommand(name: string, description: string): Command {
  return sourceCommand(name, description)
    .addOption(
      new Option('-f, --format <format>', 'a table on a terminal, and otherwise jsonl, unless given').choices(FORMATS),
    )
    .option('--binary-as-string', 'read unannotated binary as UTF-8 text instead of showing base64')
    .option('--replace-invalid-text', 'read bytes that are not UTF-8 as U+FFFD instead of failing')
    .option('--int96-zone <zone>', 'the time zone of a writer that stored INT96 timestamps as local time')
    .option('--no-verify-checksums', 'do not check pages against their checksums')
    .option('--stats', 'print what was read, as JSON on standard error')
}

scanCommand('cat', 'print rows').option('-n, --limit <rows>', 'print at most this many rows', rowCount).action(cat)
scanCommand('agg', 'compute aggregates')
  .requiredOption('--select <aggregates>', "what to compute: 'count(*)'")
  .action(agg)
sourceCommand('schema', 'print the schema').action(schema)

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE
  reportError(error instanceof MarquetError ? error.message : `unexpected error: ${messageOf(error)}`)
  // One that names a file is about the data in it.
  return error instanceof InvalidArgumentError && error.place.file === undefined ? WRONG_USAGE : FAILURE
}

exitWhenOutputFails()
program.parseAsync().catch(error => {
  process.exitCode = exitCodeFor(error)
})
