// Declares the commands that inspect, that plan and run tasks, and `view`. A command's code is loaded only when it is run.

import { existsSync } from 'node:fs'
import { type Command, InvalidArgumentError as InvalidFlagError, Option } from 'commander'
import { nearestName } from '../schema/nearest-name.js'
import {
  countFrom,
  formatOption,
  headerOption,
  scanCommand,
  sourceCommand,
  statsOption,
  threadsOption,
  withAggregateFlags,
  withColumnFlag,
  withEscapeFlags,
  withKeyFlags,
  withReadingFlags,
  withRowFlags,
} from './flag-groups.js'
import { FORMATS } from './formats.js'
import { KEY_FLAGS } from './keys.js'
import { withManual } from './manual.js'
import type { ReportName } from './report/index.js'
import type { ViewFlags } from './view/view.js'

function asReport(command: Command, name = command.name()): Command {
  return command
    .optionsGroup('Output:')
    .addOption(new Option('-f, --format <format>', 'a table unless given').choices(['table', 'json']))
    .action(async (operands, flags) => (await import('./report/index.js')).report(name as ReportName, operands, flags))
}

const ofColumns = (command: Command, description: string): Command =>
  asReport(withColumnFlag(sourceCommand(command, description).optionsGroup('Query:')))

/** A misspelt part would be taken for the overview's first source. */
function refuseMisspeltPart(inspect: Command): void {
  const [word = ''] = inspect.args
  if (!/^\w[\w-]*$/.test(word) || existsSync(word)) return
  const parts = inspect.commands.map(part => part.name())
  const nearest = parts.includes(word) ? undefined : nearestName(parts, word)
  if (nearest) inspect.error(`error: there is no part or file '${word}'\n(Did you mean ${nearest}?)`)
}

function addInspect(program: Command): void {
  const inspect = program
    .command('inspect')
    .description('show an overview, or the columns, row groups, pages and more')
    .usage('[part] [options] <source...>')
    .commandsGroup('Parts:')
    .hook('preSubcommand', refuseMisspeltPart)
    .helpCommand(false)
  withManual(inspect, {
    group: 'look',
    details: `Shows how files are stored. Without a part, it shows the overview. To inspect a file that has the name of a part, write it as a path, such as \`./columns\`.

Each part prints a table, or with \`--format json\` every figure in full. On a terminal the table is fitted to the width, and says which columns it left out. Sizes count in thousands. Statistics appear as the column's own values, and a bound that a scan would not trust appears as \`–\`, or as null in JSON. The parts other than the overview take a table's rows as they are stored, before its deletes.`,
    examples: ['marquet inspect trips.parquet', 'marquet inspect columns trips.parquet'],
  })

  const overview = sourceCommand(inspect.command('overview', { isDefault: true }), 'show what info does; the default')
  withManual(asReport(overview, 'info'), {
    isPaged: true,
    details: 'Shows the same as [`marquet info`](#marquet-info).',
    examples: ['marquet inspect trips/ --format json'],
  })

  function part(name: ReportName, description: string, details: string, flags = ''): Command {
    const command = withReadingFlags(ofColumns(inspect.command(name), description)).optionsGroup('Query:')
    return withManual(command, { isPaged: true, details, examples: [`marquet inspect ${name} trips.parquet${flags}`] })
  }
  const byRowGroup = (command: Command): Command =>
    command.option('--row-group <position>', 'show only this row group of each file, from 0', countFrom(0))
  part(
    'columns',
    'rank the columns by size, with their encodings and statistics',
    'Ranks the leaf columns by their size over all the files, with their compression, encodings and statistics. It reads only footers. The encodings are those of the data pages where the footer tells them apart, so `dict, plain` then means that a dictionary overflowed.',
  )
  byRowGroup(
    part(
      'rowgroups',
      "show each row group's chunks, with their statistics",
      "Shows each row group's column chunks, with their statistics and indexes. It reads only footers.",
      ' -c pickup_at',
    ),
  )
  byRowGroup(
    part(
      'pages',
      "show each chunk's pages, with their statistics",
      "Shows each chunk's pages, with statistics from the page index or else from their headers. It reads the page headers.",
      ' -c fare_amount --row-group 0',
    ),
  )
  byRowGroup(
    part(
      'dictionary',
      "show each chunk's dictionary",
      "Shows the entries of each chunk's dictionary.",
      ' -c payment_type',
    ),
  ).option(
    '--entries <count>',
    'the most entries to show of each; 20 in a table, and all in JSON, unless given',
    countFrom(0),
  )
  part(
    'footer',
    'show the footer as it is stored',
    'Shows where each part of the file lies. In JSON it gives the whole footer, even the bounds that a scan would not trust.',
    ' --format json',
  )
}

