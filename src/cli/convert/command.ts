// Declares `convert`. Its code is loaded only when it is run.

import type { Command } from 'commander'
import { scanCommand, withEncodingFlags, withRowFlags, withValueFlags } from '../flag-groups.js'
import { withManual } from '../manual.js'
import { withConvertFlags } from './flags.js'

export function addConvertCommand(program: Command): void {
  const command = scanCommand(program.command('convert'), 'write Parquet, a table, CSV or JSON as another file', [
    '<files...>',
    'the inputs, then the output; - is standard input or output',
  ])
  withEncodingFlags(withValueFlags(withConvertFlags(withRowFlags(command))))
    .usage('[options] <input...> <output>')
    .action(async (files, flags) => (await import('./convert.js')).convert(files, flags))
  withManual(command, {
    group: 'convert',
    examples: ['marquet convert sales.csv sales.parquet --codec zstd'],
  })
}
