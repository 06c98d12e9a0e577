// The commands by which any scheduler can spread a scan.

import { type Command, Option } from 'commander'
import {
  formatOption,
  headerOption,
  scanCommand,
  statsOption,
  threadsOption,
  withAggregateFlags,
  withEscapeFlags,
  withKeyFlags,
  withReadingFlags,
  withRowFlags,
} from '../flag-groups.js'
import { countFrom } from '../flag-values.js'
import { FORMATS } from '../formats.js'

const load = (): Promise<typeof import('./actions.js')> => import('./actions.js')

export function addTaskCommands(program: Command): void {
  const plan = scanCommand(program.command('plan'), 'print a query as tasks for run, a line of JSON each')
  withReadingFlags(withAggregateFlags(withRowFlags(plan), false).optionsGroup('Tasks:'))
    .option('--target-bytes <bytes>', 'about how much a task reads; 134217728 unless given', countFrom(1))
    .action(async (operands, flags) => (await load()).plan(operands, flags))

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
        'for an aggregate, print a line of JSON for each task, which a last run merges',
      ).conflicts('format'),
    )
    .action(async flags => (await load()).run(flags))
}
