#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command, CommanderError, Option } from 'commander'
import { InvalidArgumentError, MarquetError, messageOf } from '../base/errors.js'
import { agg, cat, explain, schema, snapshots } from './commands.js'
import { withConvertFlags } from './convert/flags.js'
import { collect, countFrom, join } from './flag-values.js'
import { FORMATS, ROW_FORMATS } from './formats.js'
import { exitWhenOutputFails, reportError, usageError } from './output.js'

const FAILURE = 1
const WRONG_USAGE = 2

const rowCount = countFrom(0)

const { version } = createRequire(import.meta.url)('../package.json') as { version: string }

const program = new Command('marquet')
  .description('Read and convert Parquet files and Iceberg tables, fast and exactly.')
  .version(version)
  .showHelpAfterError('(add --help for usage)')
  .exitOverride()
  .configureOutput({ outputError: (message, write) => write(usageError(message)) })
  .addHelpText(
    'after',
    `
Examples:
  marquet cat trips.parquet --limit 10
  marquet cat trips.parquet --format csv > trips.csv
  marquet cat trips/ --columns trip_id,fare --where "fare > 100 and payment = 'card'"
  marquet agg 'trips/*.parquet' --select 'count(*), avg(fare)' --group-by payment
  marquet explain trips/ --where 'fare > 100'
  marquet convert trips.csv trips.parquet --codec zstd
  gunzip < trips.parquet.gz | marquet schema -
  marquet cat warehouse/db/trips --as-of 2024-01-31T12:00:00Z
  marquet snapshots --catalog https://catalog.example.com db.trips

Exit status: 0 on success, 1 on failure, 2 for wrong usage.`,
  )

const LOGIN_HELP = `
A catalog's login comes from MARQUET_CATALOG_TOKEN, or for OAuth from
MARQUET_CATALOG_CLIENT_ID and MARQUET_CATALOG_CLIENT_SECRET.`

const headerOption = (): Option =>
  new Option('-H, --header <header>', "send a header with each HTTP request, as 'Name: value'").argParser(collect)

const formatOption = (formats: readonly string[]): Option =>
  new Option('-f, --format <format>', 'a table on a terminal, and otherwise jsonl, unless given').choices(formats)

function withCatalogFlags(command: Command): Command {
  return command
    .optionsGroup('Iceberg catalog:')
    .option('--catalog <url>', 'a REST catalog, in which the source is a table named namespace.table')
    .option('--warehouse <name>', "which of the catalog's warehouses to use")
    .option('--catalog-prefix <prefix>', 'what follows /v1/ in its paths, if it does not say')
    .option('--oauth-endpoint <url>', 'where to get a token; the catalog itself unless given')
    .option('--oauth-scope <scope>', 'the scope to ask for; catalog unless given')
    .option('--allow-local-files', "let the catalog's table name files on this machine")
    .addHelpText('after', LOGIN_HELP)
}

function withVersionFlags(command: Command): Command {
  return command
    .optionsGroup('Iceberg time travel:')
    .addOption(new Option('--snapshot <id>', 'read this snapshot').conflicts(['ref', 'asOf']))
    .addOption(new Option('--ref <name>', 'read this branch or tag').conflicts('asOf'))
    .option('--as-of <time>', 'read what was current at an ISO 8601 time; UTC unless it has a zone')
}

function withKeyFlags(command: Command): Command {
  return command
    .optionsGroup('Encrypted files:')
    .option('--key-file <path>', 'JSON with the keys; unlike arguments, other users of the machine cannot see it')
    .option('--footer-key <hex>', "the footer's key")
    .option('--column-key <path=hex>', "a column's own key", collect)
    .option('--aad-prefix <text>', 'what the writer bound the file to')
    .option('--allow-plaintext', 'with keys, also read files that are not encrypted')
}

type Operands = readonly [name: string, description: string]

const SOURCES: Operands = [
  '<source...>',
  'Parquet files, folders, globs or URLs, or one Iceberg table; - is standard input',
]

function sourceCommand(name: string, description: string, operands = SOURCES): Command {
  return withKeyFlags(withCatalogFlags(withVersionFlags(program.command(name))))
    .description(description)
    .argument(...operands)
    .optionsGroup('Sources:')
    .addOption(headerOption())
    .option('--merge-schema', "take the union of the files' columns, with null for what a file lacks")
    .option('--partitions <types>', 'types for key=value folders, such as year:int32,code:string')
    .option('--no-partitions', 'ignore key=value folders')
    .option('--file-name-column <name>', "add a column with each row's file")
    .option('--row-number-column <name>', "add a column with each row's position in its file")
    .option('--limits <pairs>', 'change what a file may claim, such as pageBytes=2e9,expansion=Infinity', join)
}

