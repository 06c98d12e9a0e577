// Declares the commands that inspect. Their code is loaded only when one is run.

import { type Command, Option } from 'commander'
import { scanCommand, sourceCommand, withColumnFlag, withReadingFlags, withRowFlags } from '../flag-groups.js'
import { countFrom } from '../flag-values.js'
import type { ReportName } from './index.js'

function asReport(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .addOption(new Option('-f, --format <format>', 'a table unless given').choices(['table', 'json']))
    .action(async (operands, flags) =>
      (await import('./index.js')).report(command.name() as ReportName, operands, flags),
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
