import { once } from 'node:events'
import { messageOf } from '../base/errors.js'
import { escapeControlsInLines } from './terminal-text.js'

export function reportError(message: string): void {
  process.stderr.write(`marquet: ${escapeControlsInLines(message)}\n`)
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
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(process.stdout.isTTY ? escapeControlsInLines(text) : text))
    await once(process.stdout, 'drain')
}
