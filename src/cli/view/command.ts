import { type Command, InvalidArgumentError as InvalidFlagError } from 'commander'
import { KEY_FLAGS } from '../keys.js'
import type { ViewFlags } from './view.js'

const MAX_PORT = 65_535

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text)
  throw new InvalidFlagError(`It must be a whole number, ${MAX_PORT} or less.`)
}

/** Makes a command that takes sources into `view`. */
export function asViewer(command: Command): Command {
  // They are refused, with the reason.
  for (const option of command.options) if (KEY_FLAGS.some(name => name === option.attributeName())) option.hideHelp()
  return command
    .optionsGroup('Viewer:')
    .option('--port <number>', 'the port to listen on; any free one unless given', portOf)
    .option('--no-open', 'print the address without opening a browser')
    .option('--binary-as-string', 'show unannotated binary as UTF-8 text')
    .option('--int96-zone <zone>', 'the time zone of a writer that stored INT96 timestamps as local time')
    .action(async (operands: string[], flags: ViewFlags) => (await import('./view.js')).view(operands, flags))
}
