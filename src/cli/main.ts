#!/usr/bin/env node
import { CommanderError } from 'commander'
import { MarquetError, messageOf } from '../base/errors.js'
import { asTextLimit } from '../text/text-buffer.js'
import { noMemoryFor } from '../wasm/module.js'
import { prepareToExit } from './exit.js'
import { isWrongUsage } from './flags.js'
import { manualOf } from './manual.js'
import { closePager, exitStatus, outputStatus, reportError, standardOutput, usageError, usePager } from './output.js'
import { createProgram } from './program.js'
import { useProxies } from './proxy.js'

const WRONG_USAGE = 2

const program = createProgram(
  {
    writeOut: text => standardOutput.write(text),
    outputError: (message, write) => write(usageError(message)),
  },
  process.argv[2],
)

/** A query that starts with a comment would pass for a flag, so it goes after `--`. */
function withQueryLast(args: readonly string[]): readonly string[] {
  const query = args[0] === 'sql' && !args.includes('--') && args.find(arg => /^--(?![\w-]+=)[^\n]*\n/.test(arg))
  return query ? [...args.filter(arg => arg !== query), '--', query] : args
}

let takesLimits = false
program.hook('preAction', (_, command) => {
  takesLimits = command.options.some(({ long }) => long === '--limits')
  usePager(program.opts().pager && manualOf(command).isPaged === true)
})

function explained(error: MarquetError): string {
  const limit = takesLimits && /limits\.(\w+) allows \(\d+\)$/.exec(error.message)?.[1]
  return limit ? `${error.message}; --limits ${limit}=N changes that` : error.message
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE
  reportError(error instanceof MarquetError ? explained(error) : `unexpected error: ${messageOf(error)}`)
  return isWrongUsage(error) ? WRONG_USAGE : exitStatus.failure
}

// Node would exit with 1, which from `diff` is an answer.
process.on('uncaughtException', error => {
  // The HTTP parser of Node's `fetch` is WebAssembly too, and fails outside any request if it gets no memory.
  const status = exitCodeFor(/Cannot allocate Wasm memory/.test(messageOf(error)) ? noMemoryFor('HTTP', error) : error)
  prepareToExit()
  process.exit(status)
})
const closeProxies = useProxies()
// Should the process ever run out of work before the command ends, that must not pass for success.
process.exitCode = exitStatus.failure
program
  .parseAsync(withQueryLast(process.argv.slice(2)), { from: 'user' })
  .then(
    () => (process.exitCode = outputStatus() ?? exitStatus.success),
    error => (process.exitCode = outputStatus() ?? exitCodeFor(asTextLimit(error))),
  )
  .then(closePager)
  .then(closeProxies)
  .then(prepareToExit)
