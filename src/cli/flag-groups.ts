// The flags that several commands share, and parsers for their values.

import { type Command, InvalidArgumentError as InvalidFlagError, Option } from 'commander'
import { FORMATS } from './formats.js'
import { withNotes } from './manual.js'

export const countFrom =
  (least: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text)) && Number(text) >= least) return Number(text)
    throw new InvalidFlagError(`It must be a whole number, ${least} or more.`)
  }

export const collect = (value: string, before: readonly string[] = []): string[] => [...before, value]

export const join = (list: string, before?: string): string => (before === undefined ? list : `${before},${list}`)

const rowCount = countFrom(0)

export const headerOption = (): Option =>
  new Option('-H, --header <header>', "send a header with each HTTP request, as 'Name: value'").argParser(collect)

export const threadsOption = (): Option =>
  new Option('--threads <count>', 'the most threads to decode on; one for each core, up to 8, unless given').argParser(
    countFrom(1),
  )

export const formatOption = (formats: readonly string[]): Option =>
  new Option('-f, --format <format>', 'a table on a terminal, and otherwise jsonl, unless given').choices(formats)

export function withCatalogFlags(command: Command): Command {
  command
    .optionsGroup('Iceberg catalogs:')
    .option('--catalog <url>', 'a REST catalog, in which a table is named namespace.table')
    .option('--warehouse <name>', "which of the catalog's warehouses to use")
    .option('--catalog-prefix <prefix>', 'what follows /v1/ in its paths, if it does not say')
    .option('--oauth-endpoint <url>', 'where to get a token; the catalog itself unless given')
    .option('--oauth-scope <scope>', 'the scope to ask for; catalog unless given')
    .option('--sigv4-service <name>', 'sign with AWS credentials for this service, such as execute-api')
    .option('--sigv4-region <region>', 'sign with AWS credentials for this region')
    .option('--allow-local-files', "let the catalog's table name files on this machine")
  return withNotes(command, {
    '--catalog': `The login comes from the environment, since other users of a machine can see a command's arguments: \`MARQUET_CATALOG_TOKEN\` for a bearer token, or \`MARQUET_CATALOG_CLIENT_ID\` and \`MARQUET_CATALOG_CLIENT_SECRET\` for OAuth. \`--header\` then goes to the [catalog](catalogs.md) alone.`,
    '--sigv4-service':
      'At the addresses of Glue and S3 Tables, requests are signed without this flag or `--sigv4-region`.',
  })
}

function withVersionFlags(command: Command): Command {
  command
    .optionsGroup('Time travel:')
    .addOption(
      new Option('--snapshot <id>', 'read this snapshot, or this version of a Delta table').conflicts(['ref', 'asOf']),
    )
    .addOption(new Option('--ref <name>', 'read this branch or tag of an Iceberg table').conflicts('asOf'))
    .option('--as-of <time>', 'read what was current at an ISO 8601 time; UTC unless it has a zone')
  return withNotes(command, { '--as-of': 'Give at most one of these three flags, and only for a table.' })
}

export function withKeyFlags(command: Command): Command {
  command
    .optionsGroup('Encrypted files:')
    .option('--key-file <path>', 'JSON with the keys; unlike arguments, other users of the machine cannot see it')
    .option('--footer-key <hex>', "the footer's key")
    .option('--column-key <path=hex>', "a column's own key", collect)
    .option('--aad-prefix <text>', 'what the writer bound the file to')
    .option('--allow-plaintext', 'with keys, also read files that are not encrypted')
  return withNotes(command, {
    '--key-file':
      'It has any of `footer`, `columns` (by path), `metadata` (by the key metadata that a file stores, as text) and `aadPrefix`. Keys are hexadecimal, and the other flags override the file.',
  })
}

export type Operands = readonly [name: string, description: string]

const SOURCES: Operands = [
  '<source...>',
  'Parquet files, folders, globs or URLs, or one Iceberg or Delta table; - is standard input',
]

