import { once } from 'node:events'
import type { Writable } from 'node:stream'
import { messageOf } from '../base/errors.js'
import type { ScanStats } from '../index.js'
import { withWholeWrites } from '../io/standard-streams.js'
import { finishOnSignals } from './interrupt.js'
import { type Pager, startPager } from './pager.js'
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
  printMessage(`marquet: ${escapeControls(withoutKeys(reason))}${excerpt}\n`)
}

/** How the command ends when it does its work, and when it cannot. A command whose status is an answer, as `diff`'s is, changes these. */
export const exitStatus = { success: 0, failure: 1 }

const ending = new AbortController()
let hasFailed = false

/** Aborts once nothing more can be printed, so that a scan stops even if it has no rows to print. */
export const outputEnded: AbortSignal = ending.signal

/** Once output has ended early, the exit status that follows from that. A reader that leaves, as `head` does, has all it wants. */
export const outputStatus = (): number | undefined =>
  hasFailed ? exitStatus.failure : outputEnded.aborted ? exitStatus.success : undefined

/** The command stops at its next `print`, or has already ended. */
function noteFailure(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE' && !hasFailed) {
    hasFailed = true
    reportError(`cannot write the output: ${messageOf(error)}`)
    process.exitCode = exitStatus.failure
  }
  ending.abort(error)
}

/** All output goes through this stream or the pager, so that the command cannot succeed with part of it unwritten. */
export const standardOutput: Writable = withWholeWrites(process.stdout).on('error', noteFailure)
// A message that cannot be shown has nowhere else to go.
process.stderr.on('error', () => {})

let wantsPager = false
let isInterrupted = false
let pager: Pager | undefined
/** What was said while the pager had the screen. */
const heldMessages: (() => void)[] = []

/** On a terminal, the pager starts with the first output. Until then, progress and errors show as usual. */
export function usePager(isWanted: boolean): void {
  wantsPager = isWanted && process.stdout.isTTY === true
}

function openPager(): void {
  wantsPager = false
  showProgress()
  pager = startPager(() => ending.abort())
  if (!pager) return
  // Ending at once would leave the pager and the shell to fight over the terminal.
  finishOnSignals(() => {
    isInterrupted = true
    ending.abort()
    return closePager()
  })
}

/** Waits until the reader quits the pager, and then shows the messages that were held back. */
export async function closePager(): Promise<void> {
  const failure = await pager?.close()
  pager = undefined
  for (const show of heldMessages.splice(0)) show()
  if (failure && !isInterrupted) noteFailure(failure)
}

function whenInView(show: () => void): void {
  showProgress()
  if (pager && process.stderr.isTTY) heldMessages.push(show)
  else show()
}

/** Writes to standard error. A pager would draw over the text, so it then comes after the pager has ended. */
export function printMessage(text: string): void {
  whenInView(() => process.stderr.write(text))
}

const ERASE_LINE = '\r\x1b[K'
let showsProgress = false

/** Draws the one line of progress anew, or without text erases it. */
export function showProgress(text?: string): void {
  if (pager || (text === undefined && !showsProgress)) return
  showsProgress = text !== undefined
  process.stderr.write(ERASE_LINE + (text ?? ''))
}

/** Waits while the reader is behind, so that output never piles up in memory. */
export async function print(text: string | Uint8Array, { isEscaped = false } = {}): Promise<void> {
  outputEnded.throwIfAborted()
  if (wantsPager && text.length > 0) openPager()
  const shown = process.stdout.isTTY && !isEscaped ? escapeControlsInLines(Buffer.from(text).toString()) : text
  const stream = pager?.input ?? standardOutput
  if (!stream.write(shown)) await once(stream, 'drain', { signal: outputEnded })
}

/** The line of `--stats` is output that was asked for, though it goes to standard error. */
export function printStats(stats: ScanStats | undefined): void {
  whenInView(() =>
    withWholeWrites(process.stderr)
      .on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' || noteFailure(error))
      .write(`${JSON.stringify(stats)}\n`),
  )
}

/** Prints the figures after `work`, if `--stats` asks for them. That includes work that ended because its reader quit the pager. */
export async function withStats(
  { stats }: { readonly stats?: boolean },
  figures: () => ScanStats | undefined,
  work: Promise<void>,
): Promise<void> {
  await work.catch(error => {
    if (!(pager && outputEnded.aborted)) throw error
  })
  if (stats) printStats(figures())
}
