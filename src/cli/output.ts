import { once } from 'node:events'
import { messageOf } from '../base/errors.js'
import { escapeControls, escapeControlsInLines } from './terminal-text.js'

/** The two lines with which a parse error points at its place. Any other line break came from a name or a value. */
const EXCERPT = /^cannot read [\w -]+ at character \d+: .*(\n {2}[^\n]*\n {2,}\^)$/s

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
  const excerpt = EXCERPT.exec(message)?.[1] ?? ''
  const reason = message.slice(0, message.length - excerpt.length)
  process.stderr.write(`marquet: ${escapeControls(withoutKeys(reason))}${escapeControlsInLines(excerpt)}\n`)
}

/** A reader that closes the pipe, as `head` does, has all that it wants. */
export function exitWhenOutputFails(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit(0)
    reportError(`cannot write the output: ${messageOf(error)}`)
    process.exit(1)
  })
  process.stderr.on('error', () => {})
}

/** Waits while the reader is behind, so that output never piles up in memory. */
export async function print(text: string | Uint8Array, { isEscaped = false } = {}): Promise<void> {
  const shown = process.stdout.isTTY && !isEscaped ? escapeControlsInLines(Buffer.from(text).toString()) : text
  if (!process.stdout.write(shown)) await once(process.stdout, 'drain')
}