function scanCommand(name: string, description: string, operands?: Operands): Command {
  return sourceCommand(name, description, operands)
    .addOption(
      new Option('--schema-check <when>', 'check all files first, or each in its turn').choices(['eager', 'lazy']),
    )
    .option('--no-verify-checksums', 'do not check pages against their checksums')
    .option('--no-pushdown', 'trust no statistics, index or Bloom filter')
    .option('--threads <count>', 'the most threads to decode on; one for each core unless given', countFrom(1))
    .optionsGroup('Query:')
    .option('-w, --where <filter>', 'keep the rows for which an SQL condition is true', collect)
    .option('--case-sensitive', 'never match a name without case')
}

function withRowFlags(command: Command): Command {
  return command
    .option('-c, --columns <paths>', 'keep these columns, such as id,driver.name', join)
    .option('--offset <rows>', 'leave out this many rows', rowCount)
    .option('-n, --limit <rows>', 'then keep at most this many', rowCount)
    .option('--tail <rows>', 'then keep the last of those', rowCount)
}

function withAggregateFlags(command: Command, isRequired: boolean): Command {
  const select = new Option('--select <aggregates>', "what to compute: 'count(*), min(x), max(x), sum(x), avg(x)'")
  return command
    .addOption(select.argParser(join).makeOptionMandatory(isRequired))
    .option('--group-by <paths>', 'give a row for each value of these columns', join)
}

function withValueFlags(command: Command): Command {
  return command
    .option('--binary-as-string', 'read unannotated binary as UTF-8 text instead of showing base64')
    .option('--replace-invalid-text', 'read bytes that are not UTF-8 as U+FFFD instead of failing')
    .option('--int96-zone <zone>', 'the time zone of a writer that stored INT96 timestamps as local time')
    .option('--stats', 'print what was read, as JSON on standard error')
}

const withOutputFlags = (command: Command, formats: readonly string[] = FORMATS): Command =>
  withValueFlags(command.optionsGroup('Output:').addOption(formatOption(formats)))

function withEncodingFlags(command: Command): Command {
  const unit = new Option(
    '--int96-unit <unit>',
    'the unit that INT96 timestamps get in Arrow or Parquet; nanos unless given',
  )
  return command
    .option('--escape-formulas', "in CSV and TSV, put ' before text that a spreadsheet would run as a formula")
    .option('--no-arrow-dictionaries', 'in an Arrow stream, write all text as plain Utf8')
    .addOption(unit.choices(['millis', 'micros', 'nanos']))
}

const FILES: Operands = ['<files...>', 'the inputs, then the output; - is standard input or output']

withEncodingFlags(withOutputFlags(withRowFlags(scanCommand('cat', 'print rows')), ROW_FORMATS)).action(cat)
const converter = scanCommand('convert', 'write Parquet, an Iceberg table, CSV or JSON as another file', FILES)
withEncodingFlags(withValueFlags(withConvertFlags(withRowFlags(converter))))
  .usage('[options] <input...> <output>')
  .action(async (files, flags) => (await import('./convert/convert.js')).convert(files, flags))
withOutputFlags(withAggregateFlags(scanCommand('agg', 'compute aggregates'), true)).action(agg)
withAggregateFlags(withRowFlags(scanCommand('explain', 'show what a query reads and what it skips')), false)
  .optionsGroup('Output:')
  .addOption(new Option('-f, --format <format>', 'text unless given').choices(['text', 'json']))
  .action(explain)
sourceCommand('schema', 'print the schema')
  .optionsGroup('Output:')
  .addOption(
    new Option('-f, --format <format>', 'text unless given; typescript is a Row interface for open<Row>()').choices([
      'text',
      'typescript',
    ]),
  )
  .action(schema)
withCatalogFlags(program.command('snapshots'))
  .description("list an Iceberg table's snapshots")
  .argument('<table>', "the table's folder, metadata file or URL")
  .optionsGroup('Sources:')
  .addOption(headerOption())
  .optionsGroup('Output:')
  .addOption(formatOption(FORMATS))
  .action(snapshots)

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE
  reportError(error instanceof MarquetError ? error.message : `unexpected error: ${messageOf(error)}`)
  // One that names a file is about the data in it.
  return error instanceof InvalidArgumentError && error.place.file === undefined ? WRONG_USAGE : FAILURE
}

exitWhenOutputFails()
// Should the process ever run out of work before the command ends, that must not pass for success.
process.exitCode = FAILURE
program.parseAsync().then(
  () => (process.exitCode = 0),
  error => (process.exitCode = exitCodeFor(error)),
)