export function sourceCommand(command: Command, description: string, operands = SOURCES): Command {
  return withKeyFlags(withCatalogFlags(withVersionFlags(command)))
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

/** A command that runs a query, wherever that comes from. */
export function queryCommand(command: Command, description: string, operands?: Operands): Command {
  return sourceCommand(command, description, operands)
    .optionsGroup('Reading:')
    .addOption(
      new Option('--schema-check <when>', 'check all files first, or each in its turn').choices(['eager', 'lazy']),
    )
    .option('--no-verify-checksums', 'do not check pages against their checksums')
    .option('--no-pushdown', 'trust no statistics, index or Bloom filter')
    .addOption(threadsOption())
    .option('--case-sensitive', 'never match a name without case')
    .optionsGroup('Query:')
}

export const scanCommand = (command: Command, description: string, operands?: Operands): Command =>
  queryCommand(command, description, operands).option(
    '-w, --where <filter>',
    'keep the rows for which an SQL condition is true',
    collect,
  )

export const withColumnFlag = (command: Command): Command =>
  command.option('-c, --columns <paths>', 'keep these columns, such as id,driver.name', join)

export const computedColumnsOption = (): Option =>
  new Option(
    '-c, --columns <columns>',
    "keep or compute these, such as 'id, driver.name, tip / fare AS rate'",
  ).argParser(join)

export const orderOption = (): Option =>
  new Option('--order-by <keys>', "sort by these, such as 'a desc nulls first, b * 2'").argParser(join)

export function withOrderFlags(command: Command): Command {
  return command
    .addOption(orderOption())
    .option('--offset <rows>', 'then leave out this many rows', rowCount)
    .option('-n, --limit <rows>', 'then keep at most this many', rowCount)
    .option('--tail <rows>', 'then keep the last of those', rowCount)
}

export function withRowFlags(command: Command): Command {
  return withOrderFlags(
    command
      .addOption(computedColumnsOption())
      .option('--distinct', 'keep one of each set of equal rows')
      .option('--sample <rows>', 'keep a random sample of this many rows', rowCount)
      .option('--seed <number>', 'choose the same sample on each run', countFrom(0)),
  )
}

export const both = (condition: string, before?: string): string =>
  before === undefined ? condition : `(${before}) AND (${condition})`

export function withAggregateFlags(command: Command, isRequired: boolean): Command {
  const select = new Option(
    '--select <aggregates>',
    "what to compute with count, min, max, sum, avg and median, such as 'count(*), sum(a * b) AS total'",
  )
  return command
    .addOption(select.argParser(join).makeOptionMandatory(isRequired))
    .option('--group-by <keys>', "give a row for each value of these, such as 'city, year(day) AS year'", join)
    .option('--having <filter>', 'keep the groups for which an SQL condition is true', both)
}

export function withReadingFlags(command: Command): Command {
  const heading = command.optionsGroup()
  return command
    .optionsGroup('Values:')
    .option('--binary-as-string', 'read unannotated binary as UTF-8 text instead of showing base64')
    .option('--time-as-integer', 'read a TIME as its stored count since midnight, which may lie outside a day')
    .option('--geojson', 'read geometries as GeoJSON instead of WKB')
    .option('--replace-invalid-text', 'read bytes that are not UTF-8 as U+FFFD instead of failing')
    .option('--int96-zone <zone>', 'the time zone of a writer that stored INT96 timestamps as local time')
    .optionsGroup(heading)
}

export const statsOption = (): Option => new Option('--stats', 'print what was read, as JSON on standard error')

export function withEscapeFlags(command: Command): Command {
  return command
    .option('--escape-formulas', "in CSV and TSV, put ' before all text that starts with =, +, - or @")
    .option('--no-escape-formulas', "in CSV and TSV, put no ' even before text such as =A1 or +SUM(A1)")
}

export const withValueFlags = (command: Command): Command => withReadingFlags(command).addOption(statsOption())

export const withOutputFlags = (command: Command, formats: readonly string[] = FORMATS): Command =>
  withValueFlags(command.optionsGroup('Output:').addOption(formatOption(formats)))

export function withEncodingFlags(command: Command): Command {
  const unit = new Option(
    '--int96-unit <unit>',
    'the unit that INT96 timestamps get in Arrow or Parquet; one that holds every value unless given',
  )
  return withEscapeFlags(command)
    .option('--no-arrow-dictionaries', 'in an Arrow stream, write all text as plain Utf8')
    .addOption(unit.choices(['millis', 'micros', 'nanos']))
}
