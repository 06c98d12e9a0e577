import { once } from 'node:events'
import type { Writable } from 'node:stream'
import { messageOf } from '../base/errors.js'
import type { ScanStats } from '../index.js'
import { withWholeWrites } from '../io/standard-streams.js'
import { displayWidth, escapeControls, escapeControlsInLines } from './terminal-text.js'

/** The two lines with which a parse error points at its place. Any other line break came from a name or a value. */
const EXCERPT = /^(cannot read [\p{L}\p{M}\p{N}_ -]+ at character \d+: .*)\n( {2}[^\n]*)\n( {2,})\^$/su

/** A `PATH=HEX` or `--footer-key=HEX` in the wrong place is taken for a file, or for another flag's value. */
const withoutKeys = (message: string): string =>
  message.replace(/(?<=(?:^|[\s'"])[^\s'"/\\=]{1,200}=)(?:[\da-f]{16}){2,4}(?=['":\s]|$)/gi, '…')

/** A message about wrong usage quotes the argument, which may be a signed URL or a misspelt flag's header. */
function withoutSecrets(message: string): string {
  return withoutKeys(message)
    .replace(/\/\/[^\s/]*@/g, '//')
    .replace(/(:\/\/[^\s?]*)\?[^\s']*/g, '$1')
    .replace(/(unknown option '[^=']*)=.*'/s, "$1'")
}

/** The argument may also be the name of someone else's file, which a shell's glob has put there. */
export const usageError = (message: string): string => escapeControlsInLines(withoutSecrets(message))

export function reportError(message: string): void {
  const [, reason = message, line, indent] = EXCERPT.exec(message) ?? []
  // The message counts characters, but an escape or a wide character takes several columns.
  const column = line ? displayWidth(escapeControls([...line].slice(0, indent.length).join(''))) : 0
  const excerpt = line ? `\n${escapeControls(line)}\n${' '.repeat(column)}^` : ''
  process.stderr.write(`marquet: ${escapeControls(withoutKeys(reason))}${excerpt}\n`)
}

/** How the command ends when it does its work, and when it cannot. A command whose status is an answer, as `diff`'s is, changes these. */
export const exitStatus = { success: 0, failure: 1 }

let failure: NodeJS.ErrnoException | undefined

/** Once output has failed, the exit status that follows from that. A reader that closes the pipe, as `head` does, has all it wants. */
export const outputStatus = (): number | undefined =>
  failure && (failure.code === 'EPIPE' ? exitStatus.success : exitStatus.failure)

/** The command stops at its next `print`, or has already ended. */
function noteFailure(error: NodeJS.ErrnoException): void {
  if (failure) return
  failure = error
  if (error.code !== 'EPIPE') reportError(`cannot write the output: ${messageOf(error)}`)
  process.exitCode = outputStatus()
}

/** All output goes through this stream, so that the command cannot succeed with part of it unwritten. */
export const standardOutput: Writable = withWholeWrites(process.stdout).on('error', noteFailure)
// A message that cannot be shown has nowhere else to go.
process.stderr.on('error', () => {})

/** Waits while the reader is behind, so that output never piles up in memory. */
export async function print(text: string | Uint8Array, { isEscaped = false } = {}): Promise<void> {
  if (failure) throw failure
  const shown = process.stdout.isTTY && !isEscaped ? escapeControlsInLines(Buffer.from(text).toString()) : text
  if (!standardOutput.write(shown)) await once(standardOutput, 'drain')
}

/** The line of `--stats` is output that was asked for, though it goes to standard error. */
export function printStats(stats: ScanStats | undefined): void {
  withWholeWrites(process.stderr)
    .on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' || noteFailure(error))
    .write(`${JSON.stringify(stats)}\n`)
}