export function addReportCommands(program: Command): void {
  addInspect(program)

  const info = sourceCommand(program.command('info'), 'show rows, row groups, sizes, writer and key-value metadata')
  withManual(asReport(info), {
    group: 'examine',
    isPaged: true,
    details:
      "Shows the rows, row groups, sizes and writers of all the files, and the first one's key-value metadata. It reads footers, and what it takes to count a table's deleted rows.",
    examples: ['marquet info trips/'],
  })

  const profile = withRowFlags(scanCommand(program.command('profile'), "describe each column's values"))
  withManual(withReadingFlags(asReport(profile)), {
    group: 'examine',
    isPaged: true,
    details:
      'Reads the rows, and shows for each leaf column its nulls, minimum, maximum and number of distinct values, and a histogram or the commonest values. A list, map or struct has a line of its own, above its fields. The figures of a field inside a list or map count elements, and not rows. A figure that is marked `~` is an estimate, and all others are exact: [`profile`](api/inspect.md#profile) says when it estimates.',
    examples: [`marquet profile trips/ -c fare_amount,payment_type -w 'tip_amount > 0'`],
  })

  const verify = program.command('verify')
  withManual(ofColumns(verify, 'decode every page, and check checksums, statistics, indexes and Bloom filters'), {
    group: 'examine',
    isPaged: true,
    details: `Reads everything, and prints what it checked, the faults that it found, and advice on the layout. The function [\`verify\`](api/inspect.md#verify) lists the checks.

It exits with 1 if it finds a fault, and advice is no fault. It goes on past a damaged chunk or file. A file or table that cannot be opened is a fault too, so \`--format json\` prints its report unless the usage is wrong.`,
    examples: ['marquet verify trips/'],
  })
}

const loadTasks = (): Promise<typeof import('./tasks.js')> => import('./tasks.js')

/** The commands by which any scheduler can spread a scan. */
export function addTaskCommands(program: Command): void {
  const plan = scanCommand(program.command('plan'), 'print a query as tasks for run, a line of JSON each')
  withReadingFlags(withAggregateFlags(withRowFlags(plan), false).optionsGroup('Tasks:'))
    .option('--target-bytes <bytes>', 'about how much a task reads; 134217728 unless given', countFrom(1))
    .action(async (operands, flags) => (await loadTasks()).plan(operands, flags))
  withManual(plan, {
    group: 'tasks',
    isPaged: true,
    details: `Splits a query into [tasks](tasks.md), which any scheduler can give to \`marquet run\` on other machines. It takes the flags of \`cat\` or \`agg\`. A plan of rows has no tasks if no row can match.

If planning fails, the last line of the output says so, and \`run\` fails when it reads that line.`,
    examples: [`marquet plan trips/ --where 'fare_amount > 100' | marquet run`],
  })

  const run = withKeyFlags(program.command('run'))
    .description('run the tasks on standard input, and print their rows or their aggregate')
    .optionsGroup('Sources:')
    .addOption(headerOption())
    .optionsGroup('Reading:')
    .addOption(threadsOption())
    .optionsGroup('Output:')
    .addOption(formatOption(FORMATS))
  withEscapeFlags(run)
    .addOption(statsOption())
    .addOption(
      new Option(
        '--partials',
        'for an aggregate or a top-N, print a line of JSON for each task, which a last run merges',
      ).conflicts('format'),
    )
    .optionsGroup('Missing tasks:')
    .addOption(
      new Option('--whole', 'fail unless the input has every task of its plan').conflicts(['share', 'partials']),
    )
    .option('--share', 'the input is meant to be only some tasks of rows, so say nothing of the others')
    .action(async flags => (await loadTasks()).run(flags))
  withManual(run, {
    group: 'tasks',
    isPaged: true,
    details: `Reads tasks, or the partials of other runs, from standard input. It prints their rows, or merges them into their aggregate, top-N or distinct rows. A task holds no secret, so \`run\` has its own \`--header\`, key flags and environment. A task or partial that comes twice counts once.

A merge fails unless it has all the tasks of one plan. Tasks of rows can be run in shares, so there \`run\` prints the rows that it has, and then says on standard error that tasks are missing. It also says so if the input is empty. Give \`--whole\` to make either a failure, or \`--share\` where a scheduler hands out the tasks. A run with \`--partials\` is always a share.`,
    notes: {
      '--whole':
        'An empty input fails, since it shows no plan. So do tasks of rows from the library or from Marquet 0.1, since they do not mark the end of their plan.',
    },
    examples: [
      `marquet plan trips/ -c trip_id,fare_amount > tasks.jsonl`,
      'marquet run --whole --format csv < tasks.jsonl',
      'head -n 1 tasks.jsonl | marquet run --share',
      `marquet plan trips/ --select 'avg(fare_amount)' | marquet run --partials | marquet run`,
    ],
  })
}

const MAX_PORT = 65_535

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text)
  throw new InvalidFlagError(`It must be a whole number, ${MAX_PORT} or less.`)
}

export function addViewCommand(program: Command): void {
  const command = sourceCommand(program.command('view'), 'explore rows, columns and pages in a browser')
  // The key flags are hidden but still parsed, so that `view` can say why it refuses them.
  for (const option of command.options) if (KEY_FLAGS.some(name => name === option.attributeName())) option.hideHelp()
  command
    .optionsGroup('Viewer:')
    .option('--port <number>', 'the port to listen on; any free one unless given', portOf)
    .option('--no-open', 'print the address without opening a browser')
    .option('--binary-as-string', 'show unannotated binary as UTF-8 text')
    .option('--int96-zone <zone>', 'the time zone of a writer that stored INT96 timestamps as local time')
    .action(async (operands: string[], flags: ViewFlags) => (await import('./view/view.js')).view(operands, flags))
  withManual(command, {
    group: 'look',
    details:
      'Prints the address of [the viewer](../guides/viewer.md) and opens it in a browser, where the library itself reads the source. Ctrl+C stops it. It takes no keys: the page asks for those of an encrypted file.',
    notes: { '--no-open': 'Without this flag, `BROWSER` names the program that opens it, if that variable is set.' },
    examples: ['marquet view trips.parquet'],
  })
}
