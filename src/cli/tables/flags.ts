// Declares the commands that change Iceberg tables. Their code is loaded only when one is run.

import { type Command, InvalidArgumentError as InvalidFlagError, Option } from 'commander'
import { byteCount, withInputFlags } from '../convert/flags.js'
import {
  both,
  countFrom,
  headerOption,
  join,
  scanCommand,
  threadsOption,
  withCatalogFlags,
  withReadingFlags,
  withRowFlags,
} from '../flag-groups.js'
import { withManual } from '../manual.js'

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 7 * 86_400_000 }

/** An age becomes a time in milliseconds. A date is left for the library to read. */
function ageOrTime(text: string): string | number {
  const [, count, unit] = /^(\d{1,6}) ?([smhdw])$/.exec(text) ?? []
  if (unit) return Date.now() - Number(count) * UNIT_MS[unit]
  if (/^\d{4}-\d\d-\d\d/.test(text)) return text
  throw new InvalidFlagError('It must be an age such as 30m, 12h or 7d, or a time such as 2024-01-31T12:00:00Z.')
}

const withQuiet = (command: Command): Command => command.option('-q, --quiet', 'print no progress and no summary')

function changeCommand(command: Command, description: string, addOwn: (command: Command) => void): Command {
  addOwn(
    command
      .description(description)
      .argument('<table>', "the table's folder, on a disk or in a bucket, or with --catalog namespace.table")
      .optionsGroup('Change:'),
  )
  command.addOption(new Option('--dry-run', 'say what would be done, and change nothing').conflicts('quiet'))
  return withCatalogFlags(withQuiet(command)).addOption(headerOption())
}

const withFilter = (command: Command, where: Option): Command =>
  command
    .addOption(where.argParser(both))
    .option('--case-sensitive', 'never match a name without case')
    .addOption(threadsOption())

const loadChanges = (): Promise<typeof import('./changes.js')> => import('./changes.js')

function addAppend(program: Command): void {
  const command = scanCommand(program.command('append'), 'add Parquet, CSV or JSON to an Iceberg table', [
    '<operands...>',
    'the sources, as for convert, and then the table; - is standard input',
  ])
  withReadingFlags(withInputFlags(withRowFlags(command)))
    .optionsGroup('Table:')
    .option('--create', "create the table with the sources' schema, if it does not exist")
    .option('--partition-by <terms>', "how to partition a new table, such as 'month(at), bucket(4, id), city'", join)
    .option('--idempotency-key <key>', 'add nothing if the table has a commit with this key')
  withQuiet(command)
    .usage('[options] <source...> <table>')
    .action(async (operands, flags) => (await import('./append.js')).append(operands, flags))
  withManual(command, {
    group: 'tables',
    details: `Adds the rows of its sources to an [Iceberg table](../concepts/tables.md), in one atomic commit. The table is a folder on a disk or in a bucket, or with \`--catalog\` a name such as \`db.trips\`. The sources are those of \`convert\`: Parquet, CSV, JSON, standard input or another table.

Columns are matched by name, without case. One that the table lacks is an error, and one that the source lacks gets its default or null.

CSV and JSON are read as the table's types, so \`007\` reaches a column of text whole, and \`19.9\` a decimal. Binary is base64, and a list, struct or map in a CSV cell is JSON, as \`cat\` prints them. Two kinds of value are refused until \`--types\` says what they mean: \`007\` for a column of numbers, and a time without a zone for a \`timestamptz\`.

\`--snapshot\`, \`--ref\` and \`--as-of\` are about the source. With \`--catalog\`, a sole source such as \`db.staging\` is a table of that catalog, unless it is a file's name.

Ctrl+C stops the work, and deletes the files that it has written. If the commit has already been sent, the command waits for its outcome and prints it, unless you press Ctrl+C again. The same goes for \`delete\`, \`compact\` and \`expire\`.`,
    notes: {
      '--create':
        'In a catalog, it creates the namespace too. The table has format version 2 and the default properties; use the library for others. It refuses a folder that holds other files, and a name such as `b.csv`, in case you left the table out.',
      '--partition-by': 'It needs `--create`. A table that exists must have the same partitions.',
      '--idempotency-key': 'A job that gives the same key each time can safely run again.',
    },
    examples: [
      'marquet append trips/ lake/trips --create',
      'marquet append trips.parquet lake/trips --idempotency-key 2024-01-31',
      `marquet append trips/ lake/by-month --create --partition-by 'month(pickup_at)'`,
    ],
  })
}

function addDelete(program: Command): void {
  const command = changeCommand(program.command('delete'), 'delete rows from an Iceberg table', command => {
    const where = new Option('-w, --where <filter>', 'delete the rows for which an SQL condition is true')
    withFilter(command, where.makeOptionMandatory())
  }).action(async (table, flags) => (await loadChanges()).deleteRows(table, flags))
  withManual(command, {
    group: 'tables',
    details:
      'Removes the rows that `cat` prints with the same `--where`, in one atomic commit. It drops the files in which every row matches, and rewrites those in which only some do. The rows stay on disk, and within reach of time travel, until `expire` removes their snapshots.',
    notes: { '--where': 'It is required. To delete all the rows, give `--where true`.' },
    examples: [
      `marquet delete lake/trips --where 'fare_amount > 100' --dry-run`,
      `marquet delete lake/trips --where 'fare_amount > 100'`,
    ],
  })
}

function addCompact(program: Command): void {
  const description = "rewrite an Iceberg table's small files as large ones"
  const command = changeCommand(program.command('compact'), description, command => {
    const where = new Option('-w, --where <filter>', 'look only at the files that may hold such rows')
    withFilter(command, where).option(
      '--target-file-bytes <size>',
      "the size of a full file; the table's own, or 512MB, unless given",
      byteCount,
    )
  }).action(async (table, flags) => (await loadChanges()).compact(table, flags))
  withManual(command, {
    group: 'tables',
    details:
      'Makes a table faster to scan after many small appends. In each partition, it rewrites the files below half the target size and those with deleted rows, in one atomic commit. The rows stay the same, and others may append meanwhile.',
    notes: { '--where': 'It removes no row.' },
    examples: ['marquet compact lake/trips', 'marquet compact lake/trips --target-file-bytes 128MB --dry-run'],
  })
}

function addExpire(program: Command): void {
  const description = "remove an Iceberg table's old snapshots, and their files"
  const command = changeCommand(program.command('expire'), description, command => {
    command
      .option(
        '--older-than <age>',
        "such as 12h or 7d, or an ISO 8601 time; the table's own, or 5d, unless given",
        ageOrTime,
      )
      .option(
        '--retain-last <count>',
        "how many snapshots each branch keeps; the table's own, or 1, unless given",
        countFrom(1),
      )
  }).action(async (table, flags) => (await loadChanges()).expire(table, flags))
  withManual(command, {
    group: 'tables',
    details:
      'Frees the space that old versions of a table take. It removes their snapshots in one atomic commit, and then deletes the files that only they used. Time travel to them is then no longer possible. A snapshot expires only if both limits allow it and no tag names it.',
    notes: {
      '--older-than': 'The units are `s`, `m`, `h`, `d` and `w`.',
      '--retain-last': 'These are kept however old they are.',
    },
    examples: ['marquet expire lake/trips --older-than 7d --retain-last 10'],
  })
}

export function addTableCommands(program: Command): void {
  for (const add of [addAppend, addDelete, addCompact, addExpire]) add(program)
}
