// The definition of the whole command. Importing it runs nothing, and each command's code is loaded only when it is run.

import { Command, type OutputConfiguration } from 'commander'
import { VERSION } from '../write/version.generated.js'
import { addConvertCommand } from './convert/command.js'
import { withManual } from './manual.js'
import { addQueryCommands, addSnapshotsCommand } from './query-commands.js'
import { addReportCommands, addTaskCommands, addViewCommand } from './subcommands.js'
import { addTableCommands } from './tables/flags.js'

export function createProgram(output: OutputConfiguration = {}): Command {
  const program = new Command('marquet')
    .description('Read, query, convert and write Parquet files and lake tables, fast and exactly.')
    .version(VERSION)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride()
    .configureOutput(output)
  addQueryCommands(program)
  addReportCommands(program)
  addViewCommand(program)
  addConvertCommand(program)
  addSnapshotsCommand(program)
  addTableCommands(program)
  addTaskCommands(program)
  return withManual(program, { examples: [] })
}
