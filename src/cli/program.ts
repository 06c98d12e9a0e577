// The definition of the whole command. Importing it runs nothing.

import { Command, type OutputConfiguration } from 'commander'
import { VERSION } from '../write/version.generated.js'
import { addCompletionCommand } from './completion.js'
import { addConvertCommand } from './convert/command.js'
import { addDiffCommand } from './diff/command.js'
import { addHelpCommand, shortHelp } from './help.js'
import { withManual } from './manual.js'
import { addQueryCommands, addSnapshotsCommand } from './query-commands.js'
import { addReportCommands, addTaskCommands, addViewCommand } from './subcommands.js'
import { addTableCommands } from './tables/flags.js'
import { withTextFlags } from './text-flags.js'

/** The commands that read rows, and so take CSV and JSON. `convert` and `append` add these flags themselves. */
const READ_TEXT = ['schema', 'head', 'count', 'cat', 'agg', 'sql', 'explain', 'profile', 'diff', 'view']

const DETAILS = `\`marquet COMMAND --help\` gives a command's flags and examples, and \`marquet help COMMAND\` adds its rules.

## Sources

A source is a file, a folder, a glob or a URL, as for [a dataset](../concepts/datasets.md). \`-\` is standard input. It and other pipes are first copied to a temporary file, since Parquet is read from its end. Requests go through the proxy that \`https_proxy\`, \`http_proxy\` or \`all_proxy\` names, except to the hosts in \`no_proxy\`.

A source may also be [CSV, TSV or JSON](text-formats.md), gzipped or not. It is known by its extension, or else by \`--from\`, which standard input needs. Every command that reads rows takes text. \`info\`, \`inspect\`, \`verify\`, \`plan\` and \`view\` need Parquet.

An [Iceberg or Delta table](../concepts/tables.md) must be the only source. Name it by its folder, URL or prefix in a bucket. An Iceberg table can also be named by a \`*.metadata.json\` file, or as \`namespace.table\` with \`--catalog\`; in a folder on a web server, it needs \`metadata/version-hint.text\`. A folder that holds both kinds, as under UniForm, is read as a Delta table, since its Iceberg metadata is a copy that may lag. The flags that say how files make a dataset, such as \`--merge-schema\` and \`--partitions\`, are wrong usage with a table.

## Output

\`--format\` chooses how rows are printed:

- \`table\` is the default on a terminal. Its columns are sized by the first 1,000 rows, up to 1,000 characters. Long text is cut to fit, and in a pipe at 4,000 characters. Numbers and times are never cut.
- \`jsonl\` is the default elsewhere. It has a line of [lossless JSON](values.md) for each row, and \`json\` has the same rows in one array.
- \`csv\` and \`tsv\` start with a header, and follow [the rules for text](text-formats.md).
- \`arrow\` is an Arrow IPC stream. It is refused on a terminal.

On a terminal, control characters are shown as escapes, and \`NO_COLOR\` turns colour off. Long work shows its progress on standard error, if that is a terminal. \`--stats\` prints its figures as the last line there.

## The pager

When standard output is a terminal, a command that can print much sends it through a pager, as git does. The pager is the shell command in \`MARQUET_PAGER\`, or else in \`PAGER\`, or else \`less\` if it is installed and \`TERM\` is not \`dumb\`. Unless \`LESS\` is set, the pager gets \`LESS=FRX\`, with which \`less\` ends at once if the output fits the screen. For no pager, give \`--no-pager\`, or set the variable to \`cat\` or to nothing.

The command reads only a little ahead of you, and quitting the pager stops it. Ctrl+C stops it too, and leaves the pager open on what it has. Errors, notes and the line of \`--stats\` appear once you have quit.

## Exit status

- 0 means that all the output was written, or that its reader left, as \`head\` does or by quitting the pager.
- 1 means a failure. That includes an overflow, a failed cast, a full disk and a pager that fails.
- 2 means wrong usage. That includes a fault in the text of a query.

[\`diff\`](#marquet-diff) has statuses of its own.`

/** These describe all the commands, each other included, so they are defined last and together. */
function addDescribingCommands(program: Command): void {
  addCompletionCommand(program)
  addHelpCommand(program)
}

const DEFINITIONS = [
  addQueryCommands,
  addReportCommands,
  addViewCommand,
  addConvertCommand,
  addDiffCommand,
  addSnapshotsCommand,
  addTableCommands,
  addTaskCommands,
  addDescribingCommands,
]

/** Defining commands takes milliseconds, so this stops once it has what the `first` argument of a run asks for. */
export function createProgram(output: OutputConfiguration = {}, first?: string): Command {
  const program = new Command('marquet')
    .description('Read, query, convert and write Parquet files and lake tables, fast and exactly.')
    .version(VERSION)
    .option('--no-pager', 'print straight to the terminal')
    .configureHelp({ formatHelp: shortHelp })
    .helpCommand(false)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride()
    .configureOutput(output)
  for (const add of DEFINITIONS) {
    if (first === '--version' || program.commands.some(command => command.name() === first)) break
    add(program)
  }
  for (const command of program.commands) if (READ_TEXT.includes(command.name())) withTextFlags(command)
  return withManual(program, { details: DETAILS, examples: [] })
}
