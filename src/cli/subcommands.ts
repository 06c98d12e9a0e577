// Declares the commands that inspect, that plan and run tasks, and `view`. A command's code is loaded only when it is run.

import { type Command, InvalidArgumentError as InvalidFlagError, Option } from 'commander'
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
import type { ReportName } from './report/index.js'
import type { ViewFlags } from './view/view.js'

function asReport(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .addOption(new Option('-f, --format <format>', 'a table unless given').choices(['table', 'json']))
    .action(async (operands, flags) =>
      (await import('./report/index.js')).report(command.name() as ReportName, operands, flags),
    )
}

const ofColumns = (command: Command, description: string): Command =>
  asReport(withColumnFlag(sourceCommand(command, description).optionsGroup('Query:')))

export function addReportCommands(program: Command): void {
  asReport(sourceCommand(program.command('info'), 'show rows, row groups, sizes, writer and key-value metadata'))

  const inspect = program.command('inspect').description('show columns, row groups, pages, dictionaries or the footer')
  const part = (name: ReportName, description: string): Command =>
    withReadingFlags(ofColumns(inspect.command(name), description))
  const byRowGroup = (command: Command): Command =>
    command.option('--row-group <position>', 'show only this row group, from 0', countFrom(0))
  part('columns', 'rank the columns by size, with their encodings and statistics')
  byRowGroup(part('rowgroups', "show each row group's chunks, with their statistics"))
  byRowGroup(part('pages', "show each chunk's pages, with their statistics"))
  byRowGroup(part('dictionary', "show each chunk's dictionary")).option(
    '--entries <count>',
    'the most entries to show of each; 20 in a table unless given',
    countFrom(0),
  )
  part('footer', 'show the footer as it is stored')

  withReadingFlags(asReport(withRowFlags(scanCommand(program.command('profile'), "describe each column's values"))))
  ofColumns(program.command('verify'), 'decode every page, and check checksums, statistics, indexes and Bloom filters')
}

const loadTasks = (): Promise<typeof import('./tasks.js')> => import('./tasks.js')

/** The commands by which any scheduler can spread a scan. */
export function addTaskCommands(program: Command): void {
  const plan = scanCommand(program.command('plan'), 'print a query as tasks for run, a line of JSON each')
  withReadingFlags(withAggregateFlags(withRowFlags(plan), false).optionsGroup('Tasks:'))
    .option('--target-bytes <bytes>', 'about how much a task reads; 134217728 unless given', countFrom(1))
    .action(async (operands, flags) => (await loadTasks()).plan(operands, flags))

  const run = withKeyFlags(program.command('run'))
    .description('run the tasks on standard input, and print their rows or their aggregate')
    .optionsGroup('Sources:')
    .addOption(headerOption())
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
    .action(async flags => (await loadTasks()).run(flags))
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
}
